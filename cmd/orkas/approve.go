package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/forms"
	"orkas/projections"
)

func approveCommand() *cobra.Command {
	cmd := conversationCommand("approve [ID]", "Allow what a turn is waiting for, and follow it on")
	forRun := cmd.Flags().Bool("run", false, "allow the same for the rest of the turn")
	always := cmd.Flags().Bool("always", false, "allow the same from now on, where the request offers that")
	cmd.MarkFlagsMutuallyExclusive("run", "always")
	return answerCommand(cmd, func() events.Status {
		if *always {
			return events.AllowedAlways
		} else if *forRun {
			return events.AllowedForRun
		}
		return events.AllowedOnce
	})
}

func denyCommand() *cobra.Command {
	return answerCommand(conversationCommand("deny [ID]", "Refuse what a turn is waiting for, and follow it on"), func() events.Status { return events.Denied })
}

func answerCommand(cmd *cobra.Command, answer func() events.Status) *cobra.Command {
	flags := addTurnFlags(cmd, control.ApproveAsk)
	seq := cmd.Flags().Uint64("request", 0, "answer the request with this `SEQ`, where there are several")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		status, err := describe(ctx, c, args)
		if err != nil {
			return err
		}
		requests := slices.DeleteFunc(status.Asks, func(ask projections.Ask) bool {
			return ask.Kind != events.ApprovalRequest || *seq != 0 && ask.Seq != *seq
		})
		if len(requests) == 0 {
			return fmt.Errorf("no such request waits for approval in %s: `orkas status` shows what does", status.ID)
		}
		for _, request := range requests {
			note(display.Ask(request))
		}
		if len(requests) > 1 {
			return usageError("there are several requests: name one with --request")
		}
		return flags.attend(ctx, c, status.Listing, func(turn *client.Turn) error { return turn.Approve(ctx, requests[0].Seq, answer()) })
	})
	return cmd
}

// plainAnswer takes a message of just yes or no as the answer to a request for approval, if that is all that was waiting.
func plainAnswer(ctx context.Context, c *client.Client, listing control.Listing, message string) (projections.Ask, events.Status) {
	if yes, plain := forms.YesOrNo(message); plain && listing.State == control.Waiting {
		if status, _ := c.Status(ctx, control.Query{ID: listing.ID}); len(status.Asks) == 1 && status.Asks[0].Kind == events.ApprovalRequest {
			return status.Asks[0], map[bool]events.Status{true: events.AllowedOnce, false: events.Denied}[yes]
		}
	}
	return projections.Ask{}, ""
}
