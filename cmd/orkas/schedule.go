package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/schedule"
)

const scheduleTime = "Mon 2 Jan 2006 15:04 MST"

func scheduleCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "schedule", Short: "Run prompts at set times"}
	cmd.AddCommand(scheduleAddCommand(), scheduleListCommand(), scheduleRunCommand(), scheduleRunsCommand(),
		scheduleSwitchCommand("pause NAME", "Start no more runs until it is resumed", control.PauseSchedule),
		scheduleSwitchCommand("resume NAME", "Run it again from its next time on", control.ResumeSchedule),
		&cobra.Command{
			Use: "remove NAME", Short: "Remove a schedule; the conversations of its runs stay", Args: cobra.ExactArgs(1),
			RunE: withHost(func(ctx context.Context, c *client.Client, args []string) error {
				_, err := client.Call(ctx, c, control.RemoveSchedule, args[0])
				return err
			}),
		})
	return []*cobra.Command{cmd, serviceCommand()}
}

func scheduleAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add CRON PROMPT",
		Short: "Run a prompt in the current folder at the times that a cron expression names",
		Long: `Run a prompt in the current folder at the times that a cron expression names: minute, hour, day,
month and weekday. Each run is a conversation of its own. It has this terminal's PATH but not the keys
in its variables, so store one with ` + "`orkas key add`" + `. A PROMPT of - stands for standard input.`,
		Example: `  orkas schedule add "30 8 * * mon-fri" "Run the tests, and say what broke"`,
		Args:    cobra.MinimumNArgs(2),
	}
	var s control.Schedule
	flags, asJSON := cmd.Flags(), jsonFlag(cmd)
	flags.StringVar(&s.Name, "name", "", "call it `NAME`, and not after its prompt")
	flags.StringVar(&s.Zone, "tz", "", "read the times in this `ZONE`, such as Europe/Berlin, and not in this terminal's")
	flags.StringVar(&s.Agent, "agent", "", "address the agent with this `NAME`")
	flags.StringVar(&s.Model, "model", "", "use this `provider/model`")
	flags.StringVar((*string)(&s.Approve), "approve", string(control.ApproveAsk), "answer requests for approval with `ask|deny|all`")
	flags.Float64Var(&s.Budget.USD, "budget", 0, "start no model call once a run has cost this many `USD`")
	flags.IntVar(&s.Budget.Tokens, "budget-tokens", 0, fmt.Sprintf("the same for `N` tokens; with neither budget, %d", schedule.DefaultTokens))
	patience := flags.Duration("answer-timeout", schedule.DefaultPatience, "refuse a request for approval that nobody has answered in this `TIME`")
	writable := flags.StringArray("grant", nil, "let its runs read and write `FOLDER`")
	readable := flags.StringArray("grant-read", nil, "let its runs read `FOLDER`")
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) (err error) {
		if flags.Changed("budget") && (!(s.Budget.USD > 0) || math.IsInf(s.Budget.USD, 0)) || flags.Changed("budget-tokens") && s.Budget.Tokens < 1 || *patience <= 0 {
			return usageError("a budget or a timeout must be more than 0")
		} else if s.Prompt, err = readPrompt(args[1:]); err != nil {
			return err
		} else if s.Workspace, err = workspace(); err != nil {
			return err
		}
		for i, folder := range append(*writable, *readable...) {
			if folder, err = filepath.Abs(folder); err != nil {
				return err
			}
			s.Grants = append(s.Grants, control.ScheduleGrant{Path: folder, ReadOnly: i >= len(*writable)})
		}
		s.Cron, s.Environ, s.PatienceSeconds = args[0], os.Environ(), patience.Seconds()
		added, err := client.Call(ctx, c, control.AddSchedule, s)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(added)
		}
		note(fmt.Sprintf("It first runs on %s. After the machine restarts, it runs once a command such as `orkas schedule list` has started the host, or always with `orkas service install`.", nextRun(added)))
		return printLine(os.Stdout, []byte(added.Name))
	})
	return cmd
}

func nextRun(s control.ScheduleStatus) string {
	zone, err := schedule.LoadZone(s.Zone)
	if err != nil || s.Next.IsZero() {
		return cmp.Or(s.Problem, "paused")
	}
	return s.Next.In(zone).Format(scheduleTime)
}

func runStatus(run *control.Run) string {
	if run == nil {
		return "none"
	}
	return cmp.Or(map[events.Status]string{events.InProgress: "running", events.Blocked: "waiting for you"}[run.Status], string(run.Status))
}

func scheduleListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the schedules", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
		list, err := client.Call(ctx, c, control.ListSchedules, control.Nothing{})
		if err != nil {
			return err
		}
		return printRows(*asJSON, list, "There are no schedules: `orkas schedule add CRON PROMPT` adds one.", "NAME\tCRON\tNEXT\tLAST RUN\tPROMPT",
			func(s control.ScheduleStatus) []string {
				return []string{s.Name, s.Cron, nextRun(s), runStatus(s.Last), events.Headline(s.Prompt, 60)}
			})
	})
	return cmd
}

func scheduleSwitchCommand(use, short string, call control.Call[string, control.ScheduleStatus]) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		switch s, err := client.Call(ctx, c, call, args[0]); {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(s)
		case s.Paused:
			note(s.Name + " is paused.")
		default:
			note(fmt.Sprintf("%s next runs on %s.", s.Name, nextRun(s)))
		}
		return nil
	})
	return cmd
}

func scheduleRunCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "run NAME", Short: "Start a run now, and print its conversation's id", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		order := control.RunOrder{Name: args[0], Conversation: events.NewID()}
		// The order is repeated until its conversation exists, so that the id can be used at once.
		for ; ; time.Sleep(10 * time.Millisecond) {
			run, err := client.Call(ctx, c, control.RunSchedule, order)
			if err != nil {
				return err
			} else if _, err := c.Find(ctx, control.Query{ID: run.Conversation}); err == nil {
				return printID(run.Conversation, *asJSON)
			} else if run.Status == events.Failed {
				return fmt.Errorf("the run could not start: %s", run.Text)
			}
		}
	})
	return cmd
}

func scheduleRunsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runs NAME", Short: "List a schedule's latest runs, newest first", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		runs, err := client.Call(ctx, c, control.ListRuns, args[0])
		if err != nil {
			return err
		}
		return printRows(*asJSON, runs, "It has not run yet: `orkas schedule run NAME` starts a run now.", "CONVERSATION\tSTARTED\tSTATUS\tOUTCOME", func(run control.Run) []string {
			return []string{run.Conversation, run.Started.Local().Format(scheduleTime), runStatus(&run), run.Text}
		})
	})
	return cmd
}
