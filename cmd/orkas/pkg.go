package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/forms"
	"orkas/internal/home"
	"orkas/skills/packs"
)

func packageCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "pkg", Short: "Add and manage packages: git repositories of skills and commands"}
	cmd.AddCommand(packageAddCommand(), packageListCommand(), packageUpdateCommand(), packageDepsCommand(),
		packageSwitchCommand("enable", "Turn a package's skills and commands back on", true),
		packageSwitchCommand("disable", "Turn a package's skills and commands off, and keep it", false),
		&cobra.Command{
			Use: "remove NAME", Short: "Delete a package", Args: cobra.ExactArgs(1),
			RunE: withStore(packages, func(ctx context.Context, store packs.Store, args []string) error { return store.Remove(ctx, args[0]) }),
		})
	return cmd
}

// withStore makes a command's body of an action on a store of clones, which Ctrl-C interrupts.
func withStore[Store any](open func(context.Context, home.Home) Store, act func(context.Context, Store, []string) error) func(*cobra.Command, []string) error {
	return withHome(func(ctx context.Context, dir home.Home, args []string) error {
		ctx, stop := untilInterrupted(ctx)
		defer stop()
		return act(ctx, open(ctx, dir), args)
	})
}

func packages(ctx context.Context, dir home.Home) packs.Store {
	return packs.Store{Home: dir, Environ: os.Environ(), Ask: func(p packs.Package) packs.Consent { return askDependencies(ctx, p) }}
}

// askDependencies leaves the question open where nobody answers it.
func askDependencies(ctx context.Context, p packs.Package) packs.Consent {
	if !canAsk() {
		return ""
	}
	note(p.Name + " has dependencies. Installing them runs its code and theirs outside the sandbox, now and at each update:")
	for _, step := range p.Installers {
		note("  " + step.String())
	}
	line, err := readLine(ctx, "Install them? [y/N] ")
	if err != nil {
		return ""
	}
	yes, _ := forms.YesOrNo(line)
	return packs.Answer(yes)
}

// sourceFlags are those of a command that clones.
func sourceFlags(cmd *cobra.Command, name, ref *string) {
	cmd.Flags().StringVar(name, "name", "", "the `NAME` to give it, in place of the repository's")
	cmd.Flags().StringVar(ref, "ref", "", "the branch, tag or commit to follow")
}

func packageAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add URL", Short: "Clone a package from https, ssh or a local path", Args: cobra.ExactArgs(1)}
	var request packs.Request
	sourceFlags(cmd, &request.Name, &request.Ref)
	yes := cmd.Flags().Bool("deps", false, "install its dependencies without asking")
	no := cmd.Flags().Bool("no-deps", false, "do not install its dependencies")
	cmd.MarkFlagsMutuallyExclusive("deps", "no-deps")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withStore(packages, func(ctx context.Context, store packs.Store, args []string) (err error) {
		if *yes || *no {
			store.Ask = func(packs.Package) packs.Consent { return packs.Answer(*yes) }
		}
		request.URL = args[0]
		if request.From, err = workspace(); err != nil {
			return err
		}
		p, err := store.Add(ctx, request)
		return reportPackage(*asJSON, "Added", p, err)
	})
	return cmd
}

func reportPackage(asJSON bool, verb string, p packs.Package, err error) error {
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(p)
	}
	note(fmt.Sprintf("%s %s, at %.10s. Skills: %d. Commands: %s.", verb, p.Name, p.Commit, len(p.Skills), cmp.Or(strings.Join(p.Commands, ", "), "none")))
	noteAll("Note: ", p.Notes)
	if len(p.Installers) > 0 && p.Dependencies == "" {
		note(fmt.Sprintf("Its dependencies are not installed. `orkas pkg deps %s` installs them, outside the sandbox, with:", p.Name))
		for _, step := range p.Installers {
			note("  " + step.String())
		}
	}
	return nil
}

func packageListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the packages", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withStore(packages, func(_ context.Context, store packs.Store, _ []string) error {
		all, err := store.List()
		if err != nil {
			return err
		}
		return printRows(*asJSON, all, "There are no packages. `orkas pkg add URL` adds one.", "NAME\tSTATE\tSKILLS\tCOMMANDS\tDEPENDENCIES\tCOMMIT\tSOURCE", func(p packs.Package) []string {
			dependencies := "none"
			if len(p.Installers) > 0 {
				dependencies = map[packs.Consent]string{"": "not installed", packs.Allowed: "installed", packs.Declined: "declined"}[p.Dependencies]
			}
			return []string{
				p.Name, map[bool]string{true: "enabled", false: "disabled"}[p.Enabled], fmt.Sprint(len(p.Skills)),
				cmp.Or(strings.Join(p.Commands, ","), "none"), dependencies, fmt.Sprintf("%.10s", p.Commit), strings.TrimSpace(p.URL + " " + p.Ref),
			}
		})
	})
	return cmd
}

func packageUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "update [NAME...]", Short: "Update some packages, or all"}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withStore(packages, func(ctx context.Context, store packs.Store, names []string) error {
		all, err := store.List()
		if err != nil {
			return err
		} else if len(names) == 0 {
			for _, p := range all {
				names = append(names, p.Name)
			}
		}
		for _, name := range names {
			p, moved, failure := store.Update(ctx, name)
			err = errors.Join(err, reportPackage(*asJSON, map[bool]string{true: "Updated", false: "Nothing new for"}[moved], p, failure))
		}
		return err
	})
	return cmd
}

func packageDepsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "deps NAME", Short: "Install a package's dependencies outside the sandbox, now and at each update", Args: cobra.ExactArgs(1)}
	remove := cmd.Flags().Bool("remove", false, "remove them, and install them no more")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withStore(packages, func(ctx context.Context, store packs.Store, args []string) error {
		p, err := store.SetDependencies(ctx, args[0], packs.Answer(!*remove))
		return reportPackage(*asJSON, map[bool]string{false: "Installed", true: "Removed"}[*remove]+" the dependencies of", p, err)
	})
	return cmd
}

func packageSwitchCommand(verb, short string, enabled bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
		RunE: withStore(packages, func(ctx context.Context, store packs.Store, args []string) error {
			return store.SetEnabled(ctx, args[0], enabled)
		}),
	}
}
