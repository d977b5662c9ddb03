package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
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

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Run one turn and print the answer",
		Long: `Run one turn in the current folder and print the answer. Progress goes to standard error.
A PROMPT of - is read from standard input. Sent to a busy conversation, it joins that turn.
Ctrl-C stops the turn.`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addTurnFlags(cmd)
	latest := cmd.Flags().BoolP("continue", "c", false, "continue this folder's latest conversation")
	named := cmd.Flags().String("conversation", "", "continue the conversation with this `ID`")
	cmd.MarkFlagsMutuallyExclusive("continue", "conversation")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		prompt, err := readPrompt(args)
		if err != nil {
			return err
		}
		dir, err := workspace()
		if err != nil {
			return err
		}
		var listing control.Listing
		if *latest {
			listing, err = find(ctx, c, nil)
		} else if cmd.Flags().Changed("conversation") {
			listing, err = find(ctx, c, []string{*named})
		}
		if err != nil {
			return err
		}
		return flags.attend(ctx, func() (*client.Turn, error) {
			return c.Send(ctx, listing.ID, prompt, control.Terminal{Workspace: dir, Model: *flags.model, Environ: os.Environ()})
		})
	})
	return cmd
}

func readPrompt(args []string) (string, error) {
	prompt := strings.Join(args, " ")
	if prompt == "-" {
		text, err := io.ReadAll(io.LimitReader(os.Stdin, client.MaxMessageBytes+1))
		if err != nil {
			return "", fmt.Errorf("read the prompt: %w", err)
		}
		prompt = string(text)
	}
	if strings.TrimSpace(prompt) == "" {
		return "", usageError(`the prompt is missing: say what to do, as in orkas run "Fix the failing test"`)
	}
	return prompt, nil
}

func resumeCommand() *cobra.Command {
	cmd := conversationCommand("resume [ID]", "Carry on an interrupted turn and print its answer")
	flags := addTurnFlags(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		listing, err := find(ctx, c, args)
		if err != nil {
			return err
		}
		if listing.State == control.Idle {
			note("Nothing to resume: the turn had already ended.")
		}
		return flags.attend(ctx, func() (*client.Turn, error) {
			turn := c.Latest(listing, control.Terminal{Model: *flags.model, Environ: os.Environ()})
			return turn, turn.Resume(ctx)
		})
	})
	return cmd
}

func stopCommand() *cobra.Command {
	cmd := conversationCommand("stop [ID]", "Stop a conversation's turn, with every agent and command in it")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		listing, err := find(ctx, c, args)
		if err != nil {
			return err
		}
		stopped, err := c.Latest(listing, control.Terminal{}).Stop(ctx)
		if err != nil {
			return err
		}
		if stopped {
			note("Stopped " + listing.ID + ".")
		} else {
			note("Nothing is running in " + listing.ID + ".")
		}
		return nil
	})
	return cmd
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
		return exitError{exitStopped, errors.New("the turn was stopped")}
	case outcome.Status != events.Done:
		return errors.New(outcome.Reason)
	case *f.asJSON:
		return nil
	case display.IsTerminal(os.Stdout):
		outcome.Answer = display.Safe(outcome.Answer)
	}
	return printLine(os.Stdout, []byte(strings.TrimSuffix(outcome.Answer, "\n")))
}
