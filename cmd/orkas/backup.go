package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
)

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FOLDER", Short: "Copy Orkas's home to a new folder, while turns go on", Args: cobra.ExactArgs(1),
		Long: "Copy Orkas's home to a new folder, while turns go on. The copy is a home itself: to restore it, " +
			"run `orkas host stop`, move the old home aside and put the copy in its place.",
		RunE: withHost(func(ctx context.Context, c *client.Client, args []string) error {
			to, err := filepath.Abs(args[0])
			if err == nil {
				_, err = client.Call(ctx, c, control.Backup, to)
			}
			if err == nil {
				note(fmt.Sprintf("Backed up to %s. Stored keys are in it encrypted, and the key to them is not.", to))
			}
			return err
		}),
	}
}
