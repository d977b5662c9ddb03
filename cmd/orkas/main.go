// Orkas is a local-first workspace where one chat directs a team of AI agents.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"orkas/internal/display"
	"orkas/internal/version"
)

// The exit statuses other than 0.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitWaiting = 3
	exitStopped = 130
)

// exitError is an error with an exit status of its own.
type exitError struct {
	status int
	error
}

func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func main() {
	os.Exit(execute(rootCommand()))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "orkas",
		Short: "One chat directs a team of AI agents, in the current folder",
		Example: `  orkas                       # opens the workspace in the browser
  export OPENAI_API_KEY=...   # or another provider's key
  orkas run "Find out why the tests fail, and fix it"
  orkas replay`,
		Version:       version.Number,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("orkas {{.Version}}\n")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Work:", []*cobra.Command{
			uiCommand(), chatCommand(), acpCommand(), demoCommand(),
			runCommand(), resumeCommand(), stopCommand(), approveCommand(), denyCommand(), taskCommand(), jobCommand(), diffCommand(), undoCommand(),
		}},
		{"Conversations:", []*cobra.Command{
			listCommand(), statusCommand(), replayCommand(), watchCommand(), observeCommand(), blobCommand(),
			renameCommand(), forkCommand(), exportCommand(), importCommand(), deleteCommand(),
		}},
		{"Skills and tools:", slices.Concat(skillCommands(), connectorCommands(), externalCommands())},
		{"Knowledge and routine:", slices.Concat(recallCommands(), memoryCommands(), scheduleCommands())},
		{"Other machines:", []*cobra.Command{syncCommand(), hubCommand(), nodeCommand(), loginCommand(), logoutCommand(), phoneCommand()}},
		{"Set-up:", []*cobra.Command{
			doctorCommand(), backupCommand(), modelsCommand(), embedCommand(), keyCommand(), agentCommand(), grantCommand(), hostCommand(), serveCommand(), versionCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.InitDefaultCompletionCmd()
	return opensPage(root)
}

func execute(root *cobra.Command) int {
	// Whatever cobra refuses before a command runs is wrong usage.
	status := exitUsage
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateFlagGroups()
		if err == nil {
			status = exitFailed
		}
		return err
	}
	refuseUnknown(root)
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		status = exit.status
	}
	fmt.Fprintln(os.Stderr, "orkas:", display.Safe(err.Error()))
	if status == exitUsage {
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", cmd.CommandPath())
	}
	return status
}

// refuseUnknown keeps cobra from answering an unknown subcommand with help and success.
func refuseUnknown(cmd *cobra.Command) {
	if cmd.HasSubCommands() && cmd.RunE == nil {
		cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		refuseUnknown(sub)
	}
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *asJSON {
			return printJSON(map[string]string{"version": version.Number})
		}
		_, err := fmt.Println("orkas", version.Number)
		return err
	}
	return cmd
}
