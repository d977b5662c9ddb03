package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"orkas/internal/config"
	"orkas/internal/display"
	"orkas/internal/home"
	"orkas/internal/secrets"
)

// storedKeys warns of keys that cannot be read, since those in variables may do.
func storedKeys(dir home.Home) secrets.Stored {
	keys, err := secrets.Open(dir).Load()
	if err != nil {
		note("orkas: warning: " + err.Error())
	}
	return keys
}

func keyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "key", Short: "Keep providers' keys, encrypted"}
	cmd.AddCommand(keyListCommand(), &cobra.Command{
		Use:   "add PROVIDER",
		Short: "Store a key, typed or read from standard input; a provider's keys are tried in order",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError("name just the provider: the key is asked for, or read from standard input, to keep it out of the shell's history")
			}
			return nil
		},
		RunE: withHome(addKey),
	}, &cobra.Command{
		Use: "remove PROVIDER [N]", Short: "Remove a provider's stored keys, or only its Nth", Args: cobra.RangeArgs(1, 2), RunE: withHome(removeKey),
	})
	return cmd
}

func addKey(_ context.Context, dir home.Home, args []string) error {
	settings, err := config.Load(string(dir))
	if err != nil {
		return err
	}
	names := settings.Services(nil, nil).KeyOwners()
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, args[0]) })
	if at < 0 { // what was typed may be the key itself
		return usageError("there is no such provider: choose one of %s, or add yours to config.toml first", strings.Join(names, ", "))
	}
	key, err := readKey(names[at])
	if err != nil {
		return err
	}
	store := secrets.Open(dir)
	if err := store.Add(names[at], key); err != nil {
		return err
	}
	place, err := store.Place()
	note(fmt.Sprintf("Stored a key for %s, encrypted. The key to it is in %s.", names[at], place))
	return err
}

func readKey(provider string) (key string, err error) {
	var typed []byte
	if input := int(os.Stdin.Fd()); term.IsTerminal(input) {
		fmt.Fprintf(os.Stderr, "Key for %s (not shown): ", display.Safe(provider))
		typed, err = readUnseen(input)
		fmt.Fprintln(os.Stderr)
	} else {
		typed, err = readPiped(secrets.MaxKeyBytes + 1)
	}
	if err != nil {
		return "", fmt.Errorf("read the key: %w", err)
	} else if key, err = secrets.ParseKey(string(typed)); err != nil {
		return "", usageError("%w", err)
	} else if key == "" {
		return "", usageError("the key is empty: type it, or pipe it in")
	}
	return key, nil
}

// readUnseen reads a line with no echo, and leaves the terminal as it was after Ctrl-C too.
func readUnseen(input int) ([]byte, error) {
	state, err := term.MakeRaw(input)
	if err != nil {
		return nil, err
	}
	defer term.Restore(input, state) //nolint:errcheck // nothing more can be done for the terminal
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, io.Discard}, "").ReadPassword("")
	return []byte(line), err
}

func removeKey(_ context.Context, dir home.Home, args []string) error {
	number := 0
	if len(args) > 1 {
		if number, _ = strconv.Atoi(args[1]); number < 1 {
			return usageError("give the key's number, from `orkas key list`")
		}
	}
	return secrets.Open(dir).Remove(args[0], number)
}

func keyListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the stored keys, without their values", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHome(func(_ context.Context, dir home.Home, _ []string) error {
		keys, err := secrets.Open(dir).Load()
		if err != nil {
			return err
		}
		type row struct {
			Provider string `json:"provider"`
			Number   int    `json:"number"`
			Ending   string `json:"ending"`
		}
		var rows []row
		for _, name := range slices.Sorted(maps.Keys(keys)) {
			for i, key := range keys[name] {
				rows = append(rows, row{name, i + 1, secrets.Ending(key)})
			}
		}
		return printRows(*asJSON, rows, "No keys are stored: `orkas key add PROVIDER` stores one.", "PROVIDER\tN\tKEY",
			func(r row) []string { return []string{r.Provider, strconv.Itoa(r.Number), "…" + r.Ending} })
	})
	return cmd
}
