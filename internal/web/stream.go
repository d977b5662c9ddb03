package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
)

const (
	// listPeriod is how soon a change that is no event, such as a deletion, is noticed.
	listPeriod = time.Second
	maxListed  = 1000
	// framePeriod lets a burst of events share a frame.
	framePeriod = 4 * time.Millisecond
)

// frame is one message of the stream: what has changed since the last, and the drafts.
type frame struct {
	page
	Conversations []listed `json:"conversations,omitzero"`
	Drafts        []growth `json:"drafts"`
	Fault         string   `json:"fault,omitempty"`
	// Reverted is set if a turn may have been undone or redone since the last frame.
	Reverted bool `json:"reverted,omitempty"`
}

type listed struct {
	control.Listing
	Unread bool `json:"unread"`
}

// growth is what a draft has gained, or all of it if it is Fresh.
type growth struct {
	Task    int    `json:"task"`
	From    string `json:"from"`
	Text    string `json:"text"`
	Thought string `json:"thought"`
	Fresh   bool   `json:"fresh"`
}

// window is what one stream has been sent.
type window struct {
	id       string
	room     *room
	cursor   uint64
	begun    bool
	drafts   map[*draft][2]int
	fault    string
	listings int
	reverts  int
	list     []listed
}

// stream keeps a window current: the list of conversations, and the one that it shows and attends.
func (s *server) stream(w http.ResponseWriter, r *http.Request) error {
	ctx, win := r.Context(), &window{id: r.FormValue("conversation"), cursor: number(r, "after")}
	if !events.ValidID(win.id) {
		return errors.New("that is not the id of a conversation")
	}
	room, leave, err := s.hub.enter(ctx, win.id)
	if err != nil {
		return err
	}
	defer leave()
	win.room = room
	// Attendance ends with a connection, so each window has its own.
	attendant := client.New(s.Home, client.Launch)
	defer attendant.Close()
	attendant.Turn(control.Listing{ID: win.id}, control.Terminal{}).Attend()

	w.Header().Set("Content-Type", "text/event-stream")
	tick := time.NewTicker(listPeriod)
	defer tick.Stop()
	for due := true; ; time.Sleep(framePeriod) {
		var list []listed
		if s.hub.relisted(win) || due {
			if s.deleted(ctx, win.id) {
				s.hub.forget(win.id)
				fmt.Fprint(w, "data: {\"gone\":true}\n\n")
				return nil
			}
			if s.hub.dropped(win) {
				fmt.Fprint(w, "data: {\"rewound\":true}\n\n")
				return nil
			}
			list = s.relist(ctx, attendant, win)
		}
		data, news := s.hub.next(win, list)
		if data != nil {
			if _, err := fmt.Fprintf(w, "id: %d\ndata: %s\n\n", win.cursor, data); err != nil || http.NewResponseController(w).Flush() != nil {
				return nil
			}
		}
		select {
		case <-news:
			due = false
		case <-tick.C:
			due = true
		case <-ctx.Done():
			return nil
		}
	}
}

// deleted tells a conversation that is no more from one that is yet to begin.
func (s *server) deleted(ctx context.Context, id string) bool {
	if s.hub.head(id) == 0 {
		return false
	}
	found, err := s.client.List(ctx, control.Query{ID: id, Limit: 1})
	return err == nil && len(found) == 0
}

// relist returns the conversations if they are not as the window has them.
func (s *server) relist(ctx context.Context, c *client.Client, win *window) []listed {
	listings, err := c.List(ctx, control.Query{Limit: maxListed})
	if err != nil { // the hub reports a host that cannot be reached
		return nil
	}
	list := make([]listed, len(listings))
	for i, listing := range listings {
		list[i] = listed{listing, s.marks.unread(listing)}
		if listing.ID == win.id && listing.State == control.Running {
			s.watchOver(ctx, listing)
		}
	}
	if win.list != nil && slices.Equal(list, win.list) {
		return nil
	}
	win.list = list
	return list
}

// dropped reports whether a window shows events that its conversation no longer has.
func (h *hub) dropped(win *window) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.rooms[win.id] != win.room
}

func (h *hub) relisted(win *window) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	was := win.listings
	win.listings = h.listings
	return was != h.listings
}

// next returns a window's next frame, or nil if there is nothing to say, and the signal for the one after.
func (h *hub) next(win *window, list []listed) (data []byte, news <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := frame{Conversations: list, Drafts: []growth{}, Fault: h.fault, Reverted: !win.begun || win.reverts != win.room.reverts}
	win.reverts = win.room.reverts
	if view := win.room.view; !win.begun || view.state.Head != win.cursor {
		f.page, win.cursor, win.begun = view.since(win.cursor), view.state.Head, true
	}
	drafts, sent := h.drafts[win.id], map[*draft][2]int{}
	for _, task := range slices.Sorted(maps.Keys(drafts)) {
		d := drafts[task]
		had, known := win.drafts[d]
		f.Drafts = append(f.Drafts, growth{task, d.from, string(d.text[had[0]:]), string(d.thought[had[1]:]), !known})
		sent[d] = [2]int{len(d.text), len(d.thought)}
	}
	if f.Board != nil || f.Reverted || list != nil || win.fault != h.fault || !maps.Equal(sent, win.drafts) {
		data, _ = json.Marshal(f) // it holds only what was read from JSON
	}
	win.drafts, win.fault = sent, h.fault
	return data, h.news
}
