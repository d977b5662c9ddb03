package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/home"
)

type action func(ctx context.Context, c *client.Client, args []string) error

// withHost makes a command's body of an action that starts a host if it needs one.
func withHost(act action) func(*cobra.Command, []string) error { return withClient(client.Launch, act) }

func withClient(launch client.Launcher, act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := home.Locate()
		if err != nil {
			return err
		}
		c := client.New(dir, launch)
		defer c.Close()
		return act(cmd.Context(), c, args)
	}
}

// withHome makes a command's body of an action that needs no host.
func withHome(act func(ctx context.Context, dir home.Home, args []string) error) func(*cobra.Command, []string) error {
	return withClient(nil, func(ctx context.Context, c *client.Client, args []string) error { return act(ctx, c.Home(), args) })
}

// conversationCommand starts a command whose one optional argument is a conversation's id.
func conversationCommand(use, short string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeIDs}
}

func completeIDs(cmd *cobra.Command, args []string, prefix string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		// A shell has no way to show an error here.
		_ = withHost(func(ctx context.Context, c *client.Client, _ []string) error {
			listings, err := c.List(ctx, control.Query{ID: prefix, Limit: tableRows})
			for _, listing := range listings {
				ids = append(ids, cobra.CompletionWithDesc(listing.ID, display.Safe(listing.Title)))
			}
			return err
		})(cmd, nil)
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// workspace is the current folder, without symbolic links.
func workspace() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("the current folder cannot be read (%w): change to one that exists", err)
	}
	if dir, err = filepath.EvalSymlinks(dir); !utf8.ValidString(dir) {
		return "", fmt.Errorf("the path %q is not UTF-8: rename that folder", dir)
	}
	return dir, err
}

// queryFor picks the conversation that args name, or else this workspace's latest.
func queryFor(args []string) (control.Query, error) {
	if len(args) == 0 {
		dir, err := workspace()
		return control.Query{Workspace: dir}, err
	}
	if args[0] == "" {
		return control.Query{}, usageError("the conversation's id is empty")
	}
	return control.Query{ID: args[0]}, nil
}

func find(ctx context.Context, c *client.Client, args []string) (control.Listing, error) {
	query, err := queryFor(args)
	if err != nil {
		return control.Listing{}, err
	}
	return c.Find(ctx, query)
}

// findNamed finds the conversation that the flag --conversation names, or else this workspace's latest.
func findNamed(cmd *cobra.Command, c *client.Client) (control.Listing, error) {
	if flag := cmd.Flag("conversation"); flag.Changed {
		return find(cmd.Context(), c, []string{flag.Value.String()})
	}
	return find(cmd.Context(), c, nil)
}

// continueFlags returns a function that finds the conversation to continue, or gives an empty listing for a new one.
func continueFlags(cmd *cobra.Command) func(*client.Client) (control.Listing, error) {
	latest := cmd.Flags().BoolP("continue", "c", false, "continue this folder's latest conversation")
	cmd.Flags().String("conversation", "", "continue the conversation with this `ID`")
	cmd.MarkFlagsMutuallyExclusive("continue", "conversation")
	return func(c *client.Client) (control.Listing, error) {
		if cmd.Flags().Changed("conversation") {
			return findNamed(cmd, c)
		} else if !*latest {
			return control.Listing{}, nil
		}
		dir, err := workspace()
		if err != nil {
			return control.Listing{}, err
		}
		return c.Find(cmd.Context(), control.Query{Workspace: dir, Own: true})
	}
}

func describe(ctx context.Context, c *client.Client, args []string) (control.Status, error) {
	query, err := queryFor(args)
	if err != nil {
		return control.Status{}, err
	}
	return c.Status(ctx, query)
}

// untilInterrupted returns a context that ends with Ctrl-C or a request to terminate.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return ctx, stop
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print one JSON object a line")
}

func printJSON[Value any](values ...Value) error {
	out := bufio.NewWriter(os.Stdout)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return out.Flush()
}

func printLine(out io.Writer, raw []byte) error {
	_, err := fmt.Fprintf(out, "%s\n", raw)
	return err
}

// note tells the user something beside the command's output.
func note(text string) { fmt.Fprintln(os.Stderr, display.Safe(text)) }
