package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"orkas/internal/home"
	"orkas/internal/permissions"
)

func permissionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "permission", Short: "See and take back what you always allow"}
	list := &cobra.Command{Use: "list", Short: "List what is always allowed", Args: cobra.NoArgs}
	asJSON := jsonFlag(list)
	list.RunE = withHome(func(_ context.Context, dir home.Home, _ []string) error {
		all, err := permissions.Open(dir).List()
		if err != nil {
			return err
		}
		return printRows(*asJSON, all, "Nothing is always allowed.", "ID\tSINCE\tALLOWS", func(p permissions.Permission) []string {
			return []string{p.ID, p.Added.Local().Format(time.DateOnly), p.Pattern}
		})
	})
	cmd.AddCommand(list, &cobra.Command{
		Use: "remove ID...", Short: "Be asked again, from the next call", Args: cobra.MinimumNArgs(1),
		RunE: withHome(func(_ context.Context, dir home.Home, ids []string) (err error) {
			for _, id := range ids {
				err = errors.Join(err, permissions.Open(dir).Remove(id))
			}
			return err
		}),
	})
	return cmd
}
