package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"

	"orkas/internal/display"
	"orkas/internal/home"
	"orkas/internal/phone"
)

// remoteFlags returns a function that opens the door for phones, or gives nil if the flags ask for none.
func remoteFlags(cmd *cobra.Command) func(home.Home) (*phone.Door, error) {
	var o phone.Options
	flags := cmd.Flags()
	remote := flags.Bool("remote", false, "serve paired phones too, and show a QR code that pairs one")
	flags.StringVar(&o.Listen, "remote-listen", "", "listen for phones on `HOST:PORT` (default port "+phone.DefaultPort+" of the local network's address, or of loopback for a tunnel)")
	flags.StringVar(&o.URL, "remote-url", "", "the https `URL` that phones open, such as your tunnel's")
	flags.StringVar(&o.CertFile, "tls-cert", "", "serve phones with the certificate in this PEM `FILE`, not with one of Orkas's own")
	flags.StringVar(&o.KeyFile, "tls-key", "", "the `FILE` with that certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return func(dir home.Home) (*phone.Door, error) {
		if *remote {
			return phone.Open(dir).Listen(o)
		} else if o != (phone.Options{}) {
			return nil, usageError("the flags for phones need --remote beside them")
		}
		return nil, nil
	}
}

func announceDoor(dir home.Home, door *phone.Door) error {
	invitation, err := showInvitation(dir)
	if err != nil {
		return err
	}
	note(fmt.Sprintf("Its link: %s\nPhones are served on %s. `orkas phone pair` shows another code.", invitation.URL, door.Addr()))
	if door.Fingerprint != "" {
		note("The phone will warn of the certificate. Go on if its SHA-256 is\n" + door.Fingerprint)
	}
	return nil
}

func showInvitation(dir home.Home) (phone.Invitation, error) {
	invitation, err := phone.Open(dir).Invite()
	if err != nil {
		return invitation, err
	}
	code, err := qrcode.New(invitation.URL, qrcode.Medium)
	if err != nil {
		return invitation, err
	}
	for line := range strings.Lines(code.ToSmallString(false)) {
		if display.IsTerminal(os.Stderr) { // white on black, whatever its theme
			line = "\x1b[97;40m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\n"
		}
		fmt.Fprint(os.Stderr, line)
	}
	note(fmt.Sprintf("Scan this to pair a phone. It works once, for %.0f minutes.", phone.InvitationLife.Minutes()))
	return invitation, nil
}

func phoneCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "phone", Short: "Pair, list and revoke the phones that `orkas ui --remote` serves"}
	list := &cobra.Command{Use: "list", Short: "List the paired phones", Args: cobra.NoArgs}
	pair := &cobra.Command{Use: "pair", Short: "Show a QR code that pairs one phone, and print its link", Args: cobra.NoArgs}
	listAsJSON, pairAsJSON := jsonFlag(list), jsonFlag(pair)
	list.RunE = withHome(func(_ context.Context, dir home.Home, _ []string) error {
		devices, err := phone.Open(dir).Devices()
		if err != nil {
			return err
		}
		return printRows(*listAsJSON, devices, "No phone is paired: `orkas ui --remote` pairs one.", "ID\tNAME\tPAIRED\tLAST SEEN", func(d phone.Device) []string {
			return []string{d.ID, d.Name, d.Paired.Local().Format(time.DateTime), d.Seen.Local().Format(time.DateTime)}
		})
	})
	pair.RunE = withHome(func(_ context.Context, dir home.Home, _ []string) error {
		invitation, err := showInvitation(dir)
		if err != nil {
			return err
		} else if *pairAsJSON {
			return printJSON(invitation)
		}
		return printLine(os.Stdout, []byte(invitation.URL))
	})
	cmd.AddCommand(pair, list, &cobra.Command{
		Use: "revoke ID", Aliases: []string{"remove"}, Short: "Shut a phone out, and cut what it has open", Args: cobra.ExactArgs(1),
		RunE: withHome(func(_ context.Context, dir home.Home, args []string) error { return phone.Open(dir).Revoke(args[0]) }),
	})
	return cmd
}
