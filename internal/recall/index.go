// Package recall finds passages of text by keyword and by meaning, and fuses the two rankings.
//
// It drives bleve's segments and BM25 scorer itself. Bleve's own index costs every start of the program
// milliseconds to initialize, checks no file for damage, and keeps deleted text until it happens to merge.
package recall

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	api "github.com/blevesearch/scorch_segment_api/v2"
)

// Source is a file, a conversation or the like, whose passages are put and deleted together.
type Source struct {
	Name string
	// Stamp is the caller's note of which version this is.
	Stamp string
	// Title counts among the keywords of each passage.
	Title    string
	Passages []Passage
}

// Passage is a piece of text that is found as a whole. Split cuts a long text to size.
type Passage struct {
	Text string
	// Place is the caller's note of where in the source it is.
	Place string
}

// Index is a cache in a folder of its own. It is safe for concurrent use, by one process.
type Index struct {
	dir string
	// writing is held through each change of the segments, and mu only while its outcome is put in place.
	writing sync.Mutex
	mu      sync.RWMutex

	segments []*segment
	sources  map[string]*held
	vectors  vectors
	// embedding is the latest pass that gives passages their vectors.
	embedding *pass
	closed    bool
}

// Open opens the index in dir. One that is missing or damaged is empty, for the caller to fill again.
func Open(dir string) (*Index, error) {
	x := &Index{dir: dir, sources: map[string]*held{}}
	if x.vectors.path = x.path(vectorsName); x.load() != nil {
		return x, x.explain(x.startAfresh())
	}
	return x, nil
}

func (x *Index) explain(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write the search index (%w): make room on the disk, or delete %s to have it rebuilt", err, x.dir)
	}
	return nil
}

// Close stops the index's work in the background and releases its files.
func (x *Index) Close() error {
	x.writing.Lock()
	defer x.writing.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	x.embedding.stop()
	return x.release()
}

// Stamps returns the stamp of each source, by name. If the files were damaged or deleted while it was open, the index is first emptied.
func (x *Index) Stamps() (map[string]string, error) {
	x.writing.Lock()
	defer x.writing.Unlock()
	err := x.mend()
	stamps := make(map[string]string, len(x.sources))
	for name, source := range x.sources {
		stamps[name] = source.stamp
	}
	return stamps, x.explain(err)
}

func (x *Index) mend() error {
	if x.closed {
		return os.ErrClosed
	} else if !x.altered() {
		return os.MkdirAll(x.dir, 0o700)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.startAfresh()
}

// Put adds sources, in place of any with the same names. It returns once they are durable and can be found by keyword.
// It syncs the disk, so give it many at a time.
func (x *Index) Put(sources ...Source) error {
	if len(sources) == 0 {
		return nil
	}
	pieces, err := analyze(sources, analyzedAtOnce)
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, source := range sources {
		names[source.Name] = true
	}
	return x.change(names, pieces)
}

// Delete removes sources, and leaves nothing of any version of them in the index's files.
// It rewrites the vectors and each segment that held one, so give it many at a time.
func (x *Index) Delete(names ...string) error {
	if len(names) == 0 {
		return nil
	}
	doomed := map[string]bool{}
	for _, name := range names {
		doomed[name] = true
	}
	return x.change(doomed, nil)
}

// change drops the named sources and adds the pieces. Of a source that is in several segments, the newest counts.
func (x *Index) change(names map[string]bool, pieces []api.Segment) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	if err := x.mend(); err != nil {
		return x.explain(err)
	}
	deleting := len(pieces) == 0
	kept, retired, mergers := x.plan(names, pieces)
	if deleting && len(retired) == 0 {
		return nil
	}
	added, err := x.writeSegments(mergers)
	if err == nil {
		err = x.writeManifest(slices.Concat(kept, added))
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	if err != nil {
		retired = added
	} else {
		x.segments = slices.Concat(kept, added)
		for name := range names {
			x.drop(name)
		}
		for _, s := range added {
			x.admit(s)
		}
	}
	for _, s := range retired {
		err = errors.Join(err, s.Close())
	}
	if deleting || len(x.vectors.slots) > 2*x.documents() {
		err = errors.Join(err, x.vectors.keepOnly(x.segments))
	}
	return x.explain(errors.Join(err, x.sweep()))
}

func (x *Index) documents() (n int) {
	for _, s := range x.segments {
		n += len(s.keys)
	}
	return n
}

func (x *Index) drop(name string) {
	if source := x.sources[name]; source != nil {
		source.dropped = true
		delete(x.sources, name)
	}
}

func (x *Index) admit(s *segment) {
	for _, source := range s.sources {
		x.drop(source.name)
		x.sources[source.name] = source
	}
}
