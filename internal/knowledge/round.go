package knowledge

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/documents"
	"orkas/internal/recall"
)

const (
	// saveEvery bounds the work on slow files that a crash loses.
	saveEvery = 5 * time.Second
	// A list has up to maxProblems files, and maxReasonBytes of each one's reason.
	maxProblems, maxReasonBytes = 500, 400
)

// round brings the index into line with the files. A file's stamp is its version and, after a line end, why it could not be read.
type round struct {
	asker Asker
	// retry has unchanged files that could not be read tried again.
	retry bool

	// The rest may be read once done is closed.
	done   chan struct{}
	report control.KnowledgeReport
	err    error
}

// refresh returns a round that has yet to look at any file. Those who ask while another is running share one.
func (b *Base) refresh(asker Asker, retry bool) *round {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.queued; r != nil {
		r.asker, r.retry = asker, r.retry || retry
		return r
	}
	r := &round{asker: asker, retry: retry, done: make(chan struct{})}
	b.queued = r
	b.rounds++
	go func() {
		defer close(r.done)
		b.running.Lock()
		defer b.running.Unlock()
		b.locked(func() { b.queued = nil })
		r.err = b.run(r)
		b.locked(func() { b.rounds, b.progress = b.rounds-1, control.Progress{} })
	}()
	return r
}

func (b *Base) run(r *round) error {
	roots, err := LoadRoots(b.home)
	if err = errors.Join(err, b.life.Err()); err != nil || len(roots) == 0 && !b.index.Exists() {
		return err
	}
	index, err := b.index.Get()
	if err != nil {
		return err
	}
	found, err := b.survey(b.life, roots, r.asker)
	if err != nil {
		return err
	}
	b.locked(func() { b.problems = maps.Clone(found.problems) })
	stamps, err := index.Stamps()
	if err != nil {
		return err
	}
	var stale []string
	for path, f := range found.files {
		if version, problem, _ := strings.Cut(stamps[path], "\n"); version != f.version || problem != "" && r.retry {
			stale = append(stale, path)
		} else if problem != "" {
			found.problems[path] = problem
		} else {
			r.report.Unchanged++
		}
		delete(stamps, path)
	}
	r.report.Forgotten, r.report.LeftOut = len(stamps), found.leftOut
	if err := index.Delete(slices.Collect(maps.Keys(stamps))...); err != nil {
		return err
	}
	slices.Sort(stale)
	for total := len(stale); len(stale) > 0; {
		if stale, err = b.indexSome(r, index, found, stale, total); err != nil {
			return err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(found.problems)) {
		note(&r.report.Unreadables, path, found.problems[path], r.report.Unread)
	}
	index.Embed(r.asker.Embedder)
	return nil
}

// indexSome reads and puts one batch. It passes over the files of a root that has been removed meanwhile.
func (b *Base) indexSome(r *round, index *recall.Index, found *survey, stale []string, total int) (rest []string, err error) {
	roots, err := LoadRoots(b.home)
	if err != nil {
		return nil, err
	}
	var batch recall.Batch
	for began, full := time.Now(), false; len(stale) > 0 && !full && time.Since(began) < saveEvery; stale = stale[1:] {
		b.locked(func() { b.progress = control.Progress{Done: total - len(stale), Total: total} })
		path, f := stale[0], found.files[stale[0]]
		if len(roots.holding(path)) == 0 {
			continue
		}
		source := recall.Source{Name: path, Stamp: f.version, Title: f.title}
		if source.Passages, err = read(b.life, documents.Reader{CacheDir: b.home.Cache()}, path, f); b.life.Err() != nil {
			return nil, errors.Join(b.life.Err(), index.Put(batch.Sources...))
		} else if err != nil {
			found.problems[path] = events.Clip(reason(path, err), maxReasonBytes)
			source.Stamp += "\n" + found.problems[path]
		} else {
			r.report.Indexed++
		}
		full = batch.Add(source)
	}
	return stale, index.Put(batch.Sources...)
}

// note counts a file that could not be read, and lists it unless too many have been.
func note(u *control.Unreadables, path, reason string, listed int) {
	if u.Unread++; listed < maxProblems {
		u.Problems = append(u.Problems, control.Unreadable{Path: path, Reason: reason})
	}
}
