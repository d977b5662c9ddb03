package packs

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"orkas/internal/launcher"
	"orkas/sandbox/risk"
	"orkas/skills/internal/repo"
)

const installTime = 30 * time.Minute

// Step is one run of an installer, in a folder of the clone.
type Step struct {
	Dir  string   `json:"dir"`
	Argv []string `json:"argv"`
}

func (s Step) String() string {
	if s.Dir == "." {
		return quote(s.Argv...)
	}
	return quote(s.Argv...) + " (in " + quote(s.Dir) + ")"
}

func (s Store) runInstallers(ctx context.Context, steps []Step, layout Layout) error {
	ctx, cancel := context.WithTimeoutCause(ctx, installTime, fmt.Errorf("it took more than %s", installTime))
	defer cancel()
	for _, step := range steps {
		_, err := launcher.Run(ctx, launcher.Program{
			Argv: step.Argv, Dir: filepath.Join(layout.Clone, step.Dir), Environ: s.Environ, Extra: repo.Passed(s.Environ, "NPM_CONFIG_", "PIP_", "XDG_"),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s Store) writeShims(p *Package, layout Layout, commands map[string]string, all []Package) error {
	p.Commands = nil
	if err := os.Mkdir(layout.Shims, 0o700); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		line, err := Environment{Root: layout.Clone, Venv: layout.Venv}.Line(commands[name], nil)
		if why := s.taken(name, p, all); why != "" {
			p.Notes = append(p.Notes, fmt.Sprintf("the command %q is left out: %s", name, why))
		} else if err != nil && len(p.Installers) > 0 && p.Dependencies != Allowed {
			p.Notes = append(p.Notes, fmt.Sprintf("the command %s needs the package's dependencies", name))
		} else if err != nil {
			p.Notes = append(p.Notes, fmt.Sprintf("the command %s is left out: %s", name, err))
		} else if err := os.WriteFile(filepath.Join(layout.Shims, name), []byte("#!/bin/sh\n"+line+` "$@"`+"\n"), 0o700); err != nil {
			return err
		} else {
			p.Commands = append(p.Commands, name)
		}
	}
	return nil
}

// taken returns why a package may not have a command of this name.
func (s Store) taken(name string, p *Package, all []Package) string {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if name == "" || len(name) > 64 || strings.IndexAny(name, "-.") == 0 || strings.ContainsFunc(name, odd) {
		return "that is no name for a command"
	}
	_, absent := launcher.Program{Argv: []string{name}, Environ: s.Environ}.Path()
	// The risk check would credit the shim with the habits of its namesake, installed or not.
	known := risk.Assess(name, risk.Place{Workspace: "/", Sensitive: func(string) bool { return false }})
	if absent == nil || !known.Opaque || len(known.Concerns) > 0 {
		return "the system has a command of that name"
	} else if i := slices.IndexFunc(all, func(other Package) bool { return other.Name != p.Name && slices.Contains(other.Commands, name) }); i >= 0 {
		return "the package " + all[i].Name + " has one of that name"
	}
	return ""
}
