package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"orkas/events"
)

// number reads a parameter, which is 0 if it is missing.
func number(r *http.Request, name string) uint64 {
	n, _ := strconv.ParseUint(r.URL.Query().Get(name), 10, 31)
	return n
}

// past returns a page of the chat, and the board: as they are, or as they were at some event or for some agent.
func (s *server) past(r *http.Request) (json.RawMessage, error) {
	room, leave, err := s.hub.enter(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	defer leave()
	until, as, before := int(number(r, "until")), r.FormValue("as"), number(r, "before")
	s.hub.mu.Lock()
	history := room.events
	if until == 0 && as == "" {
		defer s.hub.mu.Unlock()
		return json.Marshal(room.view.before(before))
	}
	s.hub.mu.Unlock()
	v := newView(as)
	for _, e := range history[:min(cmp.Or(until, len(history)), len(history))] {
		v.apply(e)
	}
	return json.Marshal(v.before(before))
}

// event returns one event with all of its data.
func (s *server) event(r *http.Request) (e events.Event, _ error) {
	history, err := s.hub.history(r.Context(), r.PathValue("id"))
	seq, _ := strconv.Atoi(r.PathValue("seq"))
	if err != nil {
		return e, err
	} else if seq < 1 || seq > len(history) {
		return e, fmt.Errorf("there is no such event: the conversation has %d", len(history))
	}
	e = *history[seq-1]
	err = e.Unseal(s.client.Blobs(r.Context()))
	return e, err
}
