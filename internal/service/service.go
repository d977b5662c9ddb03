// Package service has the system keep a home's host running, as a systemd user unit or a launchd agent.
package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/launcher"
)

const patience = time.Minute

// Service is one home's, whether or not it is installed.
type Service struct {
	Name string `json:"name"`
	// Path is the file that defines it.
	Path    string `json:"path"`
	home    home.Home
	environ config.Environ
	manager
}

// manager is how one system is spoken to.
type manager struct {
	define func(executable string) (string, error)
	// start follows a new definition, stop precedes its removal, and forget follows that.
	start, stop, forget [][]string
	// probe prints running if the service is.
	probe   []string
	running string
}

// For returns a home's service on a system, which is named as runtime.GOOS names it.
func For(system string, dir home.Home, environ config.Environ) (*Service, error) {
	s := &Service{Name: "orkas", home: dir, environ: environ}
	if !filepath.IsAbs(environ.UserHome()) {
		return nil, errors.New("HOME is not set: set it to your home folder")
	} else if string(dir) != filepath.Join(environ.UserHome(), ".orkas") {
		s.Name += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(dir)))
	}
	switch system {
	case "linux":
		s.useSystemd()
	case "darwin":
		s.useLaunchd()
	default:
		return nil, errors.New("a service needs systemd or launchd: have this system run `orkas serve` when you log in")
	}
	return s, nil
}

// Installed reports whether its definition exists.
func (s *Service) Installed() bool {
	_, err := os.Lstat(s.Path)
	return err == nil
}

// Running asks the system.
func (s *Service) Running(ctx context.Context) bool {
	output, err := s.run(ctx, s.probe)
	return err == nil && strings.Contains(output, s.running)
}

// Install defines the service anew and starts it. A first install that fails leaves nothing behind.
func (s *Service) Install(ctx context.Context, executable string) error {
	definition, err := s.define(executable)
	if err != nil {
		return err
	}
	again := s.Installed()
	if err := errors.Join(s.home.Create(), os.MkdirAll(filepath.Dir(s.Path), 0o755)); err != nil {
		return err
	} else if err := home.Replace(s.Path, []byte(definition)); err != nil {
		return err
	} else if again {
		_ = s.runAll(ctx, s.stop) // it may not have been loaded
	}
	if err := s.runAll(ctx, s.start); err != nil {
		if !again {
			_ = s.Uninstall(ctx)
		}
		return fmt.Errorf("the service could not be started (%w). Try from a login session, or have the system run `orkas serve` in another way", err)
	}
	return nil
}

// Uninstall stops the service and removes its definition.
func (s *Service) Uninstall(ctx context.Context) error {
	if err := s.runAll(ctx, s.stop); err != nil && s.Running(ctx) {
		return err
	} else if err := os.Remove(s.Path); err != nil {
		return err
	}
	_ = s.runAll(ctx, s.forget) // the system notices by itself at the next login
	return nil
}

func (s *Service) runAll(ctx context.Context, commands [][]string) (err error) {
	for i := 0; i < len(commands) && err == nil; i++ {
		_, err = s.run(ctx, commands[i])
	}
	return err
}

func (s *Service) run(ctx context.Context, argv []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	program := launcher.Program{Argv: argv, Environ: s.environ}
	for _, name := range []string{"XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS"} {
		if value := s.environ.Get(name); value != "" {
			program.Extra = append(program.Extra, name+"="+value)
		}
	}
	output, err := launcher.Run(ctx, program)
	return string(output), err
}
