package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/gateway"
	"orkas/internal/hub"
)

func hubUserCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "user", Short: "Manage the hub's users, whether or not it is running"}
	url := &cobra.Command{Use: "url NAME", Short: "Print a user's URL", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(url)
	url.RunE = withHubFolder(func(_ context.Context, folder hub.Folder, args []string) error {
		return printHubURL(folder, args[0], *asJSON)
	})
	cmd.AddCommand(hubUserAddCommand(), hubUserListCommand(), url, &cobra.Command{
		Use: "limit NAME SIZE", Short: "Change how much a user may store", Args: cobra.ExactArgs(2),
		RunE: withHubFolder(func(_ context.Context, folder hub.Folder, args []string) error {
			storage, err := parseStorage(args[1])
			if err != nil {
				return err
			}
			return folder.SetStorage(args[0], storage)
		}),
	}, &cobra.Command{
		Use: "remove NAME", Short: "Disconnect a user and their nodes, and delete what the hub holds for them", Args: cobra.ExactArgs(1),
		RunE: withHubFolder(func(_ context.Context, folder hub.Folder, args []string) error {
			user, err := folder.User(args[0])
			if err != nil {
				return err
			} else if err := folder.RemoveUser(user.Name); err != nil {
				return err
			}
			return gateway.BooksOf(folder).Forget(user.Account)
		}),
	})
	return cmd
}

func hubUserAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add NAME", Short: "Add a user, and print their URL", Args: cobra.ExactArgs(1)}
	size, asJSON := cmd.Flags().String("storage", storageText(hub.DefaultStorage), "how much they may store"), jsonFlag(cmd)
	cmd.RunE = withHubFolder(func(_ context.Context, folder hub.Folder, args []string) error {
		storage, err := parseStorage(*size)
		if err != nil {
			return err
		} else if _, err := folder.AddUser(args[0], storage); err != nil {
			return err
		}
		if err = printHubURL(folder, args[0], *asJSON); errors.Is(err, hub.ErrNeverServed) {
			note("Added, but " + err.Error() + ".")
			return nil
		}
		return err
	})
	return cmd
}

func hubUserListCommand() *cobra.Command {
	type row struct {
		Name    string `json:"name"`
		Stored  int64  `json:"stored_bytes"`
		Storage int64  `json:"storage_bytes"`
		Nodes   int    `json:"nodes"`
	}
	cmd := &cobra.Command{Use: "list", Short: "List the users", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHubFolder(func(_ context.Context, folder hub.Folder, _ []string) error {
		users, err := folder.Users()
		if err != nil {
			return err
		}
		var rows []row
		for _, u := range users {
			rows = append(rows, row{u.Name, folder.Stored(u), u.Storage, len(u.Guests)})
		}
		return printRows(*asJSON, rows, "The hub has no users: `orkas hub user add NAME` adds one.", "NAME\tSTORED\tLIMIT\tNODES", func(r row) []string {
			return []string{r.Name, storageText(r.Stored), storageText(r.Storage), strconv.Itoa(r.Nodes)}
		})
	})
	return cmd
}

// storageUnits are each 1024 of the one before.
const storageUnits = "KMGT"

func parseStorage(text string) (int64, error) {
	number, scale := strings.TrimRight(strings.ToUpper(strings.TrimSpace(text)), "IB"), 1.0
	if i := strings.IndexAny(number, storageUnits); i >= 0 && i == len(number)-1 {
		number, scale = number[:i], float64(int64(1024)<<(10*strings.IndexByte(storageUnits, number[i])))
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if n *= scale; err == nil && n >= 1<<20 && n <= 100<<40 {
		return int64(n), nil
	}
	return 0, usageError("%q is not a size from 1MB to 100TB: write it as 500MB or 2.5GB", text)
}

func storageText(bytes int64) string {
	n, unit := float64(bytes)/1024, 0
	for ; n >= 1024 && unit < len(storageUnits)-1; unit++ {
		n /= 1024
	}
	return fmt.Sprintf("%.4g%cB", n, storageUnits[unit])
}
