package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"orkas/events"
	"orkas/internal/undo"
	"orkas/sandbox"
	"orkas/sandbox/risk"
)

const (
	defaultTimeoutSeconds = 300
	maxTimeoutSeconds     = 24 * 60 * 60
)

var bashSignature = Signature{
	Name: "bash",
	Description: "Run a bash command in the workspace, in a new shell with no input. It has no network, and writes only in the workspace and $TMPDIR. " +
		"What it leaves running ends with the turn.",
	Params: []Param{
		{Name: "command", Type: "string"},
		{Name: "timeout_s", Type: "number", Description: fmt.Sprint("Default ", defaultTimeoutSeconds), Optional: true},
		{Name: "background", Type: "boolean", Description: "Return at once, and let it outlive the turn", Optional: true},
		{Name: "access", Type: "string", Description: "Ask the user for network, or guarded for git's hooks and config", Optional: true},
	},
}

type bashArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout_s"`
	Background bool    `json:"background"`
	Access     string  `json:"access"`
}

func bash(ctx context.Context, w *Workspace, args bashArgs) (Result, error) {
	if args.Timeout < 0 || args.Timeout > maxTimeoutSeconds {
		return Result{}, fmt.Errorf("timeout_s is in seconds: give a number up to %d", maxTimeoutSeconds)
	} else if err := sandbox.CheckLength(args.Command); err != nil {
		return Result{}, err
	} else if !args.Background {
		args.Timeout = cmp.Or(args.Timeout, defaultTimeoutSeconds)
	}
	command := sandbox.Command{Line: args.Command, Timeout: time.Duration(args.Timeout * float64(time.Second)), Background: args.Background, Withhold: w.Withhold}
	assessment := risk.Assess(args.Command, w.Files.Place())
	concerns, err := w.concerns(args, assessment)
	if err == nil && len(concerns) > 0 {
		err = w.Consent(ctx, args.Command, concerns)
	}
	if err != nil {
		return Result{}, err
	}
	allowed := func(category string) bool {
		return slices.ContainsFunc(concerns, func(c events.Concern) bool { return c.Category == category })
	}
	command.Allow = sandbox.Access{Network: allowed(string(risk.Network)), Guarded: allowed(string(risk.Guarded)), Unconfined: allowed(unconfined)}

	writes := slices.DeleteFunc(assessment.Writes, func(path string) bool { return !w.Files.Writable(path) })
	started := time.Now()
	done, err := w.writing(ctx, undo.Scope{Paths: writes, Opaque: assessment.Opaque, Crowded: w.hasJob()})
	if err != nil {
		return Result{}, err
	}
	outcome, err := w.Shell.Run(ctx, command)
	if done(); err != nil {
		return Result{}, err
	}
	if note := Review(ctx, w.Shell, outcome.Changes, w.Consent); note != "" {
		outcome.Output += "\n[" + note + "]"
	}
	text, err := describeOutcome(outcome, command)
	return Result{Text: text, Files: w.produced(writes, started)}, err
}

// concerns are what the user must allow before a command runs.
func (w *Workspace) concerns(args bashArgs, assessment risk.Assessment) (concerns []events.Concern, err error) {
	for _, c := range assessment.Concerns {
		if c.Category == risk.Sensitive && !w.Shell.Unconfined() {
			c.Reason += ", which the sandbox hides even if you allow the command"
		}
		concerns = append(concerns, events.Concern{Category: string(c.Category), Pattern: c.Pattern, Reason: "it " + c.Reason})
	}
	// What the parser cannot narrow down is remembered for this very line alone.
	add := func(category, reason string) {
		if !slices.ContainsFunc(concerns, func(c events.Concern) bool { return c.Category == category }) {
			concerns = append(concerns, events.Concern{Category: category, Pattern: fmt.Sprintf("%s: %x", category, sha256.Sum256([]byte(args.Command))), Reason: reason})
		}
	}
	for _, access := range strings.FieldsFunc(strings.ToLower(args.Access), func(r rune) bool { return r == ',' || r == ' ' }) {
		switch risk.Category(access) {
		case risk.Network:
			add(access, "it asks for the network")
		case risk.Guarded:
			add(access, "it asks to change git's hooks or settings, or shell start-up files")
		default:
			return nil, errors.New(`access is "network", "guarded" or both, or is left out`)
		}
	}
	if w.Files.Broad() {
		add("broad", "the workspace or a grant covers the whole home folder or the system")
	}
	if w.Shell.Unconfined() {
		add(unconfined, "this machine has no kernel sandbox, so it can do whatever you can")
	}
	return concerns, nil
}

func describeOutcome(outcome sandbox.Result, command sandbox.Command) (string, error) {
	output := outcome.Output
	if outcome.Hint != "" {
		output += "\n[" + outcome.Hint + "]"
	}
	switch {
	case outcome.Job != "":
		return fmt.Sprintf("Started as %s. Its output goes to %s, which read_file reads; the jobs tool lists and stops it.", outcome.Job, outcome.Log), nil
	case outcome.TimedOut:
		return "", fmt.Errorf("timed out after %s and was killed; raise timeout_s if it needs longer\n%s", command.Timeout, output)
	case outcome.ExitCode != 0:
		return "", fmt.Errorf("exit status %d\n%s", outcome.ExitCode, output)
	}
	return cmp.Or(output, "(no output)"), nil
}

// produced picks, of the paths that a command was seen to write, the files that it did.
func (w *Workspace) produced(paths []string, since time.Time) (files []events.File) {
	const clockTick = 20 * time.Millisecond
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(since.Add(-clockTick)) {
			files = append(files, events.File{Path: w.name(path), Change: written})
		}
	}
	return files
}
