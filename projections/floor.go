package projections

import "orkas/events"

// Floor is who the user is talking to, and how the latest turn stands.
type Floor struct {
	// Holder receives the user's next message.
	Holder    string
	Workspace string
	Model     string

	Turn int
	// TurnSeq is the event that started the turn, and RunSeq the one that last set it running.
	TurnSeq, RunSeq uint64
	// LastInput is the user's newest message, and Seen the newest that a reply has taken into account.
	LastInput, Seen uint64
	Unfinished      bool

	// Interruption is why the turn was put aside, when that was journaled; a crash leaves no note.
	Interruption string
	Parked       bool
	// Crashes counts the times that the turn was resumed without such a note.
	Crashes int
}

// Apply folds in the next event.
func (f *Floor) Apply(e *events.Event) {
	switch e.Kind {
	case events.TurnStarted:
		*f = Floor{
			Holder: events.Commander, Workspace: e.Data.Workspace, Model: e.Data.Model,
			Turn: e.Turn, TurnSeq: e.Seq, RunSeq: e.Seq, Unfinished: true,
		}
	case events.Message, events.ModelReply:
		switch e.From {
		case events.User:
			f.LastInput = e.Seq
		case f.Holder:
			f.Seen = max(f.Seen, e.Data.Seen)
		}
	case events.TurnInterrupted:
		f.Interruption, f.Parked = e.Data.Text, e.Data.Status == events.Parked
	case events.TurnResumed:
		if f.Parked {
			f.Crashes = 0
		} else if f.Interruption == "" {
			f.Crashes++
		}
		f.RunSeq, f.Model, f.Interruption, f.Parked = e.Seq, e.Data.Model, "", false
	case events.TurnEnded:
		f.Unfinished, f.Interruption, f.Parked = false, "", false
	}
}

// RunningSince reports whether the turn was set running after event seq and still is.
func (f *Floor) RunningSince(seq uint64) bool {
	return f.Unfinished && f.Interruption == "" && f.RunSeq > seq
}
