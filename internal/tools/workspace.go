package tools

import (
	"context"
	"fmt"
	"path/filepath"

	"orkas/events"
	"orkas/internal/documents"
	"orkas/internal/fetch"
	"orkas/internal/undo"
	"orkas/sandbox"
)

// Services are what a turn's settings give its tools.
type Services struct {
	Documents documents.Reader
	Web       fetch.Client
	// AllowedHosts may be fetched without asking, even at a private address.
	AllowedHosts []string
	// Search and Draw are nil unless they are set up.
	Search *fetch.Engine
	Draw   func(ctx context.Context, prompt string) (events.Image, error)
	// GlobalIgnore is the path of the user's own ignore file.
	GlobalIgnore string
	// Withhold pairs each secret with its placeholder, for commands' logs.
	Withhold [][2]string
}

// Workspace is one call's only way to the machine.
type Workspace struct {
	*Services
	Files *sandbox.Policy
	Shell *sandbox.Executor
	Jobs  *sandbox.Shells
	Undo  *undo.Recorder

	// Consent returns once the user has allowed what subject describes, and an error for the model if they have not.
	Consent func(ctx context.Context, subject string, concerns []events.Concern) error
	// Known returns the stamp of a file as this agent last saw it, if it has.
	Known func(path string) string
}

// The categories of concern beside those of package risk.
const (
	guardedFile = "guarded"
	unconfined  = "unconfined"
)

// name is how events and results speak of a real path: relative to the workspace if it lies inside.
func (w *Workspace) name(absolute string) string {
	if relative, err := filepath.Rel(w.Files.Workspace, absolute); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return absolute
}

// reach checks a path, asks the user if it is guarded, and returns where it really leads.
func (w *Workspace) reach(ctx context.Context, path string, write bool, detail string) (absolute string, consented bool, err error) {
	if absolute, err = w.Files.Resolve(path); err != nil || !write && !w.Files.Hidden(absolute) {
		return absolute, false, err
	}
	reason := w.Files.Guard(path, write)
	if reason == "" {
		return absolute, false, nil
	}
	action := map[bool]string{false: "read", true: "write"}[write] + " " + absolute
	return absolute, true, w.Consent(ctx, action+detail, []events.Concern{{Category: guardedFile, Pattern: action, Reason: reason}})
}

// writing has undo cover what a call is about to change.
func (w *Workspace) writing(ctx context.Context, scope undo.Scope) (done func(), err error) {
	if len(scope.Paths) == 0 && !scope.Opaque {
		return func() {}, nil
	}
	if done, err = w.Undo.Writing(ctx, scope); err != nil {
		return nil, fmt.Errorf("nothing was changed, because it could not have been undone (%w): tell the user", err)
	}
	return done, nil
}
