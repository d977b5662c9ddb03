package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
)

func knowledgeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "kb", Short: "Keep files and folders that you and agents can search"}
	cmd.AddCommand(
		knowledgeEdit(&cobra.Command{Use: "add PATH...", Short: "Add files and folders, and index what has changed", Args: cobra.MinimumNArgs(1)}, control.AddKnowledge),
		knowledgeEdit(&cobra.Command{Use: "update", Short: "Index what has changed, and try again what could not be read", Args: cobra.NoArgs}, control.AddKnowledge),
		knowledgeEdit(&cobra.Command{Use: "remove PATH...", Short: "Forget what was added; the files stay", Args: cobra.MinimumNArgs(1)}, control.RemoveKnowledge),
		knowledgeListCommand(),
		finder("Find passages, with their files and places", 10, control.SearchKnowledge, nil, func(hit control.PassageHit) (string, string) {
			return hit.Path + ", " + hit.Place, hit.Excerpt
		}),
	)
	return cmd
}

func knowledgeEdit(cmd *cobra.Command, call control.Call[control.KnowledgeEdit, control.KnowledgeReport]) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		edit := control.KnowledgeEdit{Seeker: seeker(c)}
		for _, arg := range args {
			path, err := filepath.Abs(arg)
			if err != nil {
				return err
			} else if arg == "" || !utf8.ValidString(path) {
				return usageError("the path %q is empty or not UTF-8", arg)
			}
			edit.Paths = append(edit.Paths, path)
		}
		stop := showIndexing(ctx, c)
		report, err := client.Call(ctx, c, call, edit)
		if stop(); err != nil {
			return err
		} else if *asJSON {
			return printJSON(report)
		}
		if call == control.AddKnowledge {
			noteUnreadable(report.Unreadables)
		}
		_, err = fmt.Printf("Files: %d indexed, %d unchanged, %d forgotten, %d unreadable.\n", report.Indexed, report.Unchanged, report.Forgotten, report.Unread)
		if report.LeftOut > 0 && call == control.AddKnowledge {
			note(fmt.Sprintf("Left out as hidden, private, ignored or a link: %d.", report.LeftOut))
		}
		return err
	})
	return cmd
}

func noteUnreadable(u control.Unreadables) {
	for _, problem := range u.Problems {
		note("Cannot read " + problem.Path + ": " + problem.Reason)
	}
	if more := u.Unread - len(u.Problems); more > 0 {
		note(fmt.Sprintf("Cannot read %d more.", more))
	}
}

// showIndexing draws a progress bar, on a terminal, until stop is called.
func showIndexing(ctx context.Context, c *client.Client) (stop func()) {
	if !display.IsTerminal(os.Stderr) {
		return func() {}
	}
	const width = 30
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for bar := ""; ; {
			select {
			case <-ctx.Done():
				fmt.Fprint(os.Stderr, "\r", strings.Repeat(" ", len(bar)), "\r")
				return
			case <-time.After(100 * time.Millisecond):
			}
			if p, err := client.Call(ctx, c, control.KnowledgeProgress, control.Nothing{}); err == nil && p.Total > 0 {
				bar = fmt.Sprintf("[%-*s] %d of %d files", width, strings.Repeat("=", width*p.Done/p.Total), p.Done, p.Total)
				fmt.Fprint(os.Stderr, "\r", bar)
			}
		}
	}()
	return func() { cancel(); <-ended }
}

func knowledgeListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List what was added, and the files that could not be read", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		all, err := client.Call(ctx, c, control.DescribeKnowledge, seeker(c))
		if err != nil {
			return err
		}
		err = printRows(*asJSON, all.Roots, "The knowledge base is empty: `orkas kb add PATH` adds a file or a folder.", "PATH\tFILES\tUNREADABLE",
			func(root control.KnowledgeRoot) []string {
				return []string{root.Path, strconv.Itoa(root.Files), strconv.Itoa(root.Unread)}
			})
		for _, root := range all.Roots {
			if !*asJSON {
				noteUnreadable(root.Unreadables)
			}
		}
		if all.Model != "" && all.Passages > 0 {
			note(fmt.Sprintf("%d of %d passages are embedded with %s.", all.Embedded, all.Passages, all.Model))
		}
		if all.Note != "" {
			note(all.Note)
		}
		return err
	})
	return cmd
}
