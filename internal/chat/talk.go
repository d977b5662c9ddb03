package chat

import (
	"cmp"
	"context"
	"errors"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/projections"
)

// pastEntries is how much of a conversation is shown when it is opened.
const pastEntries = 200

// talk is the open conversation. It has a client of its own, so that leaving it ends our attendance.
type talk struct {
	id     string
	ctx    context.Context
	client *client.Client
	close  func()

	// ready is set once state has the past.
	ready bool
	state projections.State
	board board
	// automatic is the latest request for approval that the floor answers itself.
	automatic uint64
	// printed is the latest question that has been shown.
	printed uint64
	// dormant is set while the turn has no actors, and we will not give it any unasked.
	dormant bool
}

func (t *talk) running() bool { return t.state.Floor.RunningSince(0) && !t.dormant }

func (m *model) open(listing control.Listing) {
	ctx, cancel := context.WithCancel(m.ctx)
	c := client.New(m.Home, client.Launch)
	turn := c.Turn(listing, m.Terminal)
	turn.Attend()
	m.talk = &talk{id: turn.Conversation, ctx: ctx, client: c, close: func() { cancel(); c.Close() }, board: board{}, ready: listing.ID == ""}
	m.prompt = prompt{}
	m.screen.paragraph(paint(bold, "Orkas") + " " + paint(dim, safeLine(cmp.Or(listing.Title, "new conversation")+" · "+m.Terminal.Workspace+" · /help")))
	f := &feed{m: m, talk: m.talk, terminal: m.Terminal, watched: listing.ID == ""}
	go func() {
		err := c.Follow(ctx, turn.Conversation, func(string) uint64 { return 0 }, client.Watcher{Event: f.event, Live: f.live, CaughtUp: f.caughtUp, Rewound: f.rewound})
		f.post(func() { m.failure, m.gone = err, true })
	}()
}

// feed follows the conversation in a goroutine of its own, and touches the model only through post.
type feed struct {
	m        *model
	talk     *talk
	terminal control.Terminal

	// The past is folded here and handed over in one piece. current is set from then on.
	current bool
	state   projections.State
	past    []*events.Event
	omitted bool
	said    []string

	floor projections.Floor
	// watched is set once the turn has been seen running. Only then is it carried on after a crash.
	watched bool
}

func (f *feed) post(c change) {
	f.m.post(func() {
		if f.m.talk == f.talk {
			c()
		}
	})
}

func (f *feed) event(e *events.Event, _ []byte) error {
	if e.Kind == events.Message || e.Kind == events.ModelReply || e.Kind == events.Question || e.Kind == events.ApprovalRequest {
		if err := e.Unseal(f.talk.client.Blobs(f.talk.ctx)); err != nil {
			return err
		}
	}
	if f.floor.Apply(e); f.current {
		f.watched = f.watched || f.floor.RunSeq == e.Seq
		f.post(func() { f.m.hear(e) })
		return nil
	}
	if f.state.Apply(e); recallable(e) {
		f.said = append(f.said, e.Data.Text)
	}
	if _, ok := entryOf(e); ok {
		if f.past = append(f.past, e); len(f.past) > pastEntries {
			f.past, f.omitted = f.past[1:], true
		}
	}
	return nil
}

func (f *feed) live(e *events.Event, _ []byte) error {
	if e.Kind == events.Fault {
		f.watched = false
		f.post(func() { f.m.screen.complain(errors.New(e.Data.Text)) })
	} else {
		f.post(func() { f.talk.board.write(e) })
	}
	return nil
}

// rewound opens the conversation anew, since its state has events that are no longer its own.
func (f *feed) rewound(id string) {
	f.post(func() {
		f.m.screen.note(display.Rewound)
		f.talk.close()
		f.m.open(control.Listing{ID: id, Title: f.talk.state.Title})
	})
}

func (f *feed) caughtUp() error {
	var listing control.Listing
	if f.floor.Unfinished {
		var err error
		if listing, err = f.talk.client.Find(f.talk.ctx, control.Query{ID: f.talk.id}); err != nil {
			return err
		}
	}
	if !listing.Dormant {
		f.watched = f.floor.Unfinished
	} else if f.watched = f.watched && !listing.Mirror; f.watched && !f.floor.Parked {
		if err := f.talk.client.Turn(listing, f.terminal).Rejoin(f.talk.ctx); err != nil {
			f.watched = false
			f.post(func() { f.m.screen.complain(err) })
		}
	}
	first, dormant := !f.current, listing.Dormant && !f.watched
	f.current = true
	f.post(func() {
		if f.talk.dormant = dormant; first {
			f.showPast()
		}
	})
	return nil
}

func (f *feed) showPast() {
	m, t := f.m, f.talk
	t.state, t.ready = f.state, true
	if f.omitted {
		m.screen.note("`orkas replay " + t.id + "` shows what came before.")
	}
	for _, e := range f.past {
		if t.state.Asks.Find(e.Seq) == nil {
			m.screen.show(e)
		}
	}
	m.history.add(f.said...)
	f.past, f.said = nil, nil
}

// hear takes an event that has just been committed, whichever window or agent it came from.
func (m *model) hear(e *events.Event) {
	t := m.talk
	t.state.Apply(e)
	t.board.apply(e)
	switch {
	case e.Kind == events.ApprovalRequest && e.Data.Automatic:
		t.automatic = e.Seq
	case e.Kind == events.ApprovalRequest, e.Kind == events.Question:
		return // followAsks shows it
	case e.Seq == t.state.Floor.RunSeq:
		t.dormant = false
	case e.Kind == events.TurnEnded:
		m.loadTeam() // the turn may have saved an agent
	case recallable(e):
		m.history.add(e.Data.Text)
	}
	m.screen.show(e)
}

// act has a job done on the conversation's latest turn, as it stands once the jobs before it are done.
func (m *model) act(do func(context.Context, *client.Turn) error, failed change) {
	t, terminal, begun := m.talk, m.Terminal, m.talk.state.Floor.Turn > 0
	m.do(func() (change, error) {
		listing := control.Listing{ID: t.id}
		found, err := t.client.List(t.ctx, control.Query{ID: t.id})
		if len(found) > 0 {
			listing = found[0]
		} else if err == nil && begun {
			err = errors.New("this conversation has been deleted: /new starts another")
		}
		turn := t.client.Turn(listing, terminal)
		if err == nil {
			err = do(t.ctx, turn)
		}
		if err != nil {
			return failed, err
		}
		return func() { m.screen.warn(turn.Warnings) }, nil
	})
}
