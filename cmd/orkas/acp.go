package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"orkas/internal/acp"
	"orkas/internal/home"
)

func acpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "acp",
		Short: "Serve an editor by the Agent Client Protocol, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: withHome(func(ctx context.Context, dir home.Home, _ []string) error {
			ctx, release := untilInterrupted(ctx)
			defer release()
			// The editor's going must not end this process before it has stopped the turns.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
			return acp.Serve(ctx, dir, os.Stdin, os.Stdout, os.Stderr)
		}),
	}
}
