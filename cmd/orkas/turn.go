package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/home"
)

// turnFlags are the flags that run and resume share.
type turnFlags struct {
	model  *string
	detach *bool
	asJSON *bool
}

func addTurnFlags(cmd *cobra.Command) turnFlags {
	return turnFlags{
		model:  cmd.Flags().String("model", "", "use this `provider/model`"),
		detach: cmd.Flags().Bool("detach", false, "print the conversation's id and leave the turn running"),
		asJSON: jsonFlag(cmd),
	}
}

// terminal is what a turn in workspace takes from this process.
func (f turnFlags) terminal(dir home.Home, workspace string) control.Terminal {
	return control.Terminal{Workspace: workspace, Model: *f.model, Environ: os.Environ(), Keys: storedKeys(dir)}
}

// attend begins a turn and sees it to its end, which Ctrl-C brings about.
func (f turnFlags) attend(ctx context.Context, begin func() (*client.Turn, error)) error {
	// Listening starts first, so that no Ctrl-C can leave a turn running unseen.
	interrupted, release := untilInterrupted(ctx)
	defer release()
	turn, err := begin()
	if err != nil {
		return err
	}
	for _, warning := range turn.Warnings {
		note("orkas: warning: " + warning)
	}
	if *f.detach && interrupted.Err() == nil {
		if *f.asJSON {
			return printJSON(map[string]string{"conversation": turn.Conversation})
		}
		return printLine(os.Stdout, []byte(turn.Conversation))
	}

	waiting, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	defer context.AfterFunc(interrupted, func() {
		if _, err := turn.Stop(waiting); err != nil {
			abort(err)
		}
	})()
	outcome, err := f.wait(waiting, turn)
	if errors.Is(err, context.Canceled) {
		err = context.Cause(waiting)
	}
	if err != nil {
		return err
	}
	return f.report(outcome)
}

func (f turnFlags) wait(ctx context.Context, turn *client.Turn) (client.Outcome, error) {
	if *f.asJSON {
		return turn.Wait(ctx, client.Watcher{Event: func(_ *events.Event, raw []byte) error { return printLine(os.Stdout, raw) }})
	}
	progress := display.NewProgress(os.Stderr)
	defer progress.Close()
	show := func(e *events.Event, _ []byte) error {
		progress.Show(e)
		return nil
	}
	return turn.Wait(ctx, client.Watcher{Event: show, Live: show})
}

func (f turnFlags) report(outcome client.Outcome) error {
	switch {
	case outcome.Status == events.Stopped:
		return exitError{exitStopped, errors.New("the turn was stopped: " + outcome.Reason)}
	case outcome.Status != events.Done:
		return errors.New(outcome.Reason)
	case *f.asJSON:
		return nil
	case display.IsTerminal(os.Stdout):
		outcome.Answer = display.Safe(outcome.Answer)
	}
	return printLine(os.Stdout, []byte(strings.TrimSuffix(outcome.Answer, "\n")))
}
