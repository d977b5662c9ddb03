package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Run one turn and print the answer",
		Long: `Run one turn in the current folder and print the answer. Progress goes to standard error.
An argument of - stands for standard input. Sent to a busy conversation, it joins that turn.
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
			return c.Send(ctx, listing.ID, prompt, flags.terminal(c.Home(), dir))
		})
	})
	return cmd
}

func readPrompt(args []string) (string, error) {
	if at := slices.Index(args, "-"); at >= 0 {
		text, err := io.ReadAll(io.LimitReader(os.Stdin, client.MaxMessageBytes+1))
		if err != nil {
			return "", fmt.Errorf("read the prompt: %w", err)
		}
		if args[at] = string(text); at > 0 {
			args[at] = "\n" + args[at]
		}
	} else if input, err := os.Stdin.Stat(); err == nil && (input.Mode()&os.ModeNamedPipe != 0 || input.Mode().IsRegular() && input.Size() > 0) {
		// Reading it unasked would hang under a caller that leaves a pipe open.
		note("orkas: warning: standard input is not read unless one of the arguments is -")
	}
	prompt := strings.Join(args, " ")
	if strings.TrimSpace(prompt) == "" {
		return "", usageError(`the prompt is missing: say what to do, as in orkas run "Fix the failing test"`)
	}
	return prompt, nil
}
