package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// MaxLimit is the most hits that a query gets.
	MaxLimit      = 200
	defaultLimit  = 10
	maxQueryBytes = 10_000
	// fused is the least number of passages that each channel puts forward, and rankOffset the constant of reciprocal rank fusion.
	fused, rankOffset = 100, 60

	queryPatience = 15 * time.Second
)

// The channels that may find a passage.
const (
	Keywords = "keywords"
	Vectors  = "vectors"
)

// Query is what to look for.
type Query struct {
	Text string
	// Limit is 10 if it is 0.
	Limit int
	// Only, unless nil, says which sources count. It is called from several goroutines, and must not call the index.
	Only func(source string) bool
	// Unfinished is set while the last word is still being typed.
	Unfinished bool
	// WholePlaces has the keywords put forward only the best passage of each place, so that a long one crowds out no others.
	WholePlaces bool
}

// Check refuses a query that is empty or past the limits.
func (q Query) Check() error {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return errors.New("the query is empty: say what to look for")
	case len(q.Text) > maxQueryBytes:
		return fmt.Errorf("the query is longer than %d bytes: shorten it", maxQueryBytes)
	case q.Limit < 0 || q.Limit > MaxLimit:
		return fmt.Errorf("the limit must be from 1 to %d", MaxLimit)
	}
	return nil
}

// Hit is a passage that was found.
type Hit struct {
	Source string
	Passage
	Score float64
	// Channels are those that found it.
	Channels []string
}

// Result has the hits, best first.
type Result struct {
	Hits []Hit
	// Channels are those that answered, and Note says why one did not or saw only a part.
	Channels []string
	Note     string
}

// Search asks both channels, or the one that works. It also sets e to work on the passages that lack vectors.
func (x *Index) Search(ctx context.Context, q Query, e *Embedder) (Result, error) {
	if err := q.Check(); err != nil {
		return Result{}, err
	}
	unit, note := x.prepare(ctx, q.Text, e)
	result, err := x.rank(q, unit)
	result.Note = cmp.Or(result.Note, note)
	return result, errors.Join(err, ctx.Err())
}

// prepare returns the query's vector, if it can be had, and a note of what the vectors lack.
func (x *Index) prepare(ctx context.Context, query string, e *Embedder) (unit []float32, note string) {
	if e == nil {
		x.Embed(nil)
		return nil, "Searched by keywords only: no embedding_model is set under [search] in config.toml."
	}
	attempt, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	units, err := e.directions(attempt, []string{query})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", queryPatience)
	} else if err == nil {
		x.mu.Lock()
		if !x.closed {
			err = x.explain(x.vectors.adopt(e.Model, units[0]))
		}
		x.mu.Unlock()
	}
	if err != nil {
		return nil, fmt.Sprintf("Searched by keywords only, because embedding with %s failed: %s", e.Model, err)
	}
	if c := x.Await(ctx, e); c.Embedded < c.Passages {
		rest := "The rest are being embedded."
		if x.fleeting() {
			rest = "Embedding the rest took too long."
		}
		note = fmt.Sprintf("Searched all by keywords, and %d of %d passages by meaning. %s", c.Embedded, c.Passages, cmp.Or(c.Problem, rest))
	}
	return units[1], note
}

func (x *Index) rank(q Query, unit []float32) (result Result, err error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	best := podium{size: cmp.Or(q.Limit, defaultLimit)}
	scores, finders := map[position]float32{}, map[position][]string{}
	fuse := func(channel string, ranking []scored) {
		result.Channels = append(result.Channels, channel)
		for rank, each := range ranking {
			scores[each.position] += 1 / float32(rankOffset+rank+1)
			finders[each.position] = append(finders[each.position], channel)
		}
	}
	depth := max(fused, best.size)
	var nearest []scored
	var meaning sync.WaitGroup
	if unit != nil {
		meaning.Go(func() { nearest = x.byMeaning(q, unit, depth) })
	}
	defer meaning.Wait()
	if ranking, err := x.byKeyword(q, depth); err == nil {
		fuse(Keywords, ranking)
	} else if unit != nil {
		result.Note = "Searched by meaning only, because the keywords' index failed: " + err.Error()
	} else {
		return result, err
	}
	if meaning.Wait(); unit != nil {
		fuse(Vectors, nearest)
	}
	for at, score := range scores {
		// Between equals, the words that were asked for come first.
		if slices.Contains(finders[at], Keywords) {
			score += 1e-7
		}
		best.list = append(best.list, scored{at, score})
	}
	for _, each := range best.ranked() {
		p, err := each.source.segment.passage(each.doc)
		if err != nil {
			return result, err
		}
		result.Hits = append(result.Hits, Hit{each.source.name, p, float64(each.score), finders[each.position]})
	}
	return result, nil
}

// Rank searches a few texts without keeping an index, and so embeds them all each time. It returns the positions
// of those that match, best first, and the Note of a Result.
func Rank(ctx context.Context, texts []string, q Query, e *Embedder) (order []int, note string, err error) {
	var source Source
	for i, text := range texts {
		source.Passages = append(source.Passages, Passage{text, strconv.Itoa(i)})
	}
	pieces, err := analyze([]Source{source}, len(texts)+1)
	if err != nil {
		return nil, "", err
	}
	s, err := survey(pieces[0])
	if err != nil {
		return nil, "", err
	}
	x := &Index{segments: []*segment{s}, sources: map[string]*held{"": s.sources[0]}}
	defer x.Close()
	result, err := x.Search(ctx, q, e)
	for _, hit := range result.Hits {
		i, _ := strconv.Atoi(hit.Place) // it was written above
		order = append(order, i)
	}
	return order, result.Note, err
}

// fleeting reports whether the index is one of Rank's, which answers no later question.
func (x *Index) fleeting() bool { return x.dir == "" }

// Passages returns those of a source, in order.
func (x *Index) Passages(name string) (passages []Passage, err error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	source := x.sources[name]
	if source == nil {
		return nil, nil
	}
	passages = make([]Passage, source.end-source.first)
	for i := range passages {
		if passages[i], err = source.segment.passage(source.first + i); err != nil {
			return nil, err
		}
	}
	return passages, nil
}
