package web

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
)

// spareRooms stay folded after their last window has left.
const spareRooms = 4

// hub follows every conversation on one subscription. It keeps the views of
// those that are shown, and the replies that are being written in any.
type hub struct {
	client *client.Client

	mu sync.Mutex
	// heads has the last event that was seen of each conversation, deleted ones too.
	heads  map[string]uint64
	rooms  map[string]*room
	drafts map[string]map[int]*draft
	// listings counts the events that may have changed the list of conversations.
	listings int
	// fault is why the host cannot be followed or cannot write, until it can again.
	fault string
	// news is closed, and replaced, at every change.
	news chan struct{}
}

// room is a conversation's events, which never change, with its present view.
type room struct {
	events  []*events.Event
	view    *view
	windows int
	used    time.Time
	// reverts counts the undos and redos, which are no events.
	reverts int
}

// draft is a reply that is being written.
type draft struct {
	from          string
	text, thought []byte
}

func startHub(ctx context.Context, c *client.Client) (*hub, error) {
	heads, err := c.Heads(ctx, control.Query{})
	if err != nil {
		return nil, err
	}
	h := &hub{client: c, heads: heads, rooms: map[string]*room{}, drafts: map[string]map[int]*draft{}, news: make(chan struct{})}
	committed := func(e *events.Event, _ []byte) error { return h.commit(ctx, e) }
	go func() {
		for ctx.Err() == nil {
			err := c.Follow(ctx, events.All, h.head, client.Watcher{Event: committed, Live: h.live, Rewound: h.forget})
			h.change(func() { h.fault = err.Error() })
			select {
			case <-ctx.Done():
			case <-time.After(listPeriod):
				h.change(func() { h.fault = "" })
			}
		}
	}()
	return h, nil
}

func (h *hub) head(id string) uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heads[id]
}

// forget drops the view of a conversation that has been deleted, or given another history.
func (h *hub) forget(id string) {
	h.change(func() {
		delete(h.rooms, id)
		h.listings++
	})
}

// reverted tells a conversation's windows that a turn has been undone or redone.
func (h *hub) reverted(id string) {
	h.change(func() {
		if r := h.rooms[id]; r != nil {
			r.reverts++
		}
	})
}

func (h *hub) change(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
	close(h.news)
	h.news = make(chan struct{})
}

func (h *hub) commit(ctx context.Context, e *events.Event) (err error) {
	h.change(func() {
		h.fault = ""
		drafts := h.drafts[e.Conversation]
		switch e.Kind {
		case events.TurnStarted, events.TurnEnded, events.TurnInterrupted, events.TurnResumed, events.TurnWaiting:
			delete(h.drafts, e.Conversation)
			h.listings++
		case events.Question, events.ApprovalRequest, events.Approval, events.Renamed:
			h.listings++
		case events.TaskEnded, events.TaskPaused, events.Notice, events.Failure:
			delete(drafts, e.Task)
		}
		if e.Data.Model != "" && e.From == events.Commander {
			delete(drafts, 0)
		} else if e.Data.Model != "" {
			delete(drafts, e.Task)
		}
		if r := h.rooms[e.Conversation]; r != nil && e.Seq == r.view.state.Head+1 {
			err = h.fold(ctx, r, e)
		}
		if err == nil {
			h.heads[e.Conversation] = e.Seq
		}
	})
	return err
}

func (h *hub) fold(ctx context.Context, r *room, e *events.Event) error {
	// A tool's result is fetched when it is looked at. All else is shown whole.
	if e.Kind != events.ToolResult && e.Kind != events.ToolCall {
		if err := e.Unseal(h.client.Blobs(ctx)); err != nil {
			return err
		}
	}
	r.events = append(r.events, e)
	r.view.apply(e)
	return nil
}

func (h *hub) live(e *events.Event, _ []byte) error {
	h.change(func() {
		if e.Kind == events.Fault {
			h.fault = e.Data.Text
			return
		}
		if h.drafts[e.Conversation] == nil {
			h.drafts[e.Conversation] = map[int]*draft{}
		}
		d := h.drafts[e.Conversation][e.Task]
		if d == nil {
			d = &draft{from: e.From}
			h.drafts[e.Conversation][e.Task] = d
		}
		if e.Kind == events.Thought {
			d.thought = append(d.thought, e.Data.Text...)
		} else {
			d.text = append(d.text, e.Data.Text...)
		}
	})
	return nil
}

// enter returns a conversation's room, which is kept current until leave is called.
// The conversation need not exist yet. The room is read with mu held.
func (h *hub) enter(ctx context.Context, id string) (r *room, leave func(), err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r = h.rooms[id]; r == nil {
		r = &room{view: newView("")}
	}
	// A fork or an import is journaled without being published, so even a room that is kept may be behind.
	err = h.client.Journal(ctx)(id, r.view.state.Head, func(raw []byte) error {
		e, err := events.Decode(raw)
		if err != nil {
			return err
		}
		return h.fold(ctx, r, e)
	})
	if err != nil {
		return nil, nil, err
	}
	h.rooms[id], h.heads[id] = r, cmp.Or(h.heads[id], r.view.state.Head)
	r.windows++
	return r, func() { h.leave(r) }, nil
}

func (h *hub) leave(r *room) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.windows, r.used = r.windows-1, time.Now()
	spare := slices.DeleteFunc(slices.Collect(maps.Keys(h.rooms)), func(id string) bool { return h.rooms[id].windows > 0 })
	slices.SortFunc(spare, func(a, b string) int { return h.rooms[b].used.Compare(h.rooms[a].used) })
	for _, id := range spare[min(spareRooms, len(spare)):] {
		delete(h.rooms, id)
	}
}

// history returns a conversation's events so far.
func (h *hub) history(ctx context.Context, id string) ([]*events.Event, error) {
	r, leave, err := h.enter(ctx, id)
	if err != nil {
		return nil, err
	}
	defer leave()
	h.mu.Lock()
	defer h.mu.Unlock()
	return r.events, nil
}
