package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
)

// tableRows is how many conversations a list for people shows unless it is told otherwise.
const tableRows = 50

func listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List conversations, newest first", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	here := cmd.Flags().Bool("here", false, "only those of the current folder")
	limit := cmd.Flags().Uint16("limit", 0, fmt.Sprintf("at most `N`, or all if 0 (default %d, and all with --json)", tableRows))
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) (err error) {
		query := control.Query{Limit: int(*limit)}
		clipped := !*asJSON && !cmd.Flags().Changed("limit")
		if clipped {
			query.Limit = tableRows + 1
		}
		if *here {
			if query.Workspace, err = workspace(); err != nil {
				return err
			}
		}
		listings, err := c.List(ctx, query)
		if err != nil {
			return err
		}
		if clipped && len(listings) > tableRows {
			listings = listings[:tableRows]
			defer note("There are older ones: --limit 0 shows all.")
		}
		return printRows(*asJSON, listings, "No conversations yet: `orkas run PROMPT` starts one.", "ID\tSTATE\tUPDATED\tWORKSPACE\tTITLE",
			func(l control.Listing) []string {
				return []string{l.ID, string(l.State), l.Updated.Local().Format("2006-01-02 15:04"), l.Workspace, l.Title}
			})
	})
	return cmd
}

func statusCommand() *cobra.Command {
	cmd := conversationCommand("status [ID]", "Show a conversation's state, tasks and usage")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		status, err := describe(ctx, c, args)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(status)
		}
		return printStatus(&status)
	})
	return cmd
}

func printStatus(s *control.Status) error {
	state := string(s.State)
	if s.State == control.Interrupted {
		state += fmt.Sprintf(" (%s); `orkas resume %s` carries it on", s.Reason, s.ID)
	}
	table := newTable()
	for _, row := range [][2]string{
		{"id", s.ID}, {"title", s.Title}, {"state", state}, {"workspace", s.Workspace}, {"model", s.Model}, {"floor", s.Floor},
		{"usage", describeUsage(&s.Usage)},
	} {
		fmt.Fprintf(table, "%s\t%s\n", row[0], display.Safe(row[1]))
	}
	for _, agent := range s.Agents {
		fmt.Fprintf(table, "  %s\t%s\n", display.Safe(agent.Name), describeUsage(agent.Usage))
	}
	if len(s.Tasks) > 0 {
		fmt.Fprintln(table, "\nTASK\tAGENT\tSTATUS\tTITLE\tRESULT\tFILES")
	}
	for _, task := range s.Tasks {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", task.Index, display.Safe(task.Assignee), task.Status,
			display.Line(task.Title, 40), display.Line(cmp.Or(task.Reason, task.Summary), 80), display.Line(strings.Join(task.Files, " "), 80))
	}
	err := table.Flush()
	for _, ask := range s.Asks {
		fmt.Printf("\n%s\nAnswer with %s.\n", display.Ask(ask), howToAnswer(s.ID, ask))
	}
	return err
}

func describeUsage(u *events.Usage) string {
	about, cost := "", "cost unknown"
	if u.Estimated {
		about = "about "
	}
	if u.CostUSD != nil {
		cost = fmt.Sprintf("$%.4f", *u.CostUSD)
	}
	return fmt.Sprintf("%s%d tokens in (%d cached), %d out, %s", about, u.InputTokens, u.CachedTokens, u.OutputTokens, cost)
}

func renameCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rename ID TITLE", Short: "Give a conversation another title", Args: cobra.MinimumNArgs(2), ValidArgsFunction: completeIDs,
		RunE: withHost(func(ctx context.Context, c *client.Client, args []string) error {
			listing, err := find(ctx, c, args)
			if err != nil {
				return err
			}
			return c.Turn(listing, control.Terminal{}).Rename(ctx, strings.Join(args[1:], " "))
		}),
	}
}
