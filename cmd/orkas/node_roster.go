package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/nodes"
)

func nodeConnectCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "connect URL | -", Short: "Choose the hub or NATS cluster through which this machine reaches its nodes", Args: cobra.ExactArgs(1)}
	patience := cmd.Flags().Int("patience", 0, fmt.Sprintf("the `SECONDS` of silence after which a node counts as dead (at first %d)", nodes.DefaultPatience))
	cmd.RunE = withHome(func(_ context.Context, dir home.Home, args []string) error {
		url, err := secretArgument(args[0])
		if err != nil {
			return err
		}
		address, err := nodes.Connect(dir, url, *patience)
		if err == nil {
			note(fmt.Sprintf("Nodes are reached through %s. `orkas node add NAME --agent AGENT` adds one.", address))
		}
		return err
	})
	return cmd
}

func nodeDisconnectCommand() *cobra.Command {
	return &cobra.Command{
		Use: "disconnect", Short: "Forget the hub and the nodes, and leave them to other desktops", Args: cobra.NoArgs,
		RunE: withHome(func(_ context.Context, dir home.Home, _ []string) error { return nodes.Disconnect(dir) }),
	}
}

func nodeAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME --agent AGENT | NODE_URL", Short: "Trust a new node with some agents and print its URL, or trust one that another desktop added", Args: cobra.ExactArgs(1),
	}
	agents, asJSON := cmd.Flags().StringArray("agent", nil, "the `AGENTS` that it offers, as it names them"), jsonFlag(cmd)
	cmd.RunE = withHome(func(_ context.Context, dir home.Home, args []string) error {
		if byURL := args[0] == "-" || strings.Contains(args[0], "://"); byURL && len(*agents) > 0 {
			return usageError("a node's URL names its agents already: leave out --agent")
		} else if byURL {
			return adoptNode(dir, args[0])
		} else if len(*agents) == 0 {
			return usageError("name the agents that the node offers, as in --agent coder,reviewer")
		}
		invitation, err := nodes.Add(dir, args[0], *agents)
		if err != nil {
			return err
		} else if noteReplaced(dir, invitation.Agents); *asJSON {
			return printJSON(invitation)
		} else if invitation.Login != "" {
			note("This is a stock NATS cluster. Have its operator add this to the users of your account:\n" + invitation.Login)
		}
		note("On the other machine, in the folder where it is to work, run `orkas node 'URL'` with this URL. It is a secret, and is not shown again.")
		return printLine(os.Stdout, []byte(invitation.URL))
	})
	return cmd
}

func adoptNode(dir home.Home, argument string) error {
	url, err := secretArgument(argument)
	if err != nil {
		return err
	}
	p, err := nodes.Adopt(dir, url)
	if err == nil {
		note(fmt.Sprintf("Added %s, which offers %s.", p.Name, strings.Join(p.Agents, ", ")))
		noteReplaced(dir, p.Agents)
	}
	return err
}

func noteReplaced(dir home.Home, agents []string) {
	team, _ := config.LoadTeam(string(dir)) // a turn reports its faults
	for _, name := range agents {
		if team.Find(name) != nil {
			note(fmt.Sprintf("From the next turn, tasks for %s go to the nodes and not to this machine's own %[1]s.", name))
		}
	}
}

func nodeListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Ask the nodes how they stand", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHome(func(ctx context.Context, dir home.Home, _ []string) error {
		roster, err := nodes.LoadRoster(dir)
		if err != nil {
			return err
		}
		all, problem := nodes.Survey(ctx, dir, roster)
		err = printRows(*asJSON, all, "There are no nodes: `orkas node --help` shows how to add one.", "NAME\tSTATE\tAGENTS\tWORKSPACE", func(s nodes.Status) []string {
			state := "offline"
			if s.Online {
				state = fmt.Sprintf("%d of %d busy", s.Busy, s.Slots)
			}
			return []string{s.Name, state, strings.Join(s.Agents, ", "), s.Workspace}
		})
		return cmp.Or(problem, err)
	})
	return cmd
}

func nodeRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove NAME", Short: "Stop trusting a node, and have the hub disconnect it", Args: cobra.ExactArgs(1),
		RunE: withHome(func(_ context.Context, dir home.Home, args []string) error {
			warning, err := nodes.Remove(dir, args[0])
			if warning != "" {
				note(warning)
			}
			return err
		}),
	}
}
