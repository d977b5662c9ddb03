package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/config"
	"orkas/internal/display"
	"orkas/internal/home"
	"orkas/skills"
)

func skillCommands() []*cobra.Command {
	return []*cobra.Command{skillCommand(), packageCommand(), marketCommand(), trustCommand()}
}

func skillCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "skill", Short: "List, search, show, add and remove skills"}
	cmd.AddCommand(
		skillListCommand(&cobra.Command{Use: "list", Short: "List each skill's tier and what it shadows, and what was skipped", Args: cobra.NoArgs}),
		skillListCommand(&cobra.Command{Use: "search WORD...", Short: "Search the skills' names and descriptions", Args: cobra.MinimumNArgs(1)}),
		skillShowCommand(), skillAddCommand(), skillGlobalCommand(),
		&cobra.Command{
			Use: "remove NAME", Short: "Delete a custom skill", Args: cobra.ExactArgs(1),
			RunE: withSkills(func(c *skills.Catalogue, args []string) error { return c.Remove(args[0]) }),
		})
	return cmd
}

func withSkills(act func(c *skills.Catalogue, args []string) error) func(*cobra.Command, []string) error {
	return withHome(func(_ context.Context, dir home.Home, args []string) (err error) {
		sources := skills.Sources{Home: dir, UserHome: config.Environ(os.Environ()).UserHome()}
		if sources.Workspace, err = workspace(); err != nil {
			return err
		} else if sources.Config, err = config.Load(string(dir)); err != nil {
			return err
		}
		return act(skills.Load(sources), args)
	})
}

func noteWarnings(warnings []error) {
	for _, warning := range warnings {
		note("Warning: " + warning.Error())
	}
}

func skillListCommand(cmd *cobra.Command) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.RunE = withSkills(func(c *skills.Catalogue, words []string) error {
		noteWarnings(c.Warnings)
		rows, ifEmpty := c.Rows(strings.Join(words, " ")), "No skill matches."
		if len(words) == 0 {
			ifEmpty = "There are no skills. Add some with `orkas skill add`, `orkas pkg add` or `orkas market add`."
		}
		if *asJSON {
			return printJSON(rows...)
		}
		loaded := slices.DeleteFunc(slices.Clone(rows), func(r skills.Row) bool { return r.Skipped != "" })
		err := printRows(false, loaded, ifEmpty, "NAME\tTIER\tNOTE\tDESCRIPTION", func(r skills.Row) []string {
			return []string{r.Name, strings.TrimSpace(string(r.Tier) + " " + r.From), r.Note(), r.Description}
		})
		for _, r := range rows[len(loaded):] {
			fmt.Println(display.Safe(fmt.Sprintf("skipped %s (%s): %s", r.Path, r.Tier, r.Skipped)))
		}
		return err
	})
	return cmd
}

func skillShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Print a skill's instructions", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withSkills(func(c *skills.Catalogue, args []string) error {
		opened, err := c.Open(args[0], "")
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(opened)
		}
		note(fmt.Sprintf("%s, a %s skill, in %s", opened.Name, opened.Tier, opened.Dir()))
		return printLine(os.Stdout, []byte(display.Safe(opened.Text)))
	})
	return cmd
}

func skillAddCommand() *cobra.Command {
	return &cobra.Command{
		Use: "add FOLDER | NAME", Short: "Copy a skill's folder, or a skill of another tier, into your custom skills", Args: cobra.ExactArgs(1),
		RunE: withSkills(func(c *skills.Catalogue, args []string) error {
			name, leftOut, err := c.Add(args[0], c.Workspace)
			if err == nil {
				note(fmt.Sprintf("Added %s, in %s.", name, filepath.Join(c.Home.Skills(), name)))
				noteAll("Left out: ", leftOut)
			}
			return err
		}),
	}
}

func noteAll(prefix string, notes []string) {
	for _, text := range notes {
		note(prefix + text)
	}
}

func skillGlobalCommand() *cobra.Command {
	return &cobra.Command{
		Use: "global on|off", Short: "Load or ignore the skills in ~/.agents, ~/.claude and ~/.codex", Args: cobra.ExactArgs(1), ValidArgs: []string{"on", "off"},
		RunE: withHome(func(_ context.Context, dir home.Home, args []string) error {
			on, ok := map[string]bool{"on": true, "off": false}[strings.ToLower(args[0])]
			if !ok {
				return usageError("%q is neither on nor off", args[0])
			}
			text, err := config.Text(dir)
			if err != nil {
				return err
			}
			return config.Save(dir, config.WithBool(text, on, "skills", "global"))
		}),
	}
}
