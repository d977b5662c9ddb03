package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
)

func resumeCommand() *cobra.Command {
	cmd := conversationCommand("resume [ID]", "Carry on an interrupted turn and print its answer")
	flags := addTurnFlags(cmd, "")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		listing, err := find(ctx, c, args)
		if err != nil {
			return err
		}
		if listing.State == control.Idle {
			note("Nothing to resume in " + listing.ID + ": the turn had already ended.")
			mentionOthers(ctx, c, args, control.Interrupted)
		}
		return flags.attend(ctx, c, listing, func(turn *client.Turn) error { return turn.Resume(ctx) })
	})
	return cmd
}

func stopCommand() *cobra.Command {
	cmd := conversationCommand("stop [ID]", "Stop a conversation's turn, with every agent and command in it")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		listing, err := find(ctx, c, args)
		result := struct {
			Conversation string `json:"conversation"`
			Stopped      bool   `json:"stopped"`
		}{Conversation: listing.ID}
		if err == nil && listing.State != control.Idle {
			result.Stopped, err = c.Turn(listing, control.Terminal{}).Stop(ctx)
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(result)
		case result.Stopped:
			note("Stopped " + listing.ID + ".")
		default:
			note("Nothing is running in " + listing.ID + ".")
		}
		mentionOthers(ctx, c, args, control.Running)
		return nil
	})
	return cmd
}

// mentionOthers names the workspace's conversations in a state, for a user who
// gave no id and may not have meant the latest.
func mentionOthers(ctx context.Context, c *client.Client, args []string, state control.State) {
	query, err := queryFor(args)
	if err != nil || query.ID != "" {
		return
	}
	query.Limit = tableRows
	listings, _ := c.List(ctx, query) // it is only a hint
	for _, other := range listings {
		if other.State == state {
			note(fmt.Sprintf("%s is %s in this folder (%s): give its id to act on it.", other.ID, state, other.Title))
		}
	}
}
