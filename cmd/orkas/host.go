package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
	"orkas/internal/home"
	"orkas/internal/host"
)

func hostCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "host", Short: "Look at or stop the background process that runs the conversations"}
	cmd.AddCommand(hostStatusCommand(), &cobra.Command{
		Use:   "stop",
		Short: "Stop the host; turns that nobody is waiting for are left to resume",
		Args:  cobra.NoArgs,
		RunE: withClient(nil, func(ctx context.Context, c *client.Client, _ []string) error {
			err := c.StopHost(ctx)
			if errors.Is(err, client.ErrNoHost) {
				note("No host is running.")
				return nil
			}
			return err
		}),
	})
	return cmd
}

func hostStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Say whether a host is running, without starting one", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(nil, func(ctx context.Context, c *client.Client, _ []string) error {
		var status struct {
			Running bool `json:"running"`
			*control.HostInfo
		}
		text := "No host is running."
		if info, err := c.Host(ctx); err == nil {
			status.Running, status.HostInfo = true, &info
			text = fmt.Sprintf("Host %d (Orkas %s) has served %s for %s. Conversations running: %d.",
				info.PID, info.Version, info.Home, time.Since(info.Started).Truncate(time.Second), info.Conversations)
		} else if !errors.Is(err, client.ErrNoHost) {
			return err
		}
		if *asJSON {
			return printJSON(status)
		}
		return printLine(os.Stdout, []byte(display.Safe(text)))
	})
	return cmd
}

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Run the host in the foreground", Args: cobra.NoArgs}
	background := cmd.Flags().Bool("background", false, "exit when idle, and tell the client that started it when it is ready")
	cmd.Flags().Lookup("background").Hidden = true
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := home.Locate()
		if err != nil {
			return err
		}
		ctx, release := untilInterrupted(cmd.Context())
		defer release()
		options := host.Options{Home: dir, Reunion: time.Second, Log: stderrLog()}
		if *background {
			return serveInBackground(ctx, options)
		}
		return host.Serve(ctx, options, func() {})
	}
	return cmd
}

// stderrLog writes JSON lines, or on a terminal plain ones.
func stderrLog() zerolog.Logger {
	log := zerolog.New(os.Stderr).Level(zerolog.InfoLevel).With().Timestamp().Logger()
	if display.IsTerminal(os.Stderr) {
		return log.Output(zerolog.NewConsoleWriter(func(w *zerolog.ConsoleWriter) { w.Out = os.Stderr }))
	}
	return log
}

// serveInBackground writes once to standard output, where the client that started the host is waiting.
func serveInBackground(ctx context.Context, options host.Options) error {
	options.IdleTimeout = host.IdleTimeout
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // that client may have gone
	var once sync.Once
	tell := func(text string) { once.Do(func() { fmt.Print(text) }) }
	err := host.Serve(ctx, options, func() { tell(client.ReadyLine) })
	if err == nil || errors.Is(err, host.ErrAlreadyServed) {
		return nil
	}
	tell(err.Error())
	return err
}
