package chat

import (
	"bytes"
	"slices"

	"orkas/events"
	"orkas/internal/control"
)

// historyConversations is how many of the workspace's latest conversations the history is drawn from.
const historyConversations = 10

// history is what the user has sent. It comes from the journal, which has the keys taken out, and is stored nowhere else.
type history struct {
	// entries are oldest first, and back counts from their end to the one that is shown, in place of draft.
	entries []string
	back    int
	draft   string
}

// recallable leaves out answers, which make sense only to their question.
func recallable(e *events.Event) bool {
	return e.Kind == events.Message && e.From == events.User && e.Data.Answers == 0
}

func (h *history) add(texts ...string) {
	for _, text := range texts {
		if len(h.entries) == 0 || h.entries[len(h.entries)-1] != text {
			if h.entries = append(h.entries, text); h.back > 0 {
				h.back++
			}
		}
	}
}

// recall moves to an older entry for -1 and a newer one for 1.
func (h *history) recall(input *editor, by int) {
	to := h.back - by
	if to < 0 || to > len(h.entries) {
		return
	} else if h.back == 0 {
		h.draft = input.text
	}
	if h.back = to; to == 0 {
		input.set(h.draft)
	} else {
		input.set(h.entries[len(h.entries)-to])
	}
}

// loadHistory puts other conversations' messages before those of the open one. The chat works without them, so errors are dropped.
func (m *model) loadHistory(t *talk, workspace string) {
	listings, _ := t.client.List(t.ctx, control.Query{Workspace: workspace, Limit: historyConversations})
	for _, listing := range listings {
		if listing.ID == t.id {
			continue
		}
		var said []string
		_ = t.client.Journal(t.ctx)(listing.ID, 0, func(raw []byte) error {
			if !bytes.Contains(raw, []byte(`"from":"user"`)) {
				return nil
			}
			e, err := events.Decode(raw)
			if err == nil && recallable(e) && e.Blob == "" {
				said = append(said, e.Data.Text)
			}
			return err
		})
		m.post(func() { m.history.entries = slices.Compact(append(said, m.history.entries...)) })
	}
}
