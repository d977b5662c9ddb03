// Package undo records what a turn does to files, shows it, and puts it back.
// It never runs git, and never reads or writes inside a .git folder.
package undo

import (
	"errors"
	"time"
)

var (
	// ErrNothing means that a turn, or a whole conversation, has no recorded changes.
	ErrNothing = errors.New("no changes to files are recorded: none were made, or they are too old to be kept")
	// ErrRunning means that one of the turn's calls is writing.
	ErrRunning = errors.New("the turn is writing files: wait for it, or stop it")
)

// Key names a turn.
type Key struct {
	Conversation string
	Turn         int
}

// Options say where a recorder may look.
type Options struct {
	// Skip is given a path relative to the workspace, with slashes, from several
	// goroutines. What it accepts is never read, nor is anything below that.
	Skip func(relative string) bool
	// Granted accepts the paths outside the workspace that are saved when a call
	// names them. They are absolute, with links resolved. Nil accepts none.
	Granted func(absolute string) bool
}

// Scope is where a call may write.
type Scope struct {
	// Paths are the absolute files and folders that the call is known to write.
	Paths []string
	// Opaque means that it may write anywhere else too.
	Opaque bool
	// Crowded means that something else, such as a background command, is known to be writing meanwhile.
	Crowded bool
}

// Kind is what happened to a path.
type Kind string

// The kinds of change.
const (
	Added    Kind = "added"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
)

// Change is a file, link or folder that differs at the end of a turn.
type Change struct {
	// Path is relative to the workspace, with slashes, or else absolute. A folder's ends in a slash.
	Path string
	Kind Kind
	// Doubtful means that the user or another conversation may have had a hand in it.
	Doubtful bool
}

// Gap is something that undo cannot put back.
type Gap struct{ Path, Reason string }

// Changes is what a turn did, in order of path.
type Changes struct {
	Workspace string
	Files     []Change
	// Uncovered holds what was seen to change but has no saved copy. Its path is "./" if the workspace is past the limits.
	Uncovered []Gap
	// Undone means that Undo was the last to run to its end, not Redo.
	Undone bool
}

// Status is what Undo or Redo did with a change.
type Status string

// The statuses of an outcome.
const (
	Restored Status = "restored"
	Kept     Status = "kept"
	Doubtful Status = "doubtful"
)

// Outcome is the fate of one change. Reason says why it was kept.
type Outcome struct {
	Path   string
	Status Status
	Reason string
}

const (
	maxFileBytes = 32 << 20
	maxDiffBytes = 4 << 20
)

// limits bound a snapshot, and then the store.
type limits struct {
	entries    int
	bytes      int64
	turns      int
	age        time.Duration
	storeBytes int64
}

func defaultLimits() limits {
	return limits{entries: 200_000, bytes: 2 << 30, turns: 500, age: 30 * 24 * time.Hour, storeBytes: 8 << 30}
}
