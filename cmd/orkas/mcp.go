package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/connectors"
	"orkas/internal/display"
)

func connectorCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "mcp", Short: "Connect MCP servers, whose tools agents can then use"}
	cmd.AddCommand(
		mcpListCommand(), mcpShowCommand(), mcpCatalogueCommand(), mcpAddCommand(), mcpImportCommand(), mcpCallCommand(), mcpReadCommand(), mcpPromptCommand(),
		connectorChange("remove", "Remove a connector, with its sign-in and its permissions", func(_ context.Context, c connectors.Connector) error { return c.Remove() }),
		connectorChange("enable", "Offer a connector to agents again, from the next turn", func(_ context.Context, c connectors.Connector) error { return c.Enable(true) }),
		connectorChange("disable", "Keep a connector from agents, from the next turn", func(_ context.Context, c connectors.Connector) error { return c.Enable(false) }),
		connectorChange("logout", "Forget a connector's sign-in", func(_ context.Context, c connectors.Connector) error { return c.SignOut() }),
		connectorChange("refresh", "Connect afresh, and list what a connector offers again", func(ctx context.Context, c connectors.Connector) error {
			listing, err := c.Refresh(ctx)
			return reportListing(c.Name, listing, err)
		}),
		mcpLoginCommand(),
	)
	return []*cobra.Command{cmd, permissionCommand()}
}

// withSetting makes a command's body of an action on the connectors of this terminal.
func withSetting(act func(context.Context, *client.Client, connectors.Setting, []string) error) func(*cobra.Command, []string) error {
	return withClient(nil, func(ctx context.Context, c *client.Client, args []string) error {
		folder, err := workspace()
		if err != nil {
			return err
		}
		ctx, release := untilInterrupted(ctx)
		defer release()
		return act(ctx, c, connectors.Setting{Home: c.Home(), Environ: os.Environ(), Workspace: folder}, args)
	})
}

// withConnector is withSetting for the connector that the first argument names.
func withConnector(act func(context.Context, *client.Client, connectors.Connector, []string) error) func(*cobra.Command, []string) error {
	return withSetting(func(ctx context.Context, host *client.Client, setting connectors.Setting, args []string) error {
		c, err := setting.Find(args[0])
		if err != nil {
			return err
		}
		return act(ctx, host, c, args[1:])
	})
}

func connectorChange(verb, short string, change func(context.Context, connectors.Connector) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
		RunE: withConnector(func(ctx context.Context, host *client.Client, c connectors.Connector, _ []string) error {
			err := change(ctx, c)
			if err == nil {
				host.DropConnector(ctx, c.Name)
			}
			return err
		}),
	}
}

func reportListing(name string, listing *connectors.Listing, err error) error {
	if err != nil {
		return err
	}
	for _, warning := range listing.Warnings {
		note(name + ": " + warning)
	}
	note(fmt.Sprintf("%s is connected. Tools: %d, resources: %d, prompts: %d.", name, len(listing.Tools), len(listing.Resources), len(listing.Prompts)))
	return nil
}

func mcpListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the connectors, without starting any", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withSetting(func(_ context.Context, _ *client.Client, setting connectors.Setting, _ []string) error {
		all, warnings, err := setting.Load(nil)
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			note(warning)
		}
		var rows []connectors.Status
		for _, c := range all {
			rows = append(rows, c.Status())
		}
		return printRows(*asJSON, rows, "There is no connector: `orkas mcp add` adds one.", "NAME\tTOOLS\tFROM\tTRANSPORT\tTARGET", func(s connectors.Status) []string {
			tools := "unknown"
			if s.Disabled {
				tools = "disabled"
			} else if s.Tools != nil {
				tools = strconv.Itoa(*s.Tools)
			}
			return []string{s.Name, tools, map[bool]string{true: "you", false: "workspace"}[s.Origin == ""], s.Transport, s.Target}
		})
	})
	return cmd
}

func mcpCatalogueCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "catalogue", Aliases: []string{"catalog"}, Short: "List the well-known servers, which are added by name alone", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		return printRows(*asJSON, connectors.Catalogue(), "", "NAME\tFOR\tTARGET", func(k connectors.Known) []string { return []string{k.Name, k.Description, k.Verbatim()} })
	}
	return cmd
}

func mcpShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Show a connector's tools, resources and prompts", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withConnector(func(ctx context.Context, _ *client.Client, c connectors.Connector, _ []string) (err error) {
		listing := c.Listing()
		if listing == nil {
			if listing, err = c.Refresh(ctx); err != nil {
				return err
			}
		}
		if *asJSON {
			return printJSON(struct {
				Connector connectors.Status `json:"connector"`
				*connectors.Listing
			}{c.Status(), listing})
		}
		table := newTable()
		row := func(kind, name, description string) {
			fmt.Fprintf(table, "%s\t%s\t%s\n", kind, display.Line(name, cellBytes), display.Safe(events.Headline(description, 100)))
		}
		fmt.Println(display.Safe(c.Name + ": " + c.Masked()))
		for _, tool := range listing.Tools {
			row("tool", tool.Name, tool.Description)
		}
		for _, resource := range listing.Resources {
			row("resource", resource.URI, resource.Description)
		}
		for _, prompt := range listing.Prompts {
			row("prompt", prompt.Name+"("+strings.Join(prompt.Arguments, ", ")+")", prompt.Description)
		}
		for _, warning := range listing.Warnings {
			note(warning)
		}
		return table.Flush()
	})
	return cmd
}
