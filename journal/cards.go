package journal

import (
	"errors"
	"fmt"
	"time"

	"orkas/events"

	"github.com/cockroachdb/pebble/v2"
	"github.com/goccy/go-json"
)

// Card lets a conversation be found and listed without reading its events. It
// is derived from them, and rewritten in the batch that changes how a turn stands.
type Card struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Workspace string    `json:"workspace"`
	Model     string    `json:"model"`
	Updated   time.Time `json:"updated"`
	Turn      int       `json:"turn"`
	// TurnSeq is the first event of the latest turn.
	TurnSeq    uint64 `json:"turn_seq"`
	Unfinished bool   `json:"unfinished"`
	// Interrupted is set if the turn was put aside in good order; a crash leaves it unset.
	Interrupted bool `json:"interrupted"`
	// Asking is set while something waits for the user, and Waiting if the turn was put aside for that.
	Asking  bool `json:"asking,omitempty"`
	Waiting bool `json:"waiting,omitempty"`
	// Scheduled is set for a schedule's run in which the user has not written.
	Scheduled bool `json:"scheduled,omitempty"`
	// Foreign is set while the latest turn is one that came by a fork or an import, and so has been granted nothing.
	Foreign bool `json:"foreign,omitempty"`
	// Mirror is set, with Foreign, if it came by sync. Workspace is then the last that the conversation had on this device, if any.
	Mirror bool `json:"mirror,omitempty"`
	// Attachments and Budget are the latest turn's, for when it is resumed.
	Attachments []string       `json:"attachments,omitempty"`
	Budget      *events.Budget `json:"budget,omitempty"`
}

// Recent returns up to limit cards, newest first: those of one workspace, or
// of all if it is empty. A limit of 0 means every one.
func (j *Journal) Recent(workspace string, limit int) ([]Card, error) {
	return j.readCards(recencyIndex(workspace), limit, anyCard)
}

// RecentOwn is Recent without the runs of schedules. A fork or an import of one is the user's own.
func (j *Journal) RecentOwn(workspace string, limit int) ([]Card, error) {
	return j.readCards(recencyIndex(workspace), limit, func(card *Card) bool { return !card.Scheduled || card.Foreign })
}

// Matching returns up to limit cards whose ids start with prefix.
func (j *Journal) Matching(prefix string, limit int) ([]Card, error) {
	return j.readCards(cardKey(prefix), limit, anyCard)
}

func anyCard(*Card) bool { return true }

func (j *Journal) readCards(prefix []byte, limit int, wanted func(*Card) bool) ([]Card, error) {
	j.cards.Lock()
	iter, err := j.db.NewIter(under(prefix))
	j.cards.Unlock()
	if err != nil {
		return nil, err
	}
	var cards []Card
	for ok := iter.Last(); ok && (limit == 0 || len(cards) < limit); ok = iter.Prev() {
		var card Card
		if err := json.Unmarshal(iter.Value(), &card); err != nil {
			return nil, errors.Join(fmt.Errorf("read the list of conversations: %w", err), iter.Close())
		} else if wanted(&card) {
			cards = append(cards, card)
		}
	}
	return cards, iter.Close()
}

func (j *Journal) putCard(batch *pebble.Batch, card *Card) error {
	if err := j.unlistCard(batch, card.ID); err != nil {
		return err
	}
	raw, err := json.Marshal(card)
	if err != nil {
		return err
	}
	keys := recencyKeys(card)
	return errors.Join(batch.Set(cardKey(card.ID), raw, nil), batch.Set(keys[0], raw, nil), batch.Set(keys[1], raw, nil))
}

func (j *Journal) unlistCard(batch *pebble.Batch, id string) error {
	raw, err := j.get(cardKey(id))
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	var old Card
	if err := json.Unmarshal(raw, &old); err != nil {
		return err
	}
	keys := recencyKeys(&old)
	return errors.Join(batch.Delete(keys[0], nil), batch.Delete(keys[1], nil))
}
