package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/forms"
	"orkas/projections"
)

// prompter answers what a turn asks, one thing at a time: by the person at the terminal, or by --approve.
type prompter struct {
	ctx     context.Context
	abort   func(error)
	turn    *client.Turn
	person  bool
	approve control.Approve
	// progress is nil with --json.
	progress *display.Progress

	// asking is the ask that is being answered, and dismiss ends that.
	asking  uint64
	dismiss func()
}

// update implements client.Asker.
func (p *prompter) update(open []projections.Ask) (answering bool) {
	if p.asking != 0 && !slices.ContainsFunc(open, func(ask projections.Ask) bool { return ask.Seq == p.asking }) {
		p.dismiss() // it was answered, here or in another window
		p.asking = 0
	}
	at := slices.IndexFunc(open, func(ask projections.Ask) bool { return p.person || p.blanket(ask) != "" })
	if p.asking != 0 || at < 0 {
		return p.asking != 0
	}
	ask, done := open[at], make(chan struct{})
	ctx, cancel := context.WithCancel(p.ctx)
	p.asking, p.dismiss = ask.Seq, func() {
		cancel()
		<-done
	}
	release := func() {}
	if p.progress != nil && p.blanket(ask) == "" {
		release = p.progress.Hold()
	}
	go func() {
		defer close(done)
		defer release()
		if err := p.answer(ctx, ask); err != nil && ctx.Err() == nil {
			p.abort(err)
		}
	}()
	return true
}

// blanket is the answer that --approve gives to a request from before this command.
func (p *prompter) blanket(ask projections.Ask) events.Status {
	if ask.Kind != events.ApprovalRequest {
		return ""
	}
	return map[control.Approve]events.Status{control.ApproveAll: events.AllowedOnce, control.ApproveDeny: events.Denied}[p.approve]
}

func (p *prompter) answer(ctx context.Context, ask projections.Ask) (err error) {
	text, status := "", p.blanket(ask)
	if status == "" {
		discardTypedAhead()
		note("\n" + display.Ask(ask))
		if ask.Kind == events.ApprovalRequest {
			status, err = askApproval(ctx, ask.Concerns)
		} else {
			text, err = askQuestion(ctx, ask.Fields)
		}
	}
	if errors.Is(err, errNoInput) {
		return exitError{exitWaiting, errors.New("waiting for your answer: " + howToAnswer(p.turn.Conversation, ask))}
	} else if err != nil {
		return err
	}
	return p.turn.Answer(ctx, ask, text, status)
}

func askApproval(ctx context.Context, concerns []events.Concern) (events.Status, error) {
	question, answers := "Allow it? [o]nce, for this [r]un, or [d]eny: ", map[string]events.Status{
		"o": events.AllowedOnce, "once": events.AllowedOnce, "y": events.AllowedOnce, "yes": events.AllowedOnce,
		"r": events.AllowedForRun, "run": events.AllowedForRun, "d": events.Denied, "deny": events.Denied, "n": events.Denied, "no": events.Denied,
	}
	if events.Lasting(concerns) {
		question, answers["a"], answers["always"] = "Allow it? [o]nce, for this [r]un, [a]lways, or [d]eny: ", events.AllowedAlways, events.AllowedAlways
	}
	if events.WholeRun(concerns) {
		question = "Allow it? For this [r]un, [a]lways, or [d]eny: "
		delete(answers, "o")
		delete(answers, "once")
	}
	for {
		line, err := readLine(ctx, question)
		if status := answers[strings.ToLower(line)]; status != "" || err != nil {
			return status, err
		}
	}
}

// askQuestion returns the user's words or, for a form, its values as JSON.
func askQuestion(ctx context.Context, fields []events.Field) (answer string, err error) {
	for len(fields) == 0 && answer == "" && err == nil {
		answer, err = readLine(ctx, "> ")
	}
	if len(fields) == 0 {
		return answer, err
	}
	typed := map[string]string{}
	for i := 0; i < len(fields); {
		line, err := readLine(ctx, fields[i].Name+": ")
		if err != nil {
			return "", err
		} else if _, err := forms.Value(fields[i], line); err != nil {
			note(err.Error())
			continue
		}
		typed[fields[i].Name] = line
		i++
	}
	raw, err := json.Marshal(typed)
	return string(raw), err
}
