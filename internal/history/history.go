// Package history searches what was said in every conversation.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/recall"
	"orkas/journal"
)

const (
	defaultLimit = 20
	excerptWidth = 160
	// placeFormat holds an event's seq, time and sender.
	placeFormat = "%d %d %q"
)

// History is an index of the journal, which each search brings up to date.
type History struct {
	recall.Lazy
	Journal *journal.Journal
	// Deletions is held to keep a conversation from being deleted between being read and being indexed.
	Deletions sync.Locker

	catchingUp sync.Mutex
}

// Build returns once the index has caught up with the journal, and has its passages embedded in the background.
func (h *History) Build(ctx context.Context, e *recall.Embedder) error {
	index, err := h.Get()
	if err != nil {
		return err
	}
	if _, err = h.catchUp(ctx, index); err == nil && e != nil {
		index.Embed(e)
	}
	return err
}

// Search returns the best passage of each of the best messages.
func (h *History) Search(ctx context.Context, want control.Search, e *recall.Embedder) (found control.Found[control.MessageHit], _ error) {
	query := recall.Query{Text: want.Text, Limit: want.Limit, Unfinished: want.Unfinished, WholePlaces: true}
	if err := query.Check(); err != nil {
		return found, err
	}
	index, err := h.Get()
	if err != nil {
		return found, err
	}
	cards, err := h.catchUp(ctx, index)
	if err != nil {
		return found, err
	}
	query.Limit, query.Only = recall.MaxLimit, func(id string) bool {
		card := cards[id]
		return card != nil && (want.Workspace == "" || card.Workspace == want.Workspace)
	}
	result, err := index.Search(ctx, query, e)
	found.Channels, found.Note = result.Channels, result.Note
	for _, hit := range result.Hits {
		message, millis := control.MessageHit{Conversation: hit.Source, Title: cards[hit.Source].Title, Workspace: cards[hit.Source].Workspace}, int64(0)
		if _, err := fmt.Sscanf(hit.Place, placeFormat, &message.Seq, &millis, &message.From); err != nil {
			return found, err
		} else if slices.ContainsFunc(found.Hits, func(m control.MessageHit) bool { return m.Conversation == hit.Source && m.Seq == message.Seq }) {
			continue
		}
		message.Time = time.UnixMilli(millis).UTC()
		message.Match = control.Match{Text: hit.Text, Excerpt: recall.Excerpt(hit.Text, want.Text, excerptWidth), Score: hit.Score, Channels: hit.Channels}
		if found.Hits = append(found.Hits, message); len(found.Hits) == cmp.Or(want.Limit, defaultLimit) {
			break
		}
	}
	return found, err
}

// catchUp reads only the conversations whose cards have changed, and returns all the cards by id.
func (h *History) catchUp(ctx context.Context, index *recall.Index) (map[string]*journal.Card, error) {
	h.catchingUp.Lock()
	defer h.catchingUp.Unlock()
	indexed, err := index.Stamps()
	if err != nil {
		return nil, err
	}
	all, err := h.Journal.Recent("", 0)
	if err != nil {
		return nil, err
	}
	cards := make(map[string]*journal.Card, len(all))
	var stale []recall.Source
	for i, card := range all {
		stamp, err := h.stamp(&card)
		if err != nil {
			return nil, err
		} else if stamp != indexed[card.ID] {
			stale = append(stale, recall.Source{Name: card.ID, Stamp: stamp})
		}
		cards[card.ID] = &all[i]
		delete(indexed, card.ID)
	}
	err = index.Delete(slices.Collect(maps.Keys(indexed))...)
	for len(stale) > 0 && err == nil {
		stale, err = h.indexSome(index, stale)
		err = errors.Join(err, ctx.Err())
	}
	return cards, err
}

// stamp changes with a conversation's events. A card is rewritten when a turn ends, but not as it goes.
func (h *History) stamp(card *journal.Card) (_ string, err error) {
	var head uint64
	if card.Unfinished {
		head, err = h.Journal.Head(card.ID)
	}
	return fmt.Sprint(card.Updated.UnixMilli(), card.Turn, card.TurnSeq, head), err
}

func (h *History) indexSome(index *recall.Index, stale []recall.Source) (rest []recall.Source, err error) {
	h.Deletions.Lock()
	defer h.Deletions.Unlock()
	var batch recall.Batch
	for _, source := range stale {
		if source.Passages, err = h.read(source.Name); err != nil {
			return nil, err
		} else if batch.Add(source) {
			break
		}
	}
	return stale[len(batch.Sources):], index.Put(batch.Sources...)
}

func (h *History) read(conversation string) (passages []recall.Passage, _ error) {
	err := h.Journal.Scan(conversation, 0, func(raw []byte) error {
		// An event that cannot be read must not keep all the others from being found.
		if e, err := events.Decode(raw); err == nil && said(e) {
			passages = append(passages, h.split(e)...)
		}
		return nil
	})
	return passages, err
}

func (h *History) split(e *events.Event) (passages []recall.Passage) {
	_ = e.Unseal(h.Journal.Blob) // without its blob, an event still has the start of its text
	place := fmt.Sprintf(placeFormat, e.Seq, e.Time.UnixMilli(), e.From)
	for _, text := range recall.Split(e.Data.Text) {
		passages = append(passages, recall.Passage{Text: text, Place: place})
	}
	return passages
}

// said reports whether an event has the words of the user or of an agent.
func said(e *events.Event) bool {
	return e.Kind.Spoken() && e.From != events.Floor || e.Kind == events.ModelReply || e.Kind == events.Question || e.Kind == events.Renamed
}
