package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/projections"
)

var errEnough = errors.New("no more events are wanted")

// viewFlags are the flags that replay and watch share.
type viewFlags struct{ asJSON, full *bool }

func addViewFlags(cmd *cobra.Command) viewFlags {
	return viewFlags{asJSON: jsonFlag(cmd), full: cmd.Flags().Bool("full", false, "show reasoning, anonymous workers, and tools' arguments and results whole")}
}

// printer returns a function that writes an event to out, as JSON or as the chat.
func (f viewFlags) printer(out io.Writer, blobs events.BlobReader, headings, backstage bool) func(*events.Event, []byte) error {
	if *f.asJSON {
		return func(_ *events.Event, raw []byte) error { return printLine(out, raw) }
	}
	transcript := display.NewTranscript(out, os.Stdout)
	transcript.Full, transcript.Headings, transcript.Backstage = *f.full, headings, backstage
	return func(e *events.Event, _ []byte) error {
		if err := e.Unseal(blobs); err != nil {
			return err
		}
		return transcript.Write(e)
	}
}

func replayCommand() *cobra.Command {
	cmd := conversationCommand("replay [ID]", "Show a conversation from the journal, with no model or tool call")
	flags := addViewFlags(cmd)
	as := cmd.Flags().String("as", "", "show only what this `AGENT` could see")
	until := cmd.Flags().Uint64("until", 0, "end with event `SEQ`")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		listing, err := find(ctx, c, args)
		if err != nil {
			return err
		}
		viewer := strings.ToLower(strings.TrimPrefix(*as, "@"))
		if err := checkViewer(ctx, c, listing.ID, viewer); err != nil {
			return err
		}
		out := bufio.NewWriterSize(os.Stdout, 64<<10)
		show, bounded := flags.printer(out, c.Blobs(ctx), false, viewer != "" && viewer != events.User), cmd.Flags().Changed("until")
		var seq uint64
		err = c.Journal(ctx)(listing.ID, 0, func(raw []byte) error {
			if seq++; bounded && seq > *until {
				return errEnough
			}
			if *flags.asJSON && viewer == "" {
				return printLine(out, raw)
			}
			e, err := events.Decode(raw)
			if err != nil || viewer != "" && !projections.InSlice(viewer, e) {
				return err
			}
			return show(e, raw)
		})
		if errors.Is(err, errEnough) {
			err = nil
		}
		return errors.Join(err, out.Flush())
	})
	return cmd
}

// checkViewer refuses a name that was never in the conversation, whose empty slice would mislead.
func checkViewer(ctx context.Context, c *client.Client, conversation, viewer string) error {
	if viewer == "" || viewer == events.User || viewer == events.Commander {
		return nil
	}
	status, err := c.Status(ctx, control.Query{ID: conversation})
	if err != nil {
		return err
	}
	names := []string{events.User, events.Commander}
	for _, task := range status.Tasks {
		if task.Assignee == viewer {
			return nil
		} else if !slices.Contains(names, task.Assignee) {
			names = append(names, task.Assignee)
		}
	}
	return fmt.Errorf("nobody named %q took part in %s: choose one of %s", viewer, conversation, strings.Join(names, ", "))
}

func blobCommand() *cobra.Command {
	return &cobra.Command{
		Use: "blob ID HASH", Short: "Print the whole data of an event that names a blob",
		Args: cobra.ExactArgs(2), ValidArgsFunction: completeIDs,
		RunE: withHost(func(ctx context.Context, c *client.Client, args []string) error {
			listing, err := find(ctx, c, args)
			if err != nil {
				return err
			}
			blob, err := c.Blobs(ctx)(listing.ID, args[1])
			if err != nil {
				return err
			}
			return printLine(os.Stdout, blob)
		}),
	}
}
