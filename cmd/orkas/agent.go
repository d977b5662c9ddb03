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
	"orkas/internal/nodes"
	"orkas/skills"
)

func agentCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "agent", Short: "List, show, add and remove the team's agents"}
	cmd.AddCommand(agentListCommand(), agentAddCommand(), &cobra.Command{
		Use: "show NAME", Short: "Print an agent's file", Args: cobra.ExactArgs(1),
		RunE: withAgent(func(agent *config.Agent) error {
			return printLine(os.Stdout, []byte(strings.TrimSpace(display.Safe(agent.Text))))
		}),
	}, &cobra.Command{
		Use: "remove NAME", Short: "Delete an agent's file", Args: cobra.ExactArgs(1),
		RunE: withAgent(func(agent *config.Agent) error {
			if dir, err := home.Locate(); err != nil {
				return err
			} else if agent.Path == "" {
				return fmt.Errorf("%s is built in, and has no file: an agent that you add with its name replaces it", agent.Name)
			} else if origin := skills.Origin(dir, agent); origin == skills.Marketplace {
				return fmt.Errorf("%s was installed from a marketplace: see `orkas market installed`, and use `orkas market uninstall`", agent.Name)
			} else if origin == skills.Workspace {
				return fmt.Errorf("%s is this workspace's own: delete %s, or run `orkas trust --remove`", agent.Name, agent.Path)
			} else if agent.External != nil {
				if err := (external.Roster{Home: dir}).Revoke(agent.Name); err != nil {
					return err
				}
			}
			return os.Remove(agent.Path)
		}),
	})
	return cmd
}

// teamHere has the trusted workspace's and the marketplaces' agents too.
func teamHere(dir home.Home) (config.Team, error) {
	path, err := workspace()
	if err != nil {
		return nil, err
	}
	team, warnings, err := nodes.Team(dir, path)
	noteWarnings(warnings)
	return team, err
}

func withAgent(act func(*config.Agent) error) func(*cobra.Command, []string) error {
	return withHome(func(_ context.Context, dir home.Home, args []string) error {
		team, err := teamHere(dir)
		if err != nil {
			return err
		} else if agent := team.Find(args[0]); agent != nil && nodes.Remote(agent) {
			return fmt.Errorf("%s works on a node, which has its file: see `orkas node list`", agent.Name)
		} else if agent != nil {
			return act(agent)
		}
		return fmt.Errorf("there is no agent named %q: choose one of %s", args[0], strings.Join(team.Names(), ", "))
	})
}

func agentListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the agents", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHome(func(_ context.Context, dir home.Home, _ []string) error {
		team, err := teamHere(dir)
		if err != nil {
			return err
		}
		return printRows(*asJSON, team, "", "NAME\tFILE\tDESCRIPTION", func(a *config.Agent) []string {
			file := cmp.Or(a.Path, "built in")
			if nodes.Remote(a) {
				file = "on a node"
			}
			return []string{a.Name, file, map[bool]string{true: "(interactive) "}[a.Interactive] + a.Description}
		})
	})
	return cmd
}

func agentAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add FILE | NAME --description TEXT", Short: "Copy in an agent's file, Claude Code's too, or make one", Args: cobra.ExactArgs(1)}
	var draft config.Agent
	cmd.Flags().StringVar(&draft.Description, "description", "", "when the commander should use it")
	cmd.Flags().StringVar(&draft.Prompt, "prompt", "", "what it is told")
	cmd.Flags().StringVar(&draft.Model, "model", "", "its own `provider/model`")
	cmd.Flags().StringSliceVar(&draft.Tools, "tools", nil, "the only `TOOLS` that it may use")
	cmd.Flags().BoolVar(&draft.Interactive, "interactive", false, "let it keep the floor after a hand-off")
	cmd.RunE = withHome(func(_ context.Context, dir home.Home, args []string) (err error) {
		var agent *config.Agent
		if draft.Name = args[0]; cmd.Flags().NFlag() > 0 {
			agent, err = config.DraftAgent(draft)
		} else if agent, err = config.ReadAgent(args[0]); os.IsNotExist(err) {
			return usageError("there is no file %s: name an agent's file, or give a new agent a --description", args[0])
		}
		if err != nil {
			return err
		}
		path, err := config.SaveAgent(string(dir), agent)
		if err == nil {
			note(fmt.Sprintf("Added %s, as %s.", agent.Name, path))
		}
		return err
	})
	return cmd
}
