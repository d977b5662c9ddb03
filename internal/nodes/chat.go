package nodes

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"orkas/events"
	"orkas/internal/seat"
	"orkas/internal/secrets"
)

// Chat is the group chat as a node's actors reach it. What they say passes the redactor, since the desktop's does not know this machine's keys.
func (j *Job) Chat(redactor secrets.Redactor) seat.Chat {
	return seat.Chat{Conn: &voice{job: j, redactor: redactor}, Feed: &j.feed, Conversation: j.Conversation}
}

type voice struct {
	job      *Job
	redactor secrets.Redactor
	// said has the hash of each proposal so far.
	said sync.Map
}

// Publish passes on what a seat says. While something large is on its way it drops what would only queue behind it: live text and repeats.
func (v *voice) Publish(subject string, data []byte) error {
	cursor := v.job.cursor
	if err := v.job.server.life.Err(); err != nil {
		return err // a command that ends with the node has no result to report
	} else if subject == events.LiveSubject(v.job.Conversation) {
		e, err := events.Decode(data)
		if err == nil && !cursor.busy() {
			cursor.send(line(speech{Live: e.Kind, Text: v.redactor.Text(e.Data.Text)}))
		}
		return err
	}
	if _, repeat := v.said.LoadOrStore(sha256.Sum256(data), true); repeat && cursor.busy() {
		return nil
	}
	said := speech{From: events.SenderOf(subject)}
	if err := json.Unmarshal(data, &said); err != nil {
		return err
	}
	for i := range said.Drafts {
		said.Drafts[i].Data = v.redactor.Data(said.Drafts[i].Data)
	}
	cursor.send(line(said))
	return nil
}

// feed is a seat.Feed of the slice that the desktop has sent.
type feed struct {
	mu        sync.Mutex
	past      []*events.Event
	listeners []*listener
}

type listener struct {
	wants   func(*events.Event) bool
	deliver func(*events.Event)
}

func (f *feed) length() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.past)
}

func (f *feed) add(e *events.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.past = append(f.past, e)
	for _, l := range f.listeners {
		if l.wants(e) {
			l.deliver(e)
		}
	}
}

func (f *feed) Listen(wants func(*events.Event) bool, deliver func(*events.Event)) (past []*events.Event, stop func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := &listener{wants, deliver}
	f.listeners = append(f.listeners, l)
	return slices.DeleteFunc(slices.Clone(f.past), func(e *events.Event) bool { return !wants(e) }), func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.listeners = slices.DeleteFunc(f.listeners, func(other *listener) bool { return other == l })
	}
}

func (f *feed) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners = nil
}
