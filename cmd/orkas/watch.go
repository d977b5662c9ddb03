package main

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/bus"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
)

func watchCommand() *cobra.Command {
	cmd := conversationCommand("watch [ID]", "Follow a conversation's events live, or those of all")
	flags := addViewFlags(cmd)
	from := cmd.Flags().Uint64("from", 0, "start with event `SEQ` instead of the next new one")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) (err error) {
		ctx, release := untilInterrupted(ctx)
		defer release()
		conversation, query := events.All, control.Query{}
		if len(args) > 0 {
			listing, err := find(ctx, c, args)
			if err != nil {
				return err
			}
			conversation, query.ID = listing.ID, listing.ID
		}
		after := func(string) uint64 { return max(*from, 1) - 1 }
		if !cmd.Flags().Changed("from") {
			heads, err := c.Heads(ctx, query)
			if err != nil {
				return err
			}
			after = func(id string) uint64 { return heads[id] }
		}
		note("Watching; Ctrl-C ends it.")
		err = c.Follow(ctx, conversation, after, client.Watcher{
			Event:   flags.printer(os.Stdout, c.Blobs(ctx), len(args) == 0, false),
			Rewound: func(id string) { note(id + ": " + display.Rewound) },
		})
		return unlessInterrupted(ctx, err)
	})
	return cmd
}

func observeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "observe",
		Short: "Let any NATS client follow the conversations, read-only",
		Long: `Print a loopback nats:// URL whose credentials can read every conversation's events
and publish nothing. The port stays open until this command is interrupted.`,
		Example: `  nats --server "$URL" subscribe 'orkas.chat.*.event'`,
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	port := cmd.Flags().Uint16("port", 0, "listen on this `PORT` instead of a free one")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		ctx, release := untilInterrupted(ctx)
		defer release()
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
		if err != nil {
			return err
		}
		defer listener.Close()
		return unlessInterrupted(ctx, c.Relay(ctx, listener, func(password string) error {
			address := url.URL{Scheme: "nats", User: url.UserPassword(bus.ObserverUser, password), Host: listener.Addr().String()}
			if *asJSON {
				return printJSON(map[string]string{"url": address.String()})
			}
			return printLine(os.Stdout, []byte(address.String()))
		}))
	})
	return cmd
}

// unlessInterrupted drops the error of a command that was meant to run until it is interrupted.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
