package recall

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/blevesearch/bleve/v2/search"
	"github.com/blevesearch/bleve/v2/search/scorer"
	index "github.com/blevesearch/bleve_index_api"
	api "github.com/blevesearch/scorch_segment_api/v2"
)

const (
	// rescored is how many passages the rough pass over the vectors hands to the exact one.
	rescored = 1000
	// unrelated is the similarity below which a passage is no match, however few are better.
	unrelated      = 0.15
	maxCompletions = 16
	// A word that is half typed may have up to maxEnding bytes after a stem of at least minStem.
	minStem, maxEnding = 3, 4
)

// position is where a passage is.
type position struct {
	source *held
	doc    int
}

func (at position) key() textKey { return at.source.segment.keys[at.doc] }

// passagesIn yields the passages of the live sources that only admits, or of all if it is nil.
func passagesIn(segments []*segment, only func(source string) bool) iter.Seq[position] {
	return func(yield func(position) bool) {
		for _, s := range segments {
			for _, source := range s.sources {
				if source.dropped || only != nil && !only(source.name) {
					continue
				}
				for doc := source.first; doc < source.end; doc++ {
					if !yield(position{source, doc}) {
						return
					}
				}
			}
		}
	}
}

type scored struct {
	position
	score float32
}

// podium keeps the best of what it is offered.
type podium struct {
	size  int
	list  []scored
	floor float32
}

func (p *podium) offer(at position, score float32) {
	if score <= p.floor {
		return
	}
	if p.list = append(p.list, scored{at, score}); len(p.list) == 2*p.size {
		p.floor = p.ranked()[p.size-1].score
	}
}

func (p *podium) ranked() []scored {
	slices.SortFunc(p.list, func(a, b scored) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(cmp.Compare(a.source.name, b.source.name), a.doc-b.doc)
	})
	p.list = p.list[:min(len(p.list), p.size)]
	return p.list
}

// byKeyword ranks by BM25.
func (x *Index) byKeyword(q Query, depth int) ([]scored, error) {
	var length, passages int
	dictionaries, scores := make([]api.TermDictionary, len(x.segments)), make([][]float32, len(x.segments))
	for i, s := range x.segments {
		for _, source := range s.sources {
			length, passages = length+source.terms, passages+source.end-source.first
		}
		var err error
		if dictionaries[i], err = s.Dictionary(termsField); err != nil {
			return nil, err
		}
		scores[i] = make([]float32, len(s.keys))
	}
	terms := queryTerms(q.Text)
	if q.Unfinished && len(terms) > 0 {
		terms = append(terms[:len(terms)-1], completions(dictionaries, terms[len(terms)-1])...)
	}
	for _, term := range terms {
		if err := addTerm(term, dictionaries, scores, passages, float64(length)/float64(passages)); err != nil {
			return nil, err
		}
	}
	best := podium{size: depth}
	// leader is the best so far of the passages at one place, which lie together.
	leader, place := scored{}, ""
	for i, s := range x.segments {
		for at := range passagesIn(x.segments[i:i+1], q.Only) {
			score := scores[i][at.doc]
			if !q.WholePlaces || score <= best.floor {
				best.offer(at, score)
			} else if p, err := s.passage(at.doc); err != nil {
				return nil, err
			} else if at.source != leader.source || p.Place != place {
				best.offer(leader.position, leader.score)
				leader, place = scored{at, score}, p.Place
			} else if score > leader.score {
				leader = scored{at, score}
			}
		}
	}
	best.offer(leader.position, leader.score)
	return best.ranked(), nil
}

// addTerm adds a term's share to the score of each document of each segment.
func addTerm(term string, dictionaries []api.TermDictionary, scores [][]float32, passages int, meanLength float64) (err error) {
	lists, holders := make([]api.PostingsList, len(dictionaries)), uint64(0)
	for i, dictionary := range dictionaries {
		if lists[i], err = dictionary.PostingsList([]byte(term), nil, nil); err != nil {
			return err
		}
		holders += lists[i].Count()
	}
	bm25 := scorer.NewTermQueryScorer([]byte(term), termsField, 1, uint64(passages), holders, meanLength, search.SearcherOptions{})
	pool := search.SearchContext{DocumentMatchPool: search.NewDocumentMatchPool(1, 0)}
	for i, list := range lists {
		postings := list.Iterator(true, true, false, nil)
		for {
			posting, err := postings.Next()
			if err != nil {
				return err
			} else if posting == nil {
				break
			}
			// The scorer takes the square root of a frequency, which BM25 does not.
			match := bm25.Score(&pool, &index.TermFieldDoc{Freq: posting.Frequency() * posting.Frequency(), Norm: posting.Norm()})
			scores[i][posting.Number()] += float32(match.Score)
			pool.DocumentMatchPool.Put(match)
		}
	}
	return nil
}

// completions returns a term if it is known, else some that start with it, else the stem that it has been typed past.
func completions(dictionaries []api.TermDictionary, start string) []string {
	terms := startingWith(dictionaries, start)
	for end := len(start) - 1; len(terms) == 0 && end >= max(minStem, len(start)-maxEnding); end-- {
		if stem := start[:end]; slices.Contains(startingWith(dictionaries, stem), stem) {
			return []string{stem}
		}
	}
	return terms
}

func startingWith(dictionaries []api.TermDictionary, start string) (terms []string) {
	for _, dictionary := range dictionaries {
		entries := dictionary.AutomatonIterator(nil, []byte(start), []byte(start+"\xff"))
		for range maxCompletions {
			if entry, _ := entries.Next(); entry != nil {
				terms = append(terms, entry.Term)
			}
		}
	}
	slices.Sort(terms)
	if terms = slices.Compact(terms); len(terms) > 0 && terms[0] == start {
		return terms[:1]
	}
	return terms[:min(len(terms), maxCompletions)]
}

// byMeaning ranks by cosine similarity.
func (x *Index) byMeaning(q Query, unit []float32, depth int) []scored {
	if len(unit) != x.vectors.dims {
		return nil
	}
	rough, estimate := podium{size: max(rescored, depth), floor: -math.MaxFloat32}, x.vectors.estimator(unit)
	for i, s := range x.segments {
		slots := x.vectors.slotsOf(s)
		for at := range passagesIn(x.segments[i:i+1], q.Only) {
			if slot := slots[at.doc]; slot >= 0 {
				rough.offer(at, estimate(int(slot)))
			}
		}
	}
	best := podium{size: depth, floor: unrelated}
	for _, candidate := range rough.list {
		best.offer(candidate.position, x.vectors.similarity(x.vectors.slots[candidate.key()], unit))
	}
	return best.ranked()
}
