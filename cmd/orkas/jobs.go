package main

import (
	"context"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/sandbox"
)

func jobCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "job", Aliases: []string{"jobs"}, Short: "List or stop the commands that agents have left running in the background"}
	list := &cobra.Command{Use: "list", Short: "List background commands, with their logs", Args: cobra.NoArgs}
	asJSON := jsonFlag(list)
	list.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		jobs, err := client.Call(ctx, c, control.Jobs, control.Nothing{})
		if err != nil {
			return err
		}
		return printRows(*asJSON, jobs, "There are no background commands.", "ID\tSTATE\tWORKSPACE\tCOMMAND\tLOG",
			func(j sandbox.Job) []string { return []string{j.ID, j.State(), j.Workspace, j.Command, j.Log} })
	})
	cmd.AddCommand(list, &cobra.Command{
		Use: "stop JOB", Short: "End a background command, with all that it started", Args: cobra.ExactArgs(1),
		RunE: withHost(func(ctx context.Context, c *client.Client, args []string) error {
			_, err := client.Call(ctx, c, control.StopJob, args[0])
			return err
		}),
	})
	return cmd
}
