package recall

import (
	"context"
	"errors"
	"slices"
	"time"

	"orkas/providers"
)

const (
	embeddedAtOnce = 32
	maxRestarts    = 2
	batchPatience  = 5 * time.Minute
	// A pass that is rate-limited waits for firstPause, then twice as long each time, and gives up past lastPause.
	firstPause, lastPause = time.Second, 2 * time.Minute
	// A question waits up to backlogPatience for vectors if no more than smallBacklog passages lack one.
	smallBacklog, backlogPatience = 256, 5 * time.Second
)

// pass gives a vector to each passage that lacks one.
type pass struct {
	model  string
	cancel context.CancelFunc
	done   chan struct{}
	// restarts counts the times that the model seemed to have changed.
	restarts int
	// over and err are guarded by the index's mu. Until the pass embeds something, err is that of the one before.
	over bool
	err  error
}

func (p *pass) running() bool { return p != nil && !p.over }

func (p *pass) stop() {
	if p != nil {
		p.cancel()
	}
}

// Embed has the passages that lack vectors embedded in the background, and returns a channel that is closed when
// that has ended. It stops the work of any other model, and with nil does only that.
func (x *Index) Embed(e *Embedder) <-chan struct{} {
	x.mu.Lock()
	defer x.mu.Unlock()
	if e != nil && x.embedding.running() && x.embedding.model == e.Model {
		return x.embedding.done
	}
	previous := x.embedding
	previous.stop()
	x.embedding = nil
	done := make(chan struct{})
	if e == nil || x.closed {
		close(done)
		return done
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &pass{model: e.Model, cancel: cancel, done: done}
	if x.embedding = p; previous != nil && previous.model == p.model {
		p.err = previous.err
	}
	go func() {
		defer close(done)
		defer cancel()
		for err := error(nil); ; {
			lacking := x.nextFor(p, err)
			if len(lacking) == 0 {
				return
			}
			for batch := range slices.Chunk(lacking, embeddedAtOnce) {
				if err = x.embedBatch(ctx, p, e, batch); err != nil {
					break
				}
			}
		}
	}()
	return done
}

// nextFor returns the passages that a pass has yet to embed, each text once, and ends it if there are none.
func (x *Index) nextFor(p *pass, err error) (lacking []position) {
	x.mu.Lock()
	defer x.mu.Unlock()
	listed, current := map[textKey]bool{}, x.vectors.madeBy(p.model)
	for at := range passagesIn(x.segments, nil) {
		if _, have := x.vectors.slots[at.key()]; err == nil && (!have || !current) && !listed[at.key()] {
			listed[at.key()], lacking = true, append(lacking, at)
		}
	}
	if p.over = len(lacking) == 0; p.over {
		p.err = err
	}
	return lacking
}

// embedBatch skips the passages that have been moved or removed meanwhile.
func (x *Index) embedBatch(ctx context.Context, p *pass, e *Embedder, batch []position) error {
	batch, texts, err := x.texts(batch)
	if err != nil || len(texts) == 0 {
		return err
	}
	units, err := patiently(ctx, e, texts)
	x.mu.Lock()
	defer x.mu.Unlock()
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if p.err = nil; !x.vectors.agree(e.Model, units[0]) {
		if p.restarts++; p.restarts > maxRestarts {
			return errors.New("it gives one text different vectors each time: choose another model")
		}
	}
	if err := x.vectors.adopt(e.Model, units[0]); err != nil {
		return x.explain(err)
	}
	var records []byte
	for i, at := range batch {
		if x.sources[at.source.name] != nil {
			records = appendRecord(records, at.key(), units[i+1])
		}
	}
	return x.explain(x.vectors.add(records))
}

func (x *Index) texts(batch []position) (live []position, texts []string, err error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, at := range batch {
		if !at.source.dropped {
			p, err := at.source.segment.passage(at.doc)
			if err != nil {
				return nil, nil, err
			}
			live, texts = append(live, at), append(texts, p.Text)
		}
	}
	return live, texts, nil
}

func patiently(ctx context.Context, e *Embedder, texts []string) ([][]float32, error) {
	for pause := firstPause; ; pause *= 2 {
		attempt, cancel := context.WithTimeout(ctx, batchPatience)
		units, err := e.directions(attempt, texts)
		cancel()
		if fault, ok := errors.AsType[*providers.Error](err); !ok || fault.Class != providers.RateLimit || pause > lastPause {
			return units, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Coverage is how far an index has got with its vectors.
type Coverage struct {
	Passages, Embedded int
	// Problem is why the latest pass stopped short.
	Problem string
}

// Await is Embed for someone who is waiting: it returns soon, with how far the work has got.
func (x *Index) Await(ctx context.Context, e *Embedder) Coverage {
	c := x.coverage(e)
	if e == nil || c.Embedded == c.Passages {
		return c
	}
	if done := x.Embed(e); c.Passages-c.Embedded <= smallBacklog || x.fleeting() {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(backlogPatience):
		}
		return x.coverage(e)
	}
	return c
}

func (x *Index) coverage(e *Embedder) (c Coverage) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	current := e != nil && x.vectors.madeBy(e.Model)
	for i, s := range x.segments {
		slots := x.vectors.slotsOf(s)
		for at := range passagesIn(x.segments[i:i+1], nil) {
			if c.Passages++; current && slots[at.doc] >= 0 {
				c.Embedded++
			}
		}
	}
	if p := x.embedding; p != nil && p.err != nil && c.Embedded < c.Passages {
		c.Problem = "Embedding with " + p.model + " failed: " + p.err.Error()
	}
	return c
}

// Busy reports whether passages are being embedded.
func (x *Index) Busy() bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.embedding.running()
}
