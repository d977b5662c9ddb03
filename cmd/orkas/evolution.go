package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/evolution"
	"orkas/internal/home"
)

func toTheMinute(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func printSafely(format string, args ...any) { fmt.Println(display.Safe(fmt.Sprintf(format, args...))) }

func reflectCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reflect", Short: "Have the agents that are due learn from their recent work, now", Args: cobra.NoArgs}
	asJSON, agent := jsonFlag(cmd), cmd.Flags().String("agent", "", "only the agent `NAME`, whether or not it is due")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		here, err := workspace()
		if err != nil {
			return err
		}
		terminal := control.Terminal{Workspace: here, Environ: os.Environ(), Keys: storedKeys(c.Home())}
		round, err := client.Call(ctx, c, control.Reflect, control.Reflecting{Terminal: terminal, Agent: *agent})
		if err != nil {
			return err
		} else if *asJSON {
			err = printJSON(round.Verdicts...)
		} else {
			printVerdicts(round.Verdicts)
		}
		if slices.ContainsFunc(round.Verdicts, func(v control.Verdict) bool { return v.Status == events.Failed }) {
			return errors.New("not every reflection worked: those agents stay due")
		}
		return err
	})
	return cmd
}

func printVerdicts(verdicts []control.Verdict) {
	for _, v := range verdicts {
		printSafely("%s %s: %s", v.Agent, map[events.Status]string{events.Done: "reflected", events.Failed: "failed", events.Skipped: "did not reflect"}[v.Status], v.Reason)
		if v.Usage != nil {
			printSafely("  %s", describeUsage(v.Usage))
		}
		for _, id := range v.Changes {
			printSafely("  orkas evolution diff %s", id)
		}
	}
}

func evolutionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "evolution", Short: "See what agents have learnt by reflection, and revert it"}
	cmd.AddCommand(switchCommands("evolution", "self-evolution")...)
	cmd.AddCommand(evolutionStatusCommand(), evolutionListCommand(), evolutionShowCommand(), evolutionDiffCommand(), evolutionRevertCommand())
	return cmd
}

func withEvolution(act func(evolution.Store, []string) error) func(*cobra.Command, []string) error {
	return withHome(func(_ context.Context, dir home.Home, args []string) error {
		return act(evolution.Store{Home: dir}, args)
	})
}

func evolutionStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Say which agents are due and why, and what the last round did", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		here, err := workspace()
		if err != nil {
			return err
		}
		prospects, err := client.Call(ctx, c, control.Outlook, here)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(prospects)
		case !prospects.Enabled:
			fmt.Println("Self-evolution is off: `orkas evolution on` turns it on.")
		case prospects.Next.IsZero():
			fmt.Println("The first round is 12 hours after your next turn.")
		default:
			fmt.Println(display.Safe(cmp.Or(prospects.Waiting, "The next round is due at "+toTheMinute(prospects.Next)+".")))
		}
		for _, agent := range prospects.Agents {
			fmt.Printf("%s is %s: %s\n", agent.Agent, map[bool]string{true: "due", false: "not due"}[agent.Due], agent.Reason)
			for _, signal := range agent.Signals {
				printSafely("  %s", signal)
			}
		}
		if last := prospects.Last; last != nil {
			fmt.Printf("\nThe last round, at %s:\n", toTheMinute(last.Time))
			printVerdicts(last.Verdicts)
		}
		return nil
	})
	return cmd
}

func evolutionListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the changes that reflections have made, newest first", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withEvolution(func(store evolution.Store, _ []string) error {
		changes, err := store.Changes()
		return errors.Join(err, printRows(*asJSON, changes, "No reflection has changed anything.", "ID\tTIME\tAGENT\tCHANGE\tREASON", func(c evolution.Change) []string {
			return []string{c.ID, toTheMinute(c.Time), c.Agent, c.Summary() + map[bool]string{false: " (reverted)"}[c.Reverted.IsZero()], c.Reason}
		}))
	})
	return cmd
}

func evolutionShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show AGENT", Short: "Print an agent's competence profile and private skills", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withAgent(func(agent *config.Agent) error {
		dir, _ := home.Locate() // the agent was read from it
		learnt, err := evolution.Store{Home: dir}.Learnt(agent.Name)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(learnt)
		}
		parts := []string{learnt.Lines()}
		for _, name := range slices.Sorted(maps.Keys(learnt.Skills)) {
			parts = append(parts, learnt.Skills[name])
		}
		return printLine(os.Stdout, []byte(display.Safe(cmp.Or(strings.TrimSpace(strings.Join(parts, "\n")), agent.Name+" has learnt nothing yet."))))
	})
	return cmd
}

func evolutionDiffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diff ID", Short: "Show a change, with its evidence and cost", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withEvolution(func(store evolution.Store, args []string) error {
		c, err := store.Change(args[0])
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(c.Shown())
		}
		printSafely("%s %s, at %s\nReason: %s\nCost of the reflection: %s, %s",
			c.Agent, c.Summary(), toTheMinute(c.Time), cmp.Or(c.Reason, "none given"), c.Model, describeUsage(cmp.Or(c.Usage, &events.Usage{})))
		for _, signal := range c.Evidence {
			printSafely("Evidence: %s", signal)
		}
		if !c.Reverted.IsZero() {
			printSafely("Reverted at %s", toTheMinute(c.Reverted))
		}
		_, err = fmt.Print("\n", display.Patch(os.Stdout, c.Shown().Diff))
		return err
	})
	return cmd
}

func evolutionRevertCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revert ID", Short: "Take a change back, from the next turn", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withEvolution(func(store evolution.Store, args []string) error {
		c, err := store.Revert(args[0])
		if err == nil && *asJSON {
			return printJSON(c)
		} else if err == nil {
			note(fmt.Sprintf("Reverted %s, in which %s %s.", c.ID, c.Agent, c.Summary()))
		}
		return err
	})
	return cmd
}
