package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/display"
)

func syncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "sync", Short: "Keep conversations, agents, skills and memory the same on your devices",
		Example: "  orkas sync init \"$HUB_URL\"    # on the first device\n  orkas sync invite\n  orkas sync join CODE          # on the next\n  orkas sync live on",
	}
	nothing := func([]string) (control.Nothing, error) { return control.Nothing{}, nil }
	cmd.AddCommand(
		pairingCommand("init URL", "Start syncing through a hub, or move to another; - reads the URL from standard input", control.SyncInit,
			"This device is in a group. `orkas sync invite` lets another join, and `orkas sync live on` keeps them in step."),
		inviteCommand(),
		pairingCommand("join CODE", "Join the devices that made an invitation; - reads the code from standard input", control.SyncJoin,
			"This device has joined. `orkas sync now` syncs again, and `orkas sync live on` keeps it in step."),
		syncingCommand("now", "Send and receive what has changed", control.SyncNow, nothing, ""),
		liveCommand(), syncStatusCommand(), devicesCommand(),
		syncingCommand("remove DEVICE", "Take another device out of the group, so that it cannot read what follows", control.SyncRemove,
			func(args []string) (string, error) { return args[0], nil }, "The device is removed. It keeps what it has, and cannot read what follows."),
		syncingCommand("leave", "Take this device out of the group; it keeps what it has", control.SyncLeave, nothing, "This device no longer syncs."),
		syncingCommand("refill", "Replace the hub's data with the devices' own, after tampering or to free room", control.SyncRefill, nothing,
			"The hub has been refilled. The other devices add what it lacks when they next sync."),
	)
	return cmd
}

// syncingCommand makes a call that ends with a sync, and tells what that did.
func syncingCommand[Request any](use, short string, call control.Call[Request, control.Synced], request func(args []string) (Request, error), done string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " "))}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		asked, err := request(args)
		if err != nil {
			return err
		}
		synced, err := client.Call(ctx, c, call, asked)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(synced)
		}
		for _, notice := range synced.Notices {
			note(notice)
		}
		note(strings.TrimSpace(fmt.Sprintf("Sent %s, and received %s.\n%s", describeTraffic(synced.Sent), describeTraffic(synced.Received), done)))
		return nil
	})
	return cmd
}

func describeTraffic(t control.Traffic) string {
	var parts []string
	for i, count := range []int{t.Events, t.Files, t.Deletions} {
		if noun := []string{"event", "file", "deletion"}[i]; count == 1 {
			parts = append(parts, "1 "+noun)
		} else if count > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", count, noun))
		}
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

func pairingCommand(use, short string, call control.Call[control.Pairing, control.Synced], done string) *cobra.Command {
	var name string
	cmd := syncingCommand(use, short, call, func(args []string) (control.Pairing, error) {
		way, err := secretArgument(args[0])
		return control.Pairing{Way: way, Name: name}, err
	}, done)
	cmd.Flags().StringVar(&name, "name", "", "call this device `NAME` instead of by its host name")
	return cmd
}

func inviteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "invite", Short: "Print a code with which one more device can join", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	life := cmd.Flags().Duration("expires", control.InvitationLife, "let it be used for this `TIME`, up to 1h")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		invitation, err := client.Call(ctx, c, control.SyncInvite, *life)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(invitation)
		}
		return printLine(os.Stdout, []byte(invitation.Code))
	})
	return cmd
}

func liveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "live on|off", Short: "Sync whenever something changes, or only on demand", Args: cobra.ExactArgs(1), ValidArgs: []string{"on", "off"},
		RunE: withHost(func(ctx context.Context, c *client.Client, args []string) error {
			on := strings.EqualFold(args[0], "on")
			if !on && !strings.EqualFold(args[0], "off") {
				return usageError("give on or off")
			} else if err := config.SetLiveSync(c.Home(), on); err != nil {
				return err
			}
			status, err := client.Call(ctx, c, control.SyncState, control.Nothing{})
			if err == nil {
				note(describeLive(status))
			}
			if status.Problem != "" {
				note("Problem: " + status.Problem)
			}
			return err
		}),
	}
}

func describeLive(status control.SyncStatus) string {
	switch {
	case !status.Paired:
		return "Sync is not set up: `orkas sync init URL` starts it, and `orkas sync join CODE` joins devices that have it."
	case status.Live:
		return "Sync is live while Orkas's host runs, which any command starts."
	}
	return "Sync is on demand: `orkas sync now`."
}

func syncTime(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.Local().Format(time.DateTime)
}

func syncStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show how sync stands, without asking the hub", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		status, err := client.Call(ctx, c, control.SyncState, control.Nothing{})
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(status)
		}
		lines := []string{describeLive(status)}
		if status.Paired {
			lines = append(lines, "Hub: "+status.Hub, "Last synced: "+syncTime(status.Synced), fmt.Sprint("Conversations to send: ", status.Unsent))
		}
		if status.Problem != "" {
			lines = append(lines, "Problem: "+status.Problem)
		}
		for _, notice := range status.Notices {
			lines = append(lines, syncTime(notice.Time)+"  "+notice.Text)
		}
		return printLine(os.Stdout, []byte(display.Safe(strings.Join(lines, "\n"))))
	})
	return cmd
}

func devicesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "devices", Short: "List the group's devices, as of the last sync", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		status, err := client.Call(ctx, c, control.SyncState, control.Nothing{})
		if err != nil {
			return err
		}
		return printRows(*asJSON, status.Devices, describeLive(status), "ID\tNAME\tLAST WROTE\t", func(d control.Device) []string {
			remark := ""
			if d.Removed {
				remark = "removed"
			} else if d.This {
				remark = "this device"
			}
			return []string{d.ID, d.Name, syncTime(d.Wrote), remark}
		})
	})
	return cmd
}
