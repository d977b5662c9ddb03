package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/connectors"
)

func mcpAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME [URL | -- COMMAND...]", Short: "Add a server, once it has answered", Args: cobra.MinimumNArgs(1),
		Example: `  orkas mcp add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  orkas mcp add tracker https://example.com/mcp --header 'Authorization: Bearer ${TRACKER_TOKEN}'
  orkas mcp add linear        # from the catalogue`,
	}
	var given connectors.Server
	flags := cmd.Flags()
	env := flags.StringArrayP("env", "e", nil, "give the command `NAME=VALUE`, or with NAME alone your own at each start")
	headers := flags.StringArrayP("header", "H", nil, "send `'NAME: VALUE'` to the URL")
	timeout := flags.Duration("timeout", 0, "give a call this long, not 10m")
	flags.StringVar(&given.Transport, "transport", "", "speak only `http` or sse to the URL")
	flags.StringVar(&given.Dir, "dir", "", "run the command in this `FOLDER`, not in one of its own")
	flags.StringVar(&given.OAuth.ClientID, "client-id", "", "sign in as the OAuth application with this `ID`")
	flags.StringVar(&given.OAuth.ClientSecret, "client-secret", "", "that application's `SECRET`")
	flags.StringSliceVar(&given.OAuth.Scopes, "scope", nil, "ask for this OAuth `SCOPE`")
	flags.Uint16Var(&given.OAuth.CallbackPort, "callback-port", 0, "have the browser come back to this loopback `PORT`")
	visit, asJSON := visitFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withSetting(func(ctx context.Context, _ *client.Client, setting connectors.Setting, args []string) error {
		given.Env, given.Headers, given.Timeout = connectors.Pairs(*env), connectors.Pairs(*headers), int((*timeout+time.Second-1)/time.Second)
		server, err := typedServer(given, args, cmd.ArgsLenAtDash())
		if err != nil {
			return exitError{exitUsage, err}
		}
		server = server.Anchored(setting.Workspace)
		note(map[bool]string{true: "Starting, with all the access that this shell has: ", false: "Connecting to "}[server.URL == ""] + server.Shown())
		listing, err := setting.Add(ctx, server, visit)
		if err != nil {
			return fmt.Errorf("%w\nNothing was added", err)
		} else if *asJSON {
			return printJSON(connectors.Connector{Server: server, Setting: setting}.Status())
		}
		return reportListing(server.Name, listing, nil)
	})
	return cmd
}

func typedServer(server connectors.Server, args []string, dash int) (connectors.Server, error) {
	switch server.Name = args[0]; {
	case dash == 0 || connectors.IsURL(args[0]):
		return server, errors.New("give the connector a name first")
	case len(args) == 2 && connectors.IsURL(args[1]):
		server.URL = args[1]
		if len(server.Env) > 0 || server.Dir != "" {
			return server, errors.New("--env and --dir are for a command: give a URL its secrets with --header")
		}
	case len(args) > 1 && dash != 1:
		return server, errors.New("after the name, give a URL that begins with https://, or -- and a command")
	case len(args) > 1:
		server.Command = args[1:]
	default:
		known, err := connectors.FromCatalogue(server.Name)
		if err != nil {
			return server, err
		} else if len(server.Headers) == 0 {
			server.Headers = known.Headers
		}
		server.Transport, server.Command, server.URL = known.Transport, known.Command, known.URL
		server, err = connectors.Custom(server)
		server.Name = known.Name
		return server, err
	}
	return connectors.Custom(server)
}

// visitFlag returns what sends the user to sign in.
func visitFlag(cmd *cobra.Command) func(address string) {
	noOpen := cmd.Flags().Bool("no-open", false, "only print the link to sign in at")
	return func(address string) {
		if note("Sign in at: " + address); !*noOpen {
			go openBrowser(address)
		}
	}
}

func mcpLoginCommand() *cobra.Command {
	var visit func(string)
	cmd := connectorChange("login", "Sign in to a connector, in the browser", func(ctx context.Context, c connectors.Connector) error {
		listing, err := c.SignIn(ctx, visit)
		return reportListing(c.Name, listing, err)
	})
	visit = visitFlag(cmd)
	return cmd
}

func mcpImportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE", Short: "Add the servers of an mcpServers JSON file, or of standard input for -", Args: cobra.ExactArgs(1)}
	dryRun, asJSON := cmd.Flags().Bool("dry-run", false, "only show what would be run"), jsonFlag(cmd)
	cmd.RunE = withSetting(func(ctx context.Context, _ *client.Client, setting connectors.Setting, args []string) error {
		servers, err := readServers(args[0], setting.Workspace)
		if err != nil {
			return err
		}
		// A person is shown all that they agree to. Anywhere else, the output may be kept in a log.
		for _, server := range servers {
			if canAsk() || *dryRun {
				note(server.Name + ": " + server.Verbatim())
			} else {
				note(server.Name + ": " + server.Shown())
			}
		}
		if *dryRun {
			return nil
		} else if canAsk() && !confirm(ctx, "Add these? Commands run outside the sandbox.") {
			return errors.New("nothing was added")
		}
		outcomes := setting.Import(ctx, servers)
		err = printRows(*asJSON, outcomes, "The file has no server to add.", "NAME\tADDED\tTOOLS\tPROBLEM", func(o connectors.Imported) []string {
			return []string{o.Name, map[bool]string{true: "yes", false: "no"}[o.Added], strconv.Itoa(o.Tools), o.Problem}
		})
		if !slices.ContainsFunc(outcomes, func(o connectors.Imported) bool { return o.Added }) {
			return cmp.Or(err, errors.New("nothing was added"))
		}
		return err
	})
	return cmd
}

// readServers takes relative paths in a file to be from its folder, or from the project whose editor keeps it in a folder such as .vscode.
func readServers(path, folder string) (_ []connectors.Server, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
		folder, _ = filepath.Abs(filepath.Dir(path))
		if user, _ := os.UserHomeDir(); slices.Contains([]string{".vscode", ".cursor", ".gemini"}, filepath.Base(folder)) && filepath.Dir(folder) != user {
			folder = filepath.Dir(folder)
		}
	}
	servers, skipped, err := connectors.Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be imported: %w", file.Name(), err)
	}
	for _, reason := range skipped {
		note(reason)
	}
	for i := range servers {
		servers[i] = servers[i].Anchored(folder)
	}
	return servers, nil
}
