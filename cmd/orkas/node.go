package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/home"
	"orkas/internal/host"
	"orkas/internal/nodes"
)

func nodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "node [URL | -]", Short: "Work for another machine's commander, or manage the machines that work for this one", Args: cobra.MaximumNArgs(1),
		Long: "Offers this machine's agents through a hub, working in the current folder, until it is interrupted.\n" +
			"The URL comes from `orkas node add` on the desktop, and is kept for the next time. With - it is read from standard input.",
		Example: `  orkas node connect 'HUB_URL'         # on the desktop
  orkas node add big --agent coder     # on the desktop: prints the node's URL
  orkas node 'NODE_URL' --slots 4      # on the other machine`,
	}
	node := &nodes.Node{}
	cmd.Flags().IntVar(&node.Slots, "slots", 4, "how many tasks to work on at once")
	cmd.Flags().StringVar(&node.Terminal.Model, "model", "", "the `provider/model` for agents that have none of their own")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(nil, func(ctx context.Context, c *client.Client, args []string) (err error) {
		if node.Slots < 1 || node.Slots > nodes.MaxSlots {
			return usageError("--slots takes a number from 1 to %d", nodes.MaxSlots)
		} else if node.Pairing, err = pairing(c.Home(), args); err != nil {
			return err
		}
		node.Terminal = control.Terminal{Model: node.Terminal.Model, Environ: os.Environ(), Keys: storedKeys(c.Home())}
		if node.Terminal.Workspace, err = workspace(); err != nil {
			return err
		} else if err := replaceIdleHost(ctx, c); err != nil {
			return err
		}
		return serveNode(ctx, c.Home(), node, len(args) > 0, *asJSON)
	})
	cmd.AddCommand(nodeConnectCommand(), nodeDisconnectCommand(), nodeAddCommand(), nodeListCommand(), nodeRemoveCommand())
	return cmd
}

func pairing(dir home.Home, args []string) (p nodes.Pairing, _ error) {
	if len(args) == 0 {
		kept, err := nodes.Kept(dir).Load()
		if err != nil {
			return p, err
		} else if kept == nil {
			return p, usageError("give the URL that `orkas node add` printed on the desktop")
		}
		return *kept, nil
	}
	url, err := secretArgument(args[0])
	if err == nil {
		p, err = nodes.ParsePairing(url)
	}
	if errors.Is(err, nodes.ErrNotPairing) {
		return p, exitError{exitUsage, err}
	}
	return p, err
}

// replaceIdleHost makes way for the node, which is its home's host.
func replaceIdleHost(ctx context.Context, c *client.Client) error {
	defer c.Close()
	info, err := c.Host(ctx)
	if errors.Is(err, client.ErrNoHost) {
		return nil
	} else if err != nil {
		return err
	} else if info.Foreground || info.Conversations > 0 || info.HasJobs {
		return fmt.Errorf("a node or a host, process %d, is at work in %s: end it with `orkas host stop`, or give this node its own ORKAS_HOME", info.PID, c.Home())
	}
	return c.StopHost(ctx)
}

func serveNode(ctx context.Context, dir home.Home, node *nodes.Node, keep, asJSON bool) error {
	ctx, release := untilInterrupted(ctx)
	defer release()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lost := make(chan error, 1)
	node.Lost = func(err error) {
		select {
		case lost <- err:
		default:
		}
		stop()
	}
	err := host.Serve(ctx, host.Options{Home: dir, Log: stderrLog(), Node: node}, func() {
		if keep {
			if err := nodes.Kept(dir).Update(func(kept **nodes.Pairing) error { *kept = &node.Pairing; return nil }); err != nil {
				note("orkas: warning: the URL could not be kept for the next time: " + err.Error())
			}
		}
		if asJSON {
			_ = printJSON(nodes.Status{Name: node.Name, Agents: node.Agents, Online: true, Slots: node.Slots, Workspace: node.Terminal.Workspace})
		} else {
			fmt.Println(display.Safe(fmt.Sprintf("The node %s offers %s in %s. Slots: %d.", node.Name, strings.Join(node.Agents, ", "), node.Terminal.Workspace, node.Slots)))
		}
	})
	if err == nil && len(lost) > 0 {
		return <-lost
	}
	return err
}
