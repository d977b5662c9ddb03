package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"orkas/internal/home"
	"orkas/internal/web"
)

func uiCommand() *cobra.Command {
	return opensPage(&cobra.Command{Use: "ui", Short: "Open the workspace in the browser, as `orkas` alone does", Args: cobra.NoArgs})
}

// opensPage gives a command the flags and the body of `orkas ui`.
func opensPage(cmd *cobra.Command) *cobra.Command {
	noOpen := cmd.Flags().Bool("no-open", false, "only print the sign-in URL")
	port := cmd.Flags().Uint16("port", 0, "listen on this loopback `PORT`, not on a free one")
	openDoor := remoteFlags(cmd)
	cmd.RunE = withHome(func(ctx context.Context, dir home.Home, _ []string) error {
		folder, err := workspace()
		if err != nil {
			return err
		}
		door, err := openDoor(dir)
		if err != nil {
			return err
		} else if door != nil {
			defer door.Close()
		}
		return servePage(ctx, web.Options{Home: dir, Environ: os.Environ(), Workspace: folder, Port: *port, Door: door}, !*noOpen, "")
	})
	return cmd
}

// servePage serves until it is interrupted. The first link ends in fragment.
func servePage(ctx context.Context, options web.Options, open bool, fragment string) error {
	ctx, release := untilInterrupted(ctx)
	defer release()
	invited := false
	return web.Serve(ctx, options, func(url string) {
		if invited { // whoever read the first line may have closed standard output
			note("Signed in. For another browser: " + url)
			return
		}
		invited = true
		url += fragment
		fmt.Println(url)
		note("Orkas is open at that link, which works once, until you press Ctrl-C.")
		if options.Door != nil {
			if err := announceDoor(options.Home, options.Door); err != nil {
				note("orkas: warning: no pairing code can be shown: " + err.Error())
			}
		}
		if open {
			go openBrowser(url)
		}
	})
}

func openBrowser(url string) {
	browser.Stdout = os.Stderr
	if err := browser.OpenURL(url); err != nil {
		note("No browser could be started: open the link yourself.")
	}
}
