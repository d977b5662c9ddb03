package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"orkas/internal/home"
	"orkas/internal/hub"
)

// hubAction is the body of a command that works on the hub's folder.
type hubAction func(ctx context.Context, folder hub.Folder, args []string) error

func hubCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "hub", Short: "Run a relay for sync and remote workers", Args: cobra.NoArgs,
		Example: `  orkas hub --listen :4222 --advertise hub.example.com
  orkas hub user add NAME`,
	}
	var o hub.Options
	cmd.PersistentFlags().String("dir", "", "the folder for the hub's state (default $ORKAS_HOME/hub)")
	cmd.Flags().StringVar(&o.Listen, "listen", "127.0.0.1:4222", "the address to listen on; port 0 takes a free one")
	cmd.Flags().StringVar(&o.Advertise, "advertise", "", "the HOST or HOST:PORT by which other machines reach this one")
	cmd.Flags().BoolVar(&o.TLS, "tls", false, "use TLS on loopback too; elsewhere it always does")
	cmd.Flags().StringVar(&o.CertFile, "tls-cert", "", "a certificate, as PEM (default one of the hub's own, which its URLs pin)")
	cmd.Flags().StringVar(&o.KeyFile, "tls-key", "", "that certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	asJSON, models := jsonFlag(cmd), addModelFlags(cmd)
	cmd.RunE = withHubFolder(func(ctx context.Context, folder hub.Folder, _ []string) error {
		ctx, release := untilInterrupted(ctx)
		defer release()
		o.Folder, o.Log = folder, stderrLog()
		h, err := hub.Start(o)
		if err != nil {
			return err
		}
		defer models.settle()
		defer h.Close()
		if err := models.offer(h, o); err != nil {
			return err
		} else if err := printHubURL(folder, hub.Owner, *asJSON); err != nil {
			return err
		}
		note("The hub is running. That URL is its owner's, and a secret: give it to `orkas sync init` or `orkas node connect`.")
		if models.url != "" {
			note("Models are served at " + models.url + ". Each user runs `orkas login` with their URL.")
		}
		<-ctx.Done()
		return nil
	})
	cmd.AddCommand(hubUserCommand(), hubQuotaCommand())
	return cmd
}

func withHubFolder(act hubAction) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		dir := cmd.Flag("dir").Value.String()
		if dir != "" {
			dir, err = filepath.Abs(dir)
		} else {
			var own home.Home
			own, err = home.Locate()
			dir = own.Hub()
		}
		if err != nil {
			return err
		}
		return act(cmd.Context(), hub.Folder(dir), args)
	}
}

func printHubURL(folder hub.Folder, name string, asJSON bool) error {
	user, err := folder.User(name)
	if err != nil {
		return err
	}
	address, err := folder.Address(user)
	if errors.Is(err, hub.ErrNeverServed) {
		return fmt.Errorf("%w, and then `orkas hub user url %s` prints the URL", err, user.Name)
	} else if err != nil {
		return err
	} else if asJSON {
		return printJSON(map[string]string{"name": user.Name, "url": address.URL()})
	}
	return printLine(os.Stdout, []byte(address.URL()))
}
