package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
)

// changesCommand makes a command of an action on the changes of the turn that its arguments name.
func changesCommand(cmd *cobra.Command, act func(context.Context, *client.Client, control.TurnRef, control.TurnChanges) error) *cobra.Command {
	turn := cmd.Flags().Uint("turn", 0, "turn `N`, not the last that changed files")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		listing, err := find(ctx, c, args)
		if err != nil {
			return err
		}
		changes, err := client.Call(ctx, c, control.Changes, control.TurnRef{Conversation: listing.ID, Turn: int(*turn)})
		if err != nil {
			return err
		} else if len(changes.Files) == 0 {
			note("No changes to files are recorded in " + listing.ID + ": none were made, or they are too old to be kept. For another conversation, give its id from `orkas list --here`.")
			return nil
		}
		return act(ctx, c, control.TurnRef{Conversation: listing.ID, Turn: changes.Turn}, changes)
	})
	return cmd
}

func diffCommand() *cobra.Command {
	cmd := conversationCommand("diff [ID]", "Show what a turn changed in files, by commands too, as a patch")
	asJSON := jsonFlag(cmd)
	return changesCommand(cmd, func(ctx context.Context, c *client.Client, turn control.TurnRef, changes control.TurnChanges) error {
		if *asJSON {
			return printJSON(changes.Files...)
		}
		patch, err := client.Call(ctx, c, control.Patch, control.PatchRef{TurnRef: turn})
		if err != nil {
			return err
		} else if display.IsTerminal(os.Stdout) {
			patch = []byte(display.Patch(os.Stdout, string(patch)))
		}
		_, err = os.Stdout.Write(patch)
		for _, file := range changes.Files {
			if file.Doubtful {
				note(fmt.Sprintf("%q may have been changed by you or another conversation.", file.Path))
			}
		}
		if noteUncovered(changes); changes.Undone {
			note(fmt.Sprintf("Turn %d has been undone: `orkas undo --redo` makes its changes again.", turn.Turn))
		}
		return err
	})
}

func noteUncovered(changes control.TurnChanges) {
	for _, file := range changes.Files {
		if file.Change == control.Uncovered {
			note(fmt.Sprintf("%q is not covered: %s.", file.Path, file.Reason))
		}
	}
}

func undoCommand() *cobra.Command {
	cmd := conversationCommand("undo [ID]", "Put back the files that a turn changed; run again, it undoes the undo")
	asJSON := jsonFlag(cmd)
	all := cmd.Flags().Bool("all", false, "also put back changes that may have been yours or another conversation's")
	redo := cmd.Flags().Bool("redo", false, "make again the changes that undo put back")
	cmd.MarkFlagsMutuallyExclusive("all", "redo")
	return changesCommand(cmd, func(ctx context.Context, c *client.Client, turn control.TurnRef, changes control.TurnChanges) error {
		request := control.Reversal{TurnRef: turn, Confirmed: *all, Redo: *redo || changes.Undone && !*all}
		revert := func() ([]control.FileChange, error) {
			files, err := client.Call(ctx, c, control.Revert, request)
			if err != nil {
				return nil, err
			}
			return files, printRows(*asJSON, files, "There was nothing to do.", "RESULT\tPATH\tWHY",
				func(f control.FileChange) []string { return []string{f.Change, f.Path, f.Reason} })
		}
		doubtful := func(f control.FileChange) bool { return f.Doubtful }
		note(fmt.Sprintf("%s turn %d of %s.", map[bool]string{false: "Undoing", true: "Redoing"}[request.Redo], turn.Turn, turn.Conversation))
		files, err := revert()
		if noteUncovered(changes); err == nil && slices.ContainsFunc(files, doubtful) {
			if request.Confirmed = confirm(ctx, "The doubtful changes may have been yours or another conversation's. Put them back too?"); request.Confirmed {
				_, err = revert()
			} else {
				note("The doubtful changes were left, since they may have been yours or another conversation's: `orkas undo --all` puts them back too.")
			}
		}
		return err
	})
}
