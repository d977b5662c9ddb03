package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/recall"
)

func recallCommands() []*cobra.Command { return []*cobra.Command{searchCommand(), knowledgeCommand()} }

func seeker(c *client.Client) control.Seeker {
	return control.Seeker{Environ: os.Environ(), Keys: storedKeys(c.Home())}
}

// finder makes a command that searches for its arguments. narrow may be nil, and show gives a hit's heading and excerpt.
func finder[Hit any](
	short string, limit int, call control.Call[control.Search, control.Found[Hit]], narrow func(*control.Search) error, show func(Hit) (heading, excerpt string),
) *cobra.Command {
	cmd := &cobra.Command{Use: "search QUERY...", Short: short, Args: cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions}
	asJSON := jsonFlag(cmd)
	cmd.Flags().IntVarP(&limit, "limit", "n", limit, "show up to `N` hits")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		want := control.Search{Seeker: seeker(c), Text: strings.Join(args, " "), Limit: limit}
		if limit < 1 {
			return usageError("the limit must be from 1 to %d", recall.MaxLimit)
		} else if err := (recall.Query{Text: want.Text, Limit: limit}).Check(); err != nil {
			return usageError("%w", err)
		} else if narrow != nil {
			if err := narrow(&want); err != nil {
				return err
			}
		}
		found, err := client.Call(ctx, c, call, want)
		if err != nil {
			return err
		} else if found.Note != "" {
			defer note(found.Note)
		}
		if *asJSON {
			return printJSON(found.Hits...)
		} else if len(found.Hits) == 0 {
			note("Nothing was found.")
		}
		for _, hit := range found.Hits {
			heading, excerpt := show(hit)
			if _, err := fmt.Printf("%s\n    %s\n", display.Safe(heading), display.Safe(excerpt)); err != nil {
				return err
			}
		}
		return nil
	})
	return cmd
}

func searchCommand() *cobra.Command {
	var here bool
	cmd := finder("Find messages in every conversation", 20, control.SearchConversations,
		func(want *control.Search) (err error) {
			if here {
				want.Workspace, err = workspace()
			}
			return err
		},
		func(hit control.MessageHit) (string, string) {
			heading := fmt.Sprintf("%s #%d  %s  %s", hit.Conversation, hit.Seq, hit.Time.Local().Format(time.DateOnly), display.Line(hit.Title, 80))
			return heading, hit.From + ": " + hit.Excerpt
		})
	cmd.Long = cmd.Short + ". `orkas replay ID --until SEQ` shows a conversation up to a hit."
	cmd.Flags().BoolVar(&here, "here", false, "search only this workspace's conversations")
	return cmd
}
