package journal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"orkas/events"
)

// maxFaults are reported of a journal that may have one in every conversation.
const maxFaults = 20

// Soundness is what reading a whole journal found.
type Soundness struct {
	Conversations, Events int
	Faults                []string
}

// Verify reads every event and blob, which checks their checksums, and passes each conversation's
// events in order to a function from newCheck. It reports the first fault of each conversation.
func (j *Journal) Verify(ctx context.Context, newCheck func() func(*events.Event) error) (found Soundness, err error) {
	iter, err := j.db.NewIter(under([]byte(eventPrefix)))
	if err != nil {
		return found, err
	}
	for ok := iter.First(); ok && ctx.Err() == nil && len(found.Faults) < maxFaults; {
		id, _, _ := strings.Cut(string(iter.Key()[len(eventPrefix):]), "/")
		sound, err := j.verifyConversation(id, newCheck())
		if found.Conversations, found.Events = found.Conversations+1, found.Events+int(sound); err != nil {
			found.Faults = append(found.Faults, fmt.Sprintf("conversation %s, after event %d: %v", id, sound, err))
		}
		ok = iter.SeekGE(under(eventsOf(id)).UpperBound)
	}
	if err := errors.Join(iter.Close(), ctx.Err()); err != nil {
		return found, j.explain("read", err)
	}
	return found, j.verifyCards(&found)
}

// verifyConversation returns the last event up to which all is well.
func (j *Journal) verifyConversation(id string, check func(*events.Event) error) (sound uint64, err error) {
	err = j.Scan(id, 0, func(raw []byte) error {
		e, err := events.Decode(raw)
		if err != nil {
			return err
		} else if e.Seq != sound+1 || e.Conversation != id {
			return fmt.Errorf("the next one is event %d of %s", e.Seq, e.Conversation)
		}
		whole := *e
		if err := errors.Join(whole.Unseal(j.Blob), check(e)); err != nil {
			return err
		}
		sound++
		return nil
	})
	if _, cardErr := j.get(cardKey(id)); err == nil && sound > 0 && cardErr != nil {
		err = fmt.Errorf("its entry in the list of conversations: %w", cardErr)
	}
	if head, _ := j.Head(id); head == 0 { // it was deleted meanwhile
		return 0, nil
	}
	return sound, err
}

func (j *Journal) verifyCards(found *Soundness) error {
	cards, err := j.Recent("", 0)
	for _, card := range cards {
		head, headErr := j.Head(card.ID)
		if _, gone := j.get(cardKey(card.ID)); headErr == nil && gone == nil && head < max(card.TurnSeq, 1) && len(found.Faults) < maxFaults {
			found.Faults = append(found.Faults, fmt.Sprintf("conversation %s ends at event %d, before its latest turn", card.ID, head))
		}
	}
	return err
}

// CopyTo writes the journal as it is at one moment, scrubbed, into dir, which must not exist. Appends go on meanwhile.
func (j *Journal) CopyTo(dir string) error {
	if j.readOnly {
		return j.Writable()
	}
	j.scrubbing.Lock()
	defer j.scrubbing.Unlock()
	if err := guard(j.scrub); err != nil {
		return err
	}
	return guard(func() error { return j.db.Checkpoint(dir, pebble.WithFlushedWAL()) })
}
