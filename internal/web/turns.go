package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/secrets"
	"orkas/projections"
)

// order is the body of every command to a conversation's turn. Each uses a few of the fields.
type order struct {
	Text        string         `json:"text"`
	Task        int            `json:"task"`
	Ask         uint64         `json:"ask"`
	Status      events.Status  `json:"status"`
	Workspace   string         `json:"workspace"`
	Model       string         `json:"model"`
	Budget      *events.Budget `json:"budget"`
	Attachments []string       `json:"attachments"`
}

type receipt struct {
	Warnings []string `json:"warnings,omitempty"`
}

// terminal is what a turn takes from the page. The keys are missing if there is a warning.
func (s *server) terminal(workspace string) (terminal control.Terminal, warnings []string) {
	keys, err := secrets.Open(s.Home).Load()
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	return control.Terminal{Workspace: workspace, Environ: s.Environ, Keys: keys, Approve: control.ApproveAsk}, warnings
}

func (s *server) act(r *http.Request, o order) (receipt, error) {
	ctx, id := r.Context(), r.PathValue("id")
	found, err := s.client.List(ctx, control.Query{ID: id, Limit: 1})
	if err != nil {
		return receipt{}, err
	} else if len(found) == 0 && r.PathValue("do") != "send" {
		return receipt{}, errors.New("there is no such conversation: it may have been deleted")
	} else if o.Budget != nil && (o.Budget.USD < 0 || o.Budget.Tokens < 0 || *o.Budget == events.Budget{}) {
		return receipt{}, errors.New("a budget must be more than 0")
	}
	listing := append(found, control.Listing{ID: id})[0]
	workspace, err := s.realFolder(cmp.Or(o.Workspace, listing.Workspace, s.Workspace))
	if err != nil { // a conversation whose folder has gone can still be stopped or renamed, and the host refuses the rest
		workspace = cmp.Or(o.Workspace, listing.Workspace)
	}
	terminal, warnings := s.terminal(workspace)
	terminal.Model, terminal.Budget, terminal.Attachments = o.Model, o.Budget, o.Attachments
	turn := s.client.Turn(listing, terminal)
	switch r.PathValue("do") {
	case "send":
		err = turn.Send(ctx, client.Message{Text: o.Text, Task: o.Task})
	case "answer":
		err = turn.Answer(ctx, projections.Ask{Seq: o.Ask, Kind: events.Question}, o.Text, "")
	case "approve":
		err = turn.Approve(ctx, o.Ask, o.Status)
	case "retry":
		err = turn.Retry(ctx, o.Task)
	case "resume":
		err = turn.Resume(ctx)
	case "rename":
		return receipt{}, turn.Rename(ctx, o.Text)
	case "stop":
		if o.Task == 0 {
			_, err = turn.Stop(ctx)
			return receipt{}, err
		}
		_, err = turn.StopTask(ctx, o.Task)
	default:
		err = errors.New("the commands are send, answer, approve, retry, resume, rename and stop")
	}
	if err != nil {
		return receipt{}, err
	}
	s.wait(s.life, turn.Conversation, turn.Number, func() *client.Turn { return turn })
	return receipt{append(warnings, turn.Warnings...)}, nil
}

// watchOver carries on a running turn, whoever began it, should it lose its host before ctx ends.
func (s *server) watchOver(ctx context.Context, listing control.Listing) {
	s.wait(ctx, listing.ID, listing.Turn, func() *client.Turn {
		terminal, _ := s.terminal(listing.Workspace) // without its keys the turn says what it lacks
		return s.client.Turn(listing, terminal)
	})
}

// wait sees a turn to its end in the background, once for each ctx.
func (s *server) wait(ctx context.Context, conversation string, number int, turn func() *client.Turn) {
	key := struct {
		ctx          context.Context
		conversation string
		number       int
	}{ctx, conversation, number}
	if _, already := s.waited.LoadOrStore(key, true); already {
		return
	}
	go func() {
		defer s.waited.Delete(key)
		// The hub shows the events, and how the turn ends.
		_, _ = turn().Wait(ctx, client.Watcher{Event: func(*events.Event, []byte) error { return nil }}, func([]projections.Ask) bool { return true })
	}()
}
