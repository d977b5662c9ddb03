package host

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"orkas/events"
	"orkas/internal/tools"
	"orkas/internal/undo"
)

// maxListedChanges are named in a turn's event. `orkas diff` has them all.
const maxListedChanges = 100

func (r *room) recorder() *undo.Recorder {
	policy := r.sitting.policy
	return r.host.undo.Turn(undo.Key{Conversation: r.chat.Conversation, Turn: r.turn.Turn}, policy.Workspace, undo.Options{
		Skip:    func(relative string) bool { return policy.Private(filepath.Join(policy.Workspace, relative)) },
		Granted: policy.Writable,
	})
}

// settle ends what the turn's commands left running, and tells the floor what the turn changed, which lets it end.
func (r *room) settle() {
	r.settling = true
	shell, recorder, consent := r.shell, r.recorder(), r.approvals.Consent(r.seat, events.Call{Tool: "bash"})
	r.seat.Go(func(ctx context.Context) func() {
		r.sitting.quiet()
		note := tools.Review(ctx, shell, shell.Close(), consent)
		changes, err := recorder.Seal(ctx)
		data := describeChanges(changes, note, err)
		return func() { r.seat.Propose(events.Event{ID: events.NewID(), Kind: events.Changes, Data: data}) }
	})
}

func describeChanges(changes undo.Changes, note string, err error) (data events.Data) {
	var notes []string
	more := 0
	for _, change := range changes.Files {
		if strings.HasSuffix(change.Path, "/") {
			continue
		} else if len(data.Files) == maxListedChanges {
			more++
			continue
		}
		data.Files = append(data.Files, events.File{Path: change.Path, Change: string(change.Kind), Doubtful: change.Doubtful})
	}
	if more > 0 {
		notes = append(notes, fmt.Sprint("and ", more, " more"))
	}
	if gaps := changes.Uncovered; len(gaps) > 0 {
		notes = append(notes, fmt.Sprintf("undo does not cover %d, such as %s (%s)", len(gaps), gaps[0].Path, gaps[0].Reason))
	}
	if note != "" {
		notes = append(notes, note)
	}
	if err != nil {
		notes = append(notes, "the changes could not be recorded: "+err.Error())
	}
	data.Text = strings.Join(notes, "; ")
	return data
}
