package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/projections"
)

// turnFlags are the flags of every command that sets a turn running.
type turnFlags struct {
	cmd            *cobra.Command
	model, approve *string
	budget         *events.Budget
	detach, asJSON *bool
	attachments    []string
}

func addTurnFlags(cmd *cobra.Command, approve control.Approve) *turnFlags {
	f := &turnFlags{
		cmd: cmd, budget: &events.Budget{},
		model:   cmd.Flags().String("model", "", "use this `provider/model`"),
		approve: cmd.Flags().String("approve", string(approve), "answer requests for approval with `ask|deny|all`; on a terminal they are asked, and elsewhere denied"),
		detach:  cmd.Flags().Bool("detach", false, "print the conversation's id and leave the turn running"),
		asJSON:  jsonFlag(cmd),
	}
	cmd.Flags().Float64Var(&f.budget.USD, "budget", 0, "start no model call once the turn has cost this many `USD`")
	cmd.Flags().IntVar(&f.budget.Tokens, "budget-tokens", 0, "start no model call once the turn has used `N` tokens, in and out")
	return f
}

// terminal is what a turn takes from this process.
func (f *turnFlags) terminal(c *client.Client) (terminal control.Terminal, err error) {
	terminal = control.Terminal{Model: *f.model, Environ: os.Environ(), Attachments: f.attachments, Approve: control.Approve(strings.ToLower(*f.approve))}
	switch flags := f.cmd.Flags(); {
	case terminal.Approve != "" && terminal.Approve != control.ApproveAsk && terminal.Approve != control.ApproveDeny && terminal.Approve != control.ApproveAll:
		return terminal, usageError("--approve takes ask, deny or all")
	case flags.Changed("budget") && (!(f.budget.USD > 0) || math.IsInf(f.budget.USD, 0)), flags.Changed("budget-tokens") && f.budget.Tokens < 1:
		return terminal, usageError("a budget must be more than 0")
	case *f.budget != events.Budget{}:
		terminal.Budget = f.budget
	}
	terminal.Keys = storedKeys(c.Home())
	terminal.Workspace, err = workspace()
	return terminal, err
}

// attend begins a turn and sees it to its end, which Ctrl-C brings about.
func (f *turnFlags) attend(ctx context.Context, c *client.Client, listing control.Listing, begin func(*client.Turn) error) error {
	terminal, err := f.terminal(c)
	if err != nil {
		return err
	}
	// Listening starts first, so that no Ctrl-C can leave a turn running unseen.
	interrupted, release := untilInterrupted(ctx)
	defer release()
	turn := c.Turn(listing, terminal)
	person := !*f.detach && canAsk() && (terminal.Approve == control.ApproveAsk || display.IsTerminal(os.Stdout))
	if person {
		turn.Attend()
	}
	if err := begin(turn); err != nil {
		return err
	}
	for _, warning := range turn.Warnings {
		note("orkas: warning: " + warning)
	}
	if *f.detach && interrupted.Err() == nil {
		return printID(turn.Conversation, *f.asJSON)
	}

	waiting, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	defer context.AfterFunc(interrupted, func() {
		if _, err := turn.Stop(waiting); err != nil {
			abort(err)
		}
	})()
	outcome, err := f.wait(waiting, turn, &prompter{ctx: waiting, abort: abort, turn: turn, person: person, approve: terminal.Approve})
	if errors.Is(err, context.Canceled) {
		err = context.Cause(waiting)
	}
	if err != nil {
		return err
	}
	return f.report(turn.Conversation, outcome)
}

func printID(conversation string, asJSON bool) error {
	if asJSON {
		return printJSON(map[string]string{"conversation": conversation})
	}
	return printLine(os.Stdout, []byte(conversation))
}

func (f *turnFlags) wait(ctx context.Context, turn *client.Turn, p *prompter) (client.Outcome, error) {
	if *f.asJSON {
		return turn.Wait(ctx, client.Watcher{Event: func(_ *events.Event, raw []byte) error { return printLine(os.Stdout, raw) }}, p.update)
	}
	p.progress = display.NewProgress(os.Stderr)
	defer p.progress.Close()
	show := func(e *events.Event, _ []byte) error {
		p.progress.Show(e)
		return nil
	}
	return turn.Wait(ctx, client.Watcher{Event: show, Live: show}, p.update)
}

func (f *turnFlags) report(conversation string, outcome client.Outcome) error {
	switch {
	case outcome.Status == events.Stopped:
		return exitError{exitStopped, errors.New("the turn was stopped: " + outcome.Reason)}
	case outcome.Status == events.Blocked:
		if !*f.asJSON {
			for _, ask := range outcome.Asks {
				fmt.Println(display.Ask(ask))
			}
		}
		return exitError{exitWaiting, errors.New("waiting for your answer: " + howToAnswer(conversation, outcome.Asks[0]))}
	case outcome.Status != events.Done:
		return errors.New(outcome.Reason)
	case *f.asJSON:
		return nil
	case display.IsTerminal(os.Stdout):
		outcome.Answer = display.Safe(outcome.Answer)
	}
	return printLine(os.Stdout, []byte(strings.TrimSuffix(outcome.Answer, "\n")))
}

func howToAnswer(conversation string, ask projections.Ask) string {
	if ask.Kind == events.ApprovalRequest {
		return fmt.Sprintf("`orkas approve %s` or `orkas deny %[1]s`", conversation)
	} else if len(ask.Fields) > 1 {
		return fmt.Sprintf("`orkas run --conversation %s 'NAME=VALUE, ...'`", conversation)
	}
	return fmt.Sprintf("`orkas run --conversation %s ANSWER`", conversation)
}
