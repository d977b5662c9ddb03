package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/client"
)

func taskCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "task", Short: "Stop, steer or retry one worker; `orkas status` has their numbers"}
	stop := &cobra.Command{Use: "stop N", Short: "End one task, and let the rest of the turn go on", Args: cobra.ExactArgs(1)}
	steer := &cobra.Command{Use: "steer N MESSAGE", Short: "Give one worker a message, which it reads at its next step", Args: cobra.MinimumNArgs(2)}
	retry := &cobra.Command{Use: "retry N", Short: "Have a task that failed or was skipped carried on, and follow the turn", Args: cobra.ExactArgs(1)}
	cmd.AddCommand(
		onTask(stop, false, func(ctx context.Context, turn *client.Turn, task int, _ []string) error {
			stopped, err := turn.StopTask(ctx, task)
			if err == nil {
				note(fmt.Sprintf(map[bool]string{true: "Stopped task %d.", false: "Task %d is not running."}[stopped], task))
			}
			return err
		}),
		onTask(steer, false, func(ctx context.Context, turn *client.Turn, task int, words []string) error {
			return turn.Send(ctx, client.Message{Text: strings.Join(words, " "), Task: task})
		}),
		onTask(retry, true, func(ctx context.Context, turn *client.Turn, task int, _ []string) error { return turn.Retry(ctx, task) }),
	)
	return cmd
}

// onTask makes a command of an action on the task that its first argument names.
func onTask(cmd *cobra.Command, follows bool, act func(ctx context.Context, turn *client.Turn, task int, rest []string) error) *cobra.Command {
	flagged := cmd
	if !follows {
		flagged = &cobra.Command{} // it takes none of a turn's flags
	}
	flags := addTurnFlags(flagged, "")
	cmd.Flags().String("conversation", "", "in the conversation with this `ID`, not this folder's latest")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		task, err := strconv.Atoi(args[0])
		if err != nil || task < 1 {
			return usageError("give the task's number, as `orkas status` shows it")
		}
		listing, err := findNamed(cmd, c)
		if err != nil {
			return err
		}
		begin := func(turn *client.Turn) error { return act(ctx, turn, task, args[1:]) }
		if follows {
			return flags.attend(ctx, c, listing, begin)
		}
		terminal, err := flags.terminal(c)
		if err != nil {
			return err
		}
		return begin(c.Turn(listing, terminal))
	})
	return cmd
}
