// Package knowledge is the knowledge base: the files and folders that the user has added, kept searchable.
package knowledge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/recall"
)

// patience is how long a question waits for changed files to be read, before it is answered from the rest.
const patience = 10 * time.Second

// Asker is what the knowledge base takes from whoever uses it.
type Asker struct {
	Environ  config.Environ
	Embedder *recall.Embedder
}

// Base is one home's knowledge base. It does nothing until it is used, and is safe for concurrent use.
type Base struct {
	home  home.Home
	life  context.Context
	index recall.Lazy
	// editing is held while the roots are rewritten, and running by the round that is under way.
	editing, running sync.Mutex

	mu       sync.Mutex
	queued   *round
	rounds   int
	progress control.Progress
	// problems are those of the latest survey.
	problems map[string]string
}

// New returns a knowledge base whose work ends with life.
func New(life context.Context, dir home.Home) *Base {
	return &Base{home: dir, life: life, index: recall.Lazy{Dir: dir.Index("knowledge")}}
}

// Close waits for the round that is under way, so life must have ended.
func (b *Base) Close() error {
	b.running.Lock()
	defer b.running.Unlock()
	return b.index.Close()
}

func (b *Base) locked(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

// Busy reports whether files are being read or passages embedded.
func (b *Base) Busy() (busy bool) {
	b.locked(func() { busy = b.rounds > 0 })
	return busy || b.index.Busy()
}

// Progress is that of the round under way.
func (b *Base) Progress() (p control.Progress) {
	b.locked(func() { p = b.progress })
	return p
}

// Add takes all the paths or none, and returns once every file can be found by keyword.
func (b *Base) Add(asker Asker, paths []string) (control.KnowledgeReport, error) {
	return b.edit(asker, true, func(roots Roots) (Roots, error) {
		r, err := newReach(b.home, asker.Environ)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if path, err = r.admit(path); err != nil {
				return nil, err
			}
			roots = roots.with(path)
		}
		if len(paths) > 0 {
			_, err = b.survey(b.life, roots, asker) // too many files are refused before they are on the list
		}
		return roots, err
	})
}

// Remove takes paths that were added, and returns once their text has left the index.
func (b *Base) Remove(asker Asker, paths []string) (control.KnowledgeReport, error) {
	return b.edit(asker, false, func(roots Roots) (_ Roots, err error) {
		for _, path := range paths {
			if roots, err = roots.without(path); err != nil {
				break
			}
		}
		return roots, err
	})
}

func (b *Base) edit(asker Asker, retry bool, change func(Roots) (Roots, error)) (control.KnowledgeReport, error) {
	b.editing.Lock()
	roots, err := LoadRoots(b.home)
	if err == nil {
		roots, err = change(roots)
	}
	if err == nil {
		err = roots.save(b.home)
	}
	b.editing.Unlock()
	if err != nil {
		return control.KnowledgeReport{}, err
	}
	r := b.refresh(asker, retry)
	<-r.done
	return r.report, r.err
}

// Build returns once the index has caught up with the files, and has their passages embedded in the background.
func (b *Base) Build(asker Asker) error {
	r := b.refresh(asker, false)
	<-r.done
	return r.err
}

// current returns the roots and, if there are any, an index that has caught up with their files, or a note of why it has not.
func (b *Base) current(ctx context.Context, asker Asker) (roots Roots, index *recall.Index, note string, err error) {
	if roots, err = LoadRoots(b.home); err != nil || len(roots) == 0 {
		return nil, nil, "", err
	}
	r := b.refresh(asker, false)
	select {
	case <-ctx.Done():
		return nil, nil, "", ctx.Err()
	case <-r.done:
		if r.err != nil {
			note = "The index may be out of date: " + r.err.Error() + "."
		}
	case <-time.After(patience):
		p := b.Progress()
		note = fmt.Sprintf("Files are still being indexed, with %d of %d done.", p.Done, p.Total)
	}
	index, err = b.index.Get()
	return roots, index, note, errors.Join(err, b.life.Err())
}

// Describe says how each root stands.
func (b *Base) Describe(ctx context.Context, asker Asker) (all control.Knowledge, _ error) {
	if asker.Embedder != nil {
		all.Model = asker.Embedder.Model
	}
	roots, index, lag, err := b.current(ctx, asker)
	if err != nil || index == nil {
		return all, err
	}
	stamps, err := index.Stamps()
	b.locked(func() {
		for path, problem := range b.problems {
			stamps[path] = "\n" + problem
		}
	})
	for _, path := range roots {
		all.Roots = append(all.Roots, control.KnowledgeRoot{Path: path})
	}
	listed := 0
	for _, path := range slices.Sorted(maps.Keys(stamps)) {
		for _, i := range roots.holding(path) {
			if _, problem, failed := strings.Cut(stamps[path], "\n"); failed {
				note(&all.Roots[i].Unreadables, path, problem, listed)
				listed++
			} else {
				all.Roots[i].Files++
			}
		}
	}
	coverage := index.Await(ctx, asker.Embedder)
	all.Busy = lag != "" && b.Progress().Total > 0 || index.Busy() && coverage.Problem == ""
	all.Passages, all.Embedded, all.Note = coverage.Passages, coverage.Embedded, strings.TrimSpace(lag+" "+coverage.Problem)
	return all, err
}
