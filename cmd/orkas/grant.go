package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/sandbox"
)

func grantCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "grant", Short: "Open folders outside the workspace to agents"}
	list := &cobra.Command{Use: "list", Short: "List the granted folders", Args: cobra.NoArgs}
	asJSON := jsonFlag(list)
	list.RunE = withHome(func(_ context.Context, dir home.Home, _ []string) error {
		grants, err := config.LoadGrants(dir)
		if err != nil {
			return err
		}
		return printRows(*asJSON, grants, "No folder is granted: `orkas grant add FOLDER` grants one.", "FOLDER\tACCESS\tFOR", grantCells)
	})
	cmd.AddCommand(list, grantAddCommand(), &cobra.Command{
		Use: "remove FOLDER", Short: "Take a grant back, from the next turn", Args: cobra.ExactArgs(1), RunE: withHome(removeGrant),
	})
	return cmd
}

func grantCells(g config.Grant) []string {
	return []string{g.Path, map[bool]string{false: "read and write", true: "read"}[g.ReadOnly], cmp.Or(g.Workspace, "every workspace")}
}

func grantAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add FOLDER", Short: "Let agents read and write a folder, from the next turn", Args: cobra.ExactArgs(1)}
	readOnly := cmd.Flags().Bool("read-only", false, "let them only read it")
	here := cmd.Flags().Bool("here", false, "only when they work in the current folder")
	cmd.RunE = withHome(func(_ context.Context, dir home.Home, args []string) error {
		terms, err := config.Confinement(dir, os.Environ(), "")
		if err != nil {
			return err
		}
		grant := config.Grant{ReadOnly: *readOnly}
		if grant.Path, err = sandbox.CheckGrant(args[0], terms); err == nil && *here {
			grant.Workspace, err = workspace()
		}
		if err == nil {
			err = config.AddGrant(dir, grant)
		}
		if cells := grantCells(grant); err == nil {
			note(fmt.Sprintf("Agents can %s %s, from %s.", cells[1], cells[0], cells[2]))
		}
		return err
	})
	return cmd
}

func removeGrant(_ context.Context, dir home.Home, args []string) error {
	path, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	resolved, _ := filepath.EvalSymlinks(path) // the folder may have gone
	found, err := config.RemoveGrants(dir, func(g config.Grant) bool { return g.Path == path || g.Path == resolved })
	if err == nil && !found {
		return fmt.Errorf("%s is not granted: `orkas grant list` shows what is", path)
	}
	return err
}
