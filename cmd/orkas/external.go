package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/config"
	"orkas/internal/display"
	"orkas/internal/external"
	"orkas/internal/home"
)

func externalCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "external", Short: "Put Claude Code, Codex, Gemini CLI, OpenCode or any ACP agent on the team"}
	cmd.AddCommand(externalListCommand(), externalAddCommand(), externalAllowCommand(), &cobra.Command{
		Use: "revoke NAME", Short: "Have an external agent ask before it starts, in every workspace", Args: cobra.ExactArgs(1),
		RunE: withRoster(func(roster external.Roster, args []string) error { return roster.Revoke(args[0]) }),
	})
	return []*cobra.Command{cmd, {
		Use: external.BridgeCommand + " FOLDER", Short: "Serve an external agent's run as its MCP server", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return external.Relay(args[0], os.Getenv(external.CredentialVariable), os.Stdin, os.Stdout)
		},
	}}
}

func withRoster(act func(external.Roster, []string) error) func(*cobra.Command, []string) error {
	return withHome(func(_ context.Context, dir home.Home, args []string) error {
		here, err := workspace()
		if err != nil {
			return err
		}
		return act(external.Roster{Home: dir, Environ: os.Environ(), Workspace: here}, args)
	})
}

func externalListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the external agents, and the CLIs that could be added", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withRoster(func(roster external.Roster, _ []string) error {
		entries, err := roster.List()
		if err != nil {
			return err
		}
		return printRows(*asJSON, entries, "", "AGENT\tPROGRAM\tHERE\tCOMMAND", func(e external.Entry) []string {
			state := map[bool]string{true: "always allowed", false: "asks first"}[e.Allowed]
			if e.Problem != "" {
				state = "missing"
			} else if e.Name == "" {
				state = "not added"
			}
			if e.Origin != "" {
				e.Name += fmt.Sprintf(" (%s)", e.Origin)
			}
			return []string{cmp.Or(e.Name, "-"), cmp.Or(e.Title, "ACP"), state, cmp.Or(e.Command, e.Problem)}
		})
	})
	return cmd
}

func externalAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME [-- COMMAND...]", Short: "Make an agent of an installed program", Args: cobra.MinimumNArgs(1),
		Example: "  orkas external add codex\n  orkas external add critic --cli claude --env ANTHROPIC_API_KEY\n  orkas external add goose -- goose acp",
	}
	var draft config.Agent
	var x config.External
	cmd.Flags().StringVar(&x.CLI, "cli", "", "one of "+strings.Join(config.CLIs, ", ")+", unless NAME is or COMMAND speaks ACP")
	cmd.Flags().StringSliceVar(&x.Env, "env", nil, "the `NAMES` of your variables that it gets")
	cmd.Flags().StringVar(&draft.Description, "description", "", "when the commander should use it")
	cmd.Flags().StringVar(&draft.Prompt, "prompt", "", "what it is told")
	cmd.Flags().BoolVar(&draft.Interactive, "interactive", false, "let it keep the floor after a hand-off")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withRoster(func(roster external.Roster, args []string) error {
		draft.Name, x.Command = args[0], args[1:]
		entry, err := roster.Add(draft, x)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(entry)
		}
		note(display.Safe(fmt.Sprintf("Added %[1]s, which runs outside the sandbox as:\n  %[2]s\n"+
			"You are asked before it starts, unless you run `orkas external allow %[1]s` in that workspace.", entry.Name, entry.Command)))
		return nil
	})
	return cmd
}

func externalAllowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "allow NAME", Short: "Let an external agent start outside the sandbox in this workspace, without asking", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withRoster(func(roster external.Roster, args []string) error {
		entry, err := roster.Allow(args[0], "")
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(entry)
		}
		note(display.Safe(fmt.Sprintf("In %s, Orkas now runs this without asking:\n  %s\nThat means %s.", roster.Workspace, entry.Command, entry.Reason)))
		return nil
	})
	return cmd
}
