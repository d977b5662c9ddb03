package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"orkas/internal/chat"
	"orkas/internal/client"
	"orkas/internal/display"
)

func chatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "chat", Short: "Talk with the team in this terminal", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		Long: "Talk with the team in this terminal, in the current folder. /help lists the keys and commands.",
	}
	flags := addTurnFlags(&cobra.Command{}, "")
	for _, name := range []string{"model", "approve", "budget", "budget-tokens"} {
		cmd.Flags().AddFlag(flags.cmd.Flags().Lookup(name))
	}
	continued := continueFlags(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) (err error) {
		if !display.IsTerminal(os.Stdin) || !display.IsTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
			return usageError("chat needs a terminal that can move its cursor: use `orkas run PROMPT` in a script or a pipe")
		}
		options := chat.Options{Home: c.Home(), Attachable: attachments}
		if options.Terminal, err = flags.terminal(c); err != nil {
			return err
		} else if options.Listing, err = continued(c); err != nil {
			return err
		}
		return chat.Run(ctx, options)
	})
	return cmd
}
