package main

import (
	"context"
	"errors"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/demo"
	"orkas/internal/web"
)

const demoBanner = "Demo: the model is scripted, and the agents and tools are real. Everything here is deleted when the demo ends."

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "demo", Short: "Watch a team at work on a sample project, with a scripted model and no key", Args: cobra.NoArgs}
	noOpen := cmd.Flags().Bool("no-open", false, "only print the sign-in URL")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Listening starts first, so that neither Ctrl-C nor a closed terminal leaves the folders behind.
		ctx, release := untilInterrupted(cmd.Context())
		defer release()
		ctx, hungUp := signal.NotifyContext(ctx, syscall.SIGHUP)
		defer hungUp()
		d, err := demo.Start()
		if err != nil {
			return err
		}
		conversation, err := openStory(cmd.Context(), d)
		if err == nil {
			err = servePage(ctx, web.Options{Home: d.Home, Environ: d.Environ, Workspace: d.Workspace, Banner: demoBanner}, !*noOpen, "#"+conversation)
		}
		return errors.Join(err, d.Close())
	}
	return cmd
}

// openStory starts the first turn, so that the page opens on a team at work.
func openStory(ctx context.Context, d *demo.Demo) (conversation string, err error) {
	c := client.New(d.Home, client.Launch)
	defer c.Close()
	turn := c.Turn(control.Listing{}, control.Terminal{Workspace: d.Workspace, Environ: d.Environ, Approve: control.ApproveAsk})
	return turn.Conversation, turn.Send(ctx, client.Message{Text: demo.Opening})
}
