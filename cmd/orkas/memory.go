package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"orkas/internal/config"
	"orkas/internal/display"
	"orkas/internal/home"
	"orkas/internal/memory"
)

const maxEntryBytes = 64 << 10

func memoryCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "memory", Short: "View, edit, delete and export your profile and the agents' notes"}
	cmd.AddCommand(switchCommands("memory", "memory")...)
	cmd.AddCommand(memoryListCommand(), memorySearchCommand(), memoryAddCommand(), memoryExportCommand(),
		&cobra.Command{
			Use: "edit ID TEXT", Short: "Give an entry another text; - is standard input", Args: cobra.MinimumNArgs(2),
			RunE: withMemory(func(_ context.Context, desk memory.Desk, args []string) error {
				text, err := entryText(args[1:])
				if err != nil {
					return err
				}
				return desk.Edit(args[0], text)
			}),
		},
		eachEntryCommand("remove", "Delete entries for good", memory.Desk.Delete),
		eachEntryCommand("archive", "Take entries out of the prompt, and keep them for search", func(d memory.Desk, id string) error { return d.SetOlder(id, true) }),
		eachEntryCommand("restore", "Bring older entries back into the prompt", func(d memory.Desk, id string) error { return d.SetOlder(id, false) }),
	)
	return []*cobra.Command{cmd, reflectCommand(), evolutionCommand()}
}

// switchCommands are `on` and `off` for a table of config.toml.
func switchCommands(table, what string) (commands []*cobra.Command) {
	for _, word := range []string{"on", "off"} {
		commands = append(commands, &cobra.Command{
			Use: word, Short: fmt.Sprintf("Turn %s %s, from the next turn", what, word), Args: cobra.NoArgs,
			RunE: withHome(func(_ context.Context, dir home.Home, _ []string) error {
				return config.Switch(dir, table, word == "on")
			}),
		})
	}
	return commands
}

func withMemory(act func(context.Context, memory.Desk, []string) error) func(*cobra.Command, []string) error {
	return withHome(func(ctx context.Context, dir home.Home, args []string) error {
		here, err := workspace()
		if err != nil {
			return err
		}
		desk, err := memory.Open(dir, here, os.Environ(), storedKeys(dir))
		if err != nil {
			return err
		} else if err = act(ctx, desk, args); err == nil && !desk.Enabled {
			note("Memory is off, so no agent is given it: `orkas memory on` turns it on.")
		} else if _, full := errors.AsType[*memory.FullError](err); full {
			return fmt.Errorf("%w: make room with `orkas memory archive ID`, which keeps the entry for search", err)
		}
		return err
	})
}

// entryText is the arguments, or standard input for a lone -.
func entryText(args []string) (string, error) {
	if len(args) > 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	text, err := readPiped(maxEntryBytes + 1)
	if len(text) > maxEntryBytes {
		return "", errors.New("standard input is far longer than an entry may be: `orkas kb add` takes documents")
	}
	return string(text), err
}

func eachEntryCommand(name, short string, do func(memory.Desk, string) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " ID...", Short: short, Args: cobra.MinimumNArgs(1),
		RunE: withMemory(func(_ context.Context, desk memory.Desk, ids []string) (err error) {
			for _, id := range ids {
				err = errors.Join(err, do(desk, id))
			}
			return err
		}),
	}
}

func memoryListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the entries, with the conversation that wrote each", Args: cobra.NoArgs}
	asJSON, all := jsonFlag(cmd), cmd.Flags().Bool("all", false, "the older entries too")
	owner := cmd.Flags().String("agent", "", "only the notes of `NAME`, or for user the profile")
	cmd.RunE = withMemory(func(_ context.Context, desk memory.Desk, _ []string) error {
		shelves, err := desk.Shelves(*all)
		shelves = slices.DeleteFunc(shelves, func(s memory.Shelf) bool {
			return len(s.Entries) == 0 || !strings.EqualFold(cmp.Or(*owner, s.Owner), s.Owner)
		})
		if err == nil && len(shelves) == 0 && !*asJSON {
			note("There are no entries: `orkas memory add TEXT` adds one to your profile.")
		}
		for _, shelf := range shelves {
			if !*asJSON {
				fmt.Printf("%s: %d of %d characters\n", display.Safe(memory.Title(shelf.Owner)), shelf.Used, shelf.Limit)
			}
			err = cmp.Or(err, printEntries(*asJSON, shelf.Entries))
		}
		return err
	})
	return cmd
}

// printEntries gives each text whole, which a table would cut.
func printEntries(asJSON bool, entries []memory.Entry) (err error) {
	if asJSON {
		return printJSON(entries...)
	}
	for _, e := range entries {
		heading := fmt.Sprintf("%s  %s  by %s", e.ID, e.Written.Local().Format(time.DateOnly), e.Origin())
		if e.Older {
			heading += "  (older)"
		}
		if why := cmp.Or(e.Withheld, e.LeftOut); why != "" {
			heading += "  (not in the prompt: " + why + ")"
		}
		_, err = fmt.Printf("  %s\n    %s\n", display.Line(heading, 2*cellBytes), strings.ReplaceAll(display.Safe(e.Text), "\n", "\n    "))
	}
	return err
}

func memorySearchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "search QUERY", Short: "Find entries, older ones too", Args: cobra.MinimumNArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withMemory(func(ctx context.Context, desk memory.Desk, args []string) error {
		found, err := desk.Search(ctx, strings.Join(args, " "))
		if found.Note != "" {
			note(found.Note)
		}
		if err == nil && len(found.Entries) == 0 && !*asJSON {
			note("No entry matches.")
		}
		return cmp.Or(err, printEntries(*asJSON, found.Entries))
	})
	return cmd
}

func memoryAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add TEXT", Short: "Add an entry to your profile, and print its id; - is standard input", Args: cobra.MinimumNArgs(1)}
	asJSON, owner := jsonFlag(cmd), cmd.Flags().String("agent", "", "add it to the notes of `NAME` instead")
	cmd.RunE = withMemory(func(_ context.Context, desk memory.Desk, args []string) error {
		text, err := entryText(args)
		if err != nil {
			return err
		}
		entry, err := desk.Write(cmp.Or(*owner, memory.Profile), text)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(entry)
		}
		return printID(entry.ID, false)
	})
	return cmd
}

func memoryExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print every entry, as Markdown or JSON Lines", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withMemory(func(_ context.Context, desk memory.Desk, _ []string) error {
		if *asJSON {
			all, err := desk.All()
			return cmp.Or(err, printJSON(all...))
		}
		text, err := desk.Markdown()
		if err == nil {
			_, err = fmt.Print(display.Safe(text))
		}
		return err
	})
	return cmd
}
