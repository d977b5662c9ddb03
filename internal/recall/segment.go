package recall

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"
	api "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
)

// A segment's documents are each source's heading followed by its passages. The id of a heading is headingMark,
// the name, a zero and the stamp; that of a passage is passageMark, its text's key and its count of terms.
const (
	headingMark = 'h'
	passageMark = 'p'

	idField    = "_id"
	termsField = "terms"
	bodyField  = "body"

	// analyzedAtOnce bounds the memory that a large source takes while it is indexed.
	analyzedAtOnce = 1024
)

// segment is one of bleve's immutable inverted indexes, and what is known of its documents.
type segment struct {
	api.Segment
	file    segmentFile
	sources []*held
	// keys has the key of each document's text.
	keys  []textKey
	links atomic.Pointer[links]
}

// textKey stands for a text, so that an unchanged passage keeps its vector wherever it moves.
type textKey uint64

func keyOf(text string) textKey {
	sum := sha256.Sum256([]byte(text))
	return textKey(binary.BigEndian.Uint64(sum[:]))
}

// held is a source in a segment. Its passages are the documents from first up to end.
type held struct {
	name, stamp string
	segment     *segment
	first, end  int
	terms       int
	// dropped is set once it has been replaced or deleted.
	dropped bool
}

// Analyze makes stems one of bleve's analyzers.
func (s stems) Analyze(text []byte) analysis.TokenStream {
	terms := s.terms(string(text))
	tokens, stream := make([]analysis.Token, len(terms)), make(analysis.TokenStream, len(terms))
	for i, term := range terms {
		tokens[i].Term, stream[i] = []byte(term), &tokens[i]
	}
	return stream
}

func stored(name string, value []byte) document.Field {
	return document.NewTextFieldWithIndexingOptions(name, nil, value, index.StoreField)
}

// analyze returns segments in memory that, joined in order, hold the sources.
func analyze(sources []Source, atOnce int) (pieces []api.Segment, err error) {
	var docs []index.Document
	s := stems{}
	flush := func() {
		if len(docs) > 0 && err == nil {
			var piece api.Segment
			piece, _, err = new(zap.ZapPlugin).New(docs)
			pieces = append(pieces, piece)
		}
		docs = nil
	}
	add := func(fields ...document.Field) {
		if docs = append(docs, &document.Document{Fields: fields}); len(docs) == atOnce {
			flush()
			clear(s)
		}
	}
	for _, source := range sources {
		add(stored(idField, []byte(string(headingMark)+source.Name+"\x00"+source.Stamp)))
		for _, p := range source.Passages {
			terms := document.NewTextFieldCustom(termsField, nil, []byte(source.Title+"\n"+p.Text), index.IndexField, s)
			terms.Analyze()
			id := binary.BigEndian.AppendUint64([]byte{passageMark}, uint64(keyOf(p.Text)))
			id = binary.BigEndian.AppendUint32(id, uint32(terms.AnalyzedLength()))
			add(stored(idField, id), terms, stored(bodyField, []byte(p.Place+"\x00"+p.Text)))
		}
	}
	flush()
	return pieces, err
}

// survey reads the ids of a segment's documents.
func survey(inverted api.Segment) (*segment, error) {
	s := &segment{Segment: inverted, keys: make([]textKey, inverted.Count())}
	for doc := range s.keys {
		id, err := inverted.DocID(uint64(doc))
		if err != nil {
			return nil, errors.Join(err, inverted.Close())
		} else if id[0] == headingMark {
			name, stamp, _ := strings.Cut(string(id[1:]), "\x00")
			s.sources = append(s.sources, &held{name: name, stamp: stamp, segment: s, first: doc + 1, end: doc + 1})
			continue
		}
		source := s.sources[len(s.sources)-1]
		source.end++
		source.terms += int(binary.BigEndian.Uint32(id[9:]))
		s.keys[doc] = textKey(binary.BigEndian.Uint64(id[1:]))
	}
	return s, nil
}

func (s *segment) passage(doc int) (p Passage, err error) {
	err = s.VisitStoredFields(uint64(doc), func(field string, _ byte, value []byte, _ []uint64) bool {
		if field == bodyField {
			p.Place, p.Text, _ = strings.Cut(string(value), "\x00")
		}
		return true
	})
	return p, err
}

// dead returns the documents of the sources that have been dropped, or whose names are about to be.
func (s *segment) dead(names map[string]bool) *roaring.Bitmap {
	docs := roaring.New()
	for _, source := range s.sources {
		if source.dropped || names[source.name] {
			docs.AddRange(uint64(source.first-1), uint64(source.end))
		}
	}
	return docs
}
