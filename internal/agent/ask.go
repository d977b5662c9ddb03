package agent

import (
	"context"
	"errors"
	"fmt"

	"orkas/events"
	"orkas/internal/engine"
	"orkas/internal/markup"
	"orkas/internal/seat"
	"orkas/providers"
)

const truncationWarning = "%s counted only %d tokens, far fewer than it was sent, so its server may be dropping part of the conversation: " +
	"raise the server's context size (for Ollama, OLLAMA_CONTEXT_LENGTH), or set context_window in config.toml"

// ask has the model take the step named id.
func (a *Agent) ask(s *seat.Seat, id string) {
	if a.model == nil {
		var err error
		if a.model, err = a.brief.Model(); err != nil {
			fail(s, id, events.Data{}, err)
			return
		}
	}
	question, model := a.loop.Question(), a.model
	a.cancel = s.Go(func(ctx context.Context) func() {
		live := NewLive(s)
		output, err := question.Ask(ctx, model, a.brief.MaxSteps, providers.Listener{
			Delta:  live.Add,
			Halted: func() bool { return a.spent.Load() > s.Since },
			Notice: func(what string) { s.Post(ctx, func() { notify(s, what) }) },
		})
		live.Close()
		if err != nil {
			return func() { fail(s, id, events.Data{Seen: question.Seen, Usage: output.Usage}, err) }
		}
		return func() { a.report(s, id, output) }
	})
}

func notify(s *seat.Seat, text string) {
	s.Offer(events.Event{ID: events.NewID(), Kind: events.Notice, Data: events.Data{Text: text}})
}

// report proposes a reply along with the start of its first calls, which saves a sync.
func (a *Agent) report(s *seat.Seat, id string, output engine.Output) {
	if output.Truncated && !a.warned {
		a.warned = true
		notify(s, fmt.Sprintf(truncationWarning, output.Model, output.Context))
	}
	a.loop.Adopt(output.Calls)
	draft := events.Event{ID: id, Kind: events.ModelReply, Data: output.Data}
	if output.IsSummary {
		draft.Kind = events.Summary
	} else if len(output.Calls) == 0 {
		draft.Kind = events.Message // the floor knows whom it is for
	}
	if !output.IsSummary {
		draft.Data.Text, draft.Data.HandBack = markup.HandBack(output.Text)
	}
	drafts := []events.Event{draft}
	for _, call := range a.loop.First(output.Calls, a.manner) {
		drafts = append(drafts, a.start(s, call))
	}
	s.Propose(drafts...)
}

func fail(s *seat.Seat, id string, data events.Data, err error) {
	data.Text = err.Error()
	if errors.Is(err, providers.ErrHalted) {
		data = events.Data{Status: events.Spent, Text: "the budget is spent", Usage: data.Usage}
	} else if fault, ok := errors.AsType[*providers.Error](err); ok && fault.OfRequest() && fault.Class != providers.Excess {
		data.Status = events.Rejected
		if s.Task == 0 && data.Seen != 0 {
			data.Text += "; later turns will leave your message out"
		}
	} else if ok && (fault.Class == providers.Network || fault.Class == providers.Overload || fault.Class == providers.RateLimit) {
		data.Status = events.Transient
	}
	s.Propose(events.Event{ID: id, Kind: events.Failure, Data: data})
}
