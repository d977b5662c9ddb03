package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/display"
	"orkas/internal/home"
	"orkas/internal/trust"
)

func trustCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trust", Short: "Show this workspace's own skills, agents and MCP servers, and trust them as they are now", Args: cobra.NoArgs}
	show := cmd.Flags().Bool("show", false, "only show them")
	remove := cmd.Flags().Bool("remove", false, "stop trusting them")
	cmd.MarkFlagsMutuallyExclusive("show", "remove")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHome(func(_ context.Context, dir home.Home, _ []string) error {
		path, err := workspace()
		here := trust.Workspace{Home: dir, Path: path}
		if err == nil && *remove {
			err = here.Revoke()
		}
		if err != nil {
			return err
		}
		review, err := here.Review()
		if err == nil && !*show && !*remove && review.State != trust.Empty {
			review.State, err = trust.Trusted, here.Trust(review.Digest)
		}
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(review)
		}
		return printReview(review)
	})
	return cmd
}

func printReview(review trust.Review) error {
	err := printRows(false, review.Files, "This workspace has no skills, agents or .mcp.json of its own.", "FILE\tBYTES\tNOTE", func(f trust.File) []string {
		return []string{f.Path, fmt.Sprint(f.Size), strings.TrimSpace(f.Change + map[bool]string{true: " executable"}[f.Executable])}
	})
	if review.MCP != "" {
		fmt.Printf("\nThe commands in %s run outside the sandbox:\n%s\n", trust.MCPFile, strings.TrimSpace(display.Safe(review.MCP)))
	}
	noteAll("Left out: ", review.LeftOut)
	if review.State != trust.Empty {
		note(map[trust.State]string{
			trust.Trusted:   "Trusted. After any change to these files you are asked again.",
			trust.Untrusted: "Not trusted, so not loaded. `orkas trust` trusts them.",
			trust.Changed:   "Changed since you trusted them, so not loaded. `orkas trust` trusts them again.",
		}[review.State])
	}
	return err
}
