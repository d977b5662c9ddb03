package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/archive"
	"orkas/internal/client"
	"orkas/internal/control"
)

func forkCommand() *cobra.Command {
	cmd := conversationCommand("fork [ID]", "Branch a conversation, and print the new one's id")
	asJSON, at := jsonFlag(cmd), cmd.Flags().Uint64("at", 0, "keep the events up to `SEQ`, not all of them")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		if cmd.Flags().Changed("at") && *at == 0 {
			return usageError("events are numbered from 1")
		}
		listing, err := find(ctx, c, args)
		if err == nil {
			listing, err = client.Call(ctx, c, control.Fork, control.Branching{Conversation: listing.ID, At: *at, As: events.NewID()})
		}
		if err != nil {
			return err
		}
		return printCopy(listing, *asJSON)
	})
	return cmd
}

func printCopy(listing control.Listing, asJSON bool) error {
	if listing.State == control.Interrupted {
		note(fmt.Sprintf("It ends in the middle of a turn: `orkas resume %s` carries that on in the current folder, and a new message ends it.", listing.ID))
	}
	if asJSON {
		return printJSON(listing)
	}
	return printID(listing.ID, false)
}

func exportCommand() *cobra.Command {
	cmd := conversationCommand("export [ID]", "Print a conversation as JSON Lines, which import reads back, or as Markdown")
	format := cmd.Flags().String("format", "jsonl", "`jsonl` or markdown")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		markdown, known := map[string]bool{"jsonl": false, "json": false, "markdown": true, "md": true}[strings.ToLower(*format)]
		if !known {
			return usageError("--format takes jsonl or markdown")
		}
		listing, err := find(ctx, c, args)
		if err != nil {
			return err
		}
		out := bufio.NewWriterSize(os.Stdout, 64<<10)
		return errors.Join(c.Export(ctx, out, listing.ID, markdown), out.Flush())
	})
	return cmd
}

func importCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE", Short: "Add an exported conversation, running nothing, and print its id; - is standard input", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) (err error) {
		source := os.Stdin
		if args[0] != "-" {
			if source, err = os.Open(args[0]); err != nil {
				return err
			}
			defer source.Close()
		}
		if info, err := source.Stat(); err == nil && info.Size() > archive.MaxBytes {
			return fmt.Errorf("%s: %w", args[0], archive.ErrTooLarge)
		}
		// The host reads a copy, since it cannot open this process's pipes.
		if err := c.Home().Create(); err != nil {
			return err
		}
		staged, err := os.CreateTemp(string(c.Home()), "import")
		if err != nil {
			return err
		}
		defer os.RemoveAll(staged.Name())
		size, err := io.Copy(staged, io.LimitReader(source, archive.MaxBytes+1))
		if err = errors.Join(err, staged.Close()); err != nil {
			return fmt.Errorf("read %s: %w", args[0], err)
		} else if size > archive.MaxBytes {
			return fmt.Errorf("%s: %w", args[0], archive.ErrTooLarge)
		}
		listing, err := client.Call(ctx, c, control.Import, control.Importing{Path: staged.Name(), As: events.NewID()})
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return printCopy(listing, *asJSON)
	})
	return cmd
}

func deleteCommand() *cobra.Command {
	cmd := conversationCommand("delete [ID]", "Remove a conversation for good, with its blobs, logs and means of undo")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		listing, err := find(ctx, c, args)
		if err != nil {
			return err
		}
		if len(args) == 0 && canAsk() && !confirm(ctx, fmt.Sprintf("Delete %s (%s) for good?", listing.ID, listing.Title)) {
			return errors.New("nothing was deleted")
		}
		if _, err = client.Call(ctx, c, control.Delete, listing.ID); err == nil {
			note("Deleted " + listing.ID + ".")
		}
		return err
	})
	return cmd
}
