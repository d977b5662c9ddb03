package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/home"
	"orkas/skills/market"
)

func marketCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "market", Short: "Add marketplaces, search them, and install skills and agents from them"}
	var request market.Request
	add := marketAction("add URL", "Clone a marketplace from https, ssh or a local path", cobra.ExactArgs(1), func(ctx context.Context, store market.Store, args []string, asJSON bool) (err error) {
		request.URL = args[0]
		if request.From, err = workspace(); err != nil {
			return err
		}
		m, err := store.Add(ctx, request)
		return reportMarketplace(asJSON, "Added", m, err)
	})
	sourceFlags(add, &request.Name, &request.Ref)
	cmd.AddCommand(add,
		marketAction("list", "List the marketplaces", cobra.NoArgs, listMarketplaces),
		marketAction("update [NAME...]", "Fetch some marketplaces again, or all", cobra.ArbitraryArgs, updateMarketplaces),
		marketAction("search [WORD...]", "Search what the marketplaces offer", cobra.ArbitraryArgs, searchMarketplaces),
		marketAction("install NAME[@MARKETPLACE]", "Install a skill, agent or plugin, or bring it up to its marketplace's version", cobra.ExactArgs(1), installItem),
		marketAction("installed", "List what is installed", cobra.NoArgs, listInstalled),
		&cobra.Command{
			Use: "uninstall NAME", Short: "Delete what was installed", Args: cobra.ExactArgs(1),
			RunE: withStore(marketplaces, func(ctx context.Context, store market.Store, args []string) error {
				return store.Uninstall(ctx, args[0])
			}),
		},
		&cobra.Command{
			Use: "remove NAME", Short: "Delete a marketplace, and keep what was installed from it", Args: cobra.ExactArgs(1),
			RunE: withStore(marketplaces, func(ctx context.Context, store market.Store, args []string) error { return store.Remove(ctx, args[0]) }),
		})
	return cmd
}

func marketplaces(_ context.Context, dir home.Home) market.Store {
	return market.Store{Home: dir, Environ: os.Environ()}
}

func marketAction(use, short string, args cobra.PositionalArgs, act func(ctx context.Context, store market.Store, args []string, asJSON bool) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withStore(marketplaces, func(ctx context.Context, store market.Store, args []string) error {
		return act(ctx, store, args, *asJSON)
	})
	return cmd
}

func reportMarketplace(asJSON bool, verb string, m market.Summary, err error) error {
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(m)
	}
	note(fmt.Sprintf("%s %s, at %.10s. Items: %d. `orkas market search` shows them.", verb, m.Name, m.Commit, m.Items))
	return nil
}

func listMarketplaces(_ context.Context, store market.Store, _ []string, asJSON bool) error {
	all, err := store.List()
	if err != nil {
		return err
	}
	return printRows(asJSON, all, "There are no marketplaces. `orkas market add URL` adds one.", "NAME\tITEMS\tCOMMIT\tSOURCE", func(m market.Summary) []string {
		return []string{m.Name, fmt.Sprint(m.Items), fmt.Sprintf("%.10s", m.Commit), strings.TrimSpace(m.URL + " " + m.Ref)}
	})
}

func updateMarketplaces(ctx context.Context, store market.Store, names []string, asJSON bool) error {
	all, err := store.List()
	if err != nil {
		return err
	} else if len(names) == 0 {
		for _, m := range all {
			names = append(names, m.Name)
		}
	}
	for _, name := range names {
		m, failure := store.Update(ctx, name)
		err = errors.Join(err, reportMarketplace(asJSON, "Updated", m, failure))
	}
	return err
}

func searchMarketplaces(_ context.Context, store market.Store, words []string, asJSON bool) error {
	offers, err := store.Search(strings.Join(words, " "))
	if err != nil {
		return err
	}
	return printRows(asJSON, offers, "Nothing matches. `orkas market list` shows where was searched.", "NAME\tKIND\tDESCRIPTION", func(o market.Offer) []string {
		if o.Unavailable != "" {
			o.Description = "(unavailable: " + o.Unavailable + ") " + o.Description
		}
		return []string{o.Name + "@" + o.Marketplace, o.Kind + map[bool]string{true: ", installed"}[o.Installed], o.Description}
	})
}

func installItem(ctx context.Context, store market.Store, args []string, asJSON bool) error {
	item, err := store.Install(ctx, args[0])
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(item)
	}
	note(fmt.Sprintf("Installed %s from %s. Skills: %d. Agents: %d.", item.Name, item.Marketplace, len(item.Skills), len(item.Agents)))
	noteAll("Note: ", item.Notes)
	return nil
}

func listInstalled(_ context.Context, store market.Store, _ []string, asJSON bool) error {
	all, err := store.Installed()
	if err != nil {
		return err
	}
	return printRows(asJSON, all, "Nothing is installed. `orkas market search` shows what there is.", "NAME\tSKILLS\tAGENTS\tCOMMIT", func(i market.Installed) []string {
		return []string{i.Name + "@" + i.Marketplace, fmt.Sprint(len(i.Skills)), fmt.Sprint(len(i.Agents)), fmt.Sprintf("%.10s", i.Commit)}
	})
}
