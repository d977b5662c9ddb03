package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"orkas/internal/display"
	"orkas/internal/home"
	"orkas/internal/host"
	"orkas/internal/service"
	"orkas/internal/version"
)

func serviceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "service", Short: "Have the system start the host at login, so that schedules run after a restart"}
	status := &cobra.Command{Use: "status", Short: "Say whether it is installed and running", Args: cobra.NoArgs}
	asJSON := jsonFlag(status)
	status.RunE = withService(func(ctx context.Context, s *service.Service) error { return printService(ctx, s, *asJSON) })
	cmd.AddCommand(status,
		&cobra.Command{Use: "install", Short: "Set up and start a systemd user unit or a launchd agent", Args: cobra.NoArgs, RunE: withService(installService)},
		&cobra.Command{Use: "uninstall", Short: "Stop it and remove it", Args: cobra.NoArgs, RunE: withService(uninstallService)},
		&cobra.Command{Use: "run", Hidden: true, Args: cobra.NoArgs, RunE: withHome(runService)},
	)
	return cmd
}

func withService(act func(context.Context, *service.Service) error) func(*cobra.Command, []string) error {
	return withHome(func(ctx context.Context, dir home.Home, _ []string) error {
		s, err := service.For(runtime.GOOS, dir, os.Environ())
		if err != nil {
			return err
		}
		return act(ctx, s)
	})
}

func installService(ctx context.Context, s *service.Service) error {
	executable, err := os.Executable()
	if err == nil {
		err = s.Install(ctx, executable)
	}
	if err != nil {
		return err
	}
	note(fmt.Sprintf("Installed %s. The host now runs whenever you are logged in.", s.Path))
	if runtime.GOOS == "linux" {
		note("To have it run while you are not, use `loginctl enable-linger`.")
	}
	return nil
}

func uninstallService(ctx context.Context, s *service.Service) error {
	if !s.Installed() {
		note("No service is installed.")
		return nil
	}
	err := s.Uninstall(ctx)
	if err == nil {
		note("The service is removed. Schedules go on once a command such as `orkas schedule list` has started the host.")
	}
	return err
}

func printService(ctx context.Context, s *service.Service, asJSON bool) error {
	status := struct {
		*service.Service
		Installed bool `json:"installed"`
		Running   bool `json:"running"`
	}{s, s.Installed(), s.Installed() && s.Running(ctx)}
	text := "No service is installed: `orkas service install` sets one up."
	switch {
	case asJSON:
		return printJSON(status)
	case status.Running:
		text = s.Path + " is installed and running."
	case status.Installed:
		text = s.Path + " is installed but not running: `orkas service install` starts it anew."
	}
	return printLine(os.Stdout, []byte(display.Safe(text)))
}

// runService is `orkas serve`, except that it waits for the end of a host that is running. Its host never idles out, but
// is not in the foreground either, so it makes way for another build. The system then starts the service again.
func runService(ctx context.Context, dir home.Home, _ []string) error {
	ctx, release := untilInterrupted(ctx)
	defer release()
	options := host.Options{Home: dir, IdleTimeout: math.MaxInt64, Reunion: time.Second, Log: stderrLog()}
	// After an upgrade this process would pass for the new build, so it leaves its place to that.
	for build := version.Build(); build == version.Build(); {
		err := host.Serve(ctx, options, func() {})
		if !errors.Is(err, host.ErrAlreadyServed) {
			return err
		}
		lock := flock.New(dir.HostLock())
		if _, err = lock.TryLockContext(ctx, time.Second); ctx.Err() != nil {
			return nil
		} else if err = errors.Join(err, lock.Close()); err != nil {
			return err
		}
	}
	return nil
}
