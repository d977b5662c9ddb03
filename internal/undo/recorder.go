package undo

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Recorder follows the writing calls of a turn. It is safe for concurrent use,
// and recorders with the same key share their state.
type Recorder struct {
	store     *Store
	key       Key
	workspace string
	options   Options
}

// Turn returns the recorder of a turn in an absolute workspace. It costs nothing until the turn writes.
func (s *Store) Turn(key Key, workspace string, options Options) *Recorder {
	return &Recorder{s, key, workspace, options}
}

// turn is a turn that has a snapshot and is not sealed.
type turn struct {
	history
	key      Key
	dir      string
	options  Options
	snapshot snapshot
	// latest is the last whole sight of each path that a call named.
	latest  map[string]entry
	log     *os.File
	encoder *gob.Encoder
}

func (t *turn) writing() bool {
	return slices.ContainsFunc(t.calls, func(c *call) bool { return c.running })
}

// Writing is called just before a call that may write, and done just after it.
// The first takes the turn's snapshot. After an error the call would not be covered.
func (r *Recorder) Writing(ctx context.Context, scope Scope) (done func(), err error) {
	if r == nil { // a node keeps no undo
		return func() {}, nil
	}
	c, err := r.store.lock(r.key.Conversation)
	if err != nil {
		return nil, err
	}
	defer r.store.unlock(c)
	if c.open == nil || c.open.key != r.key {
		err = r.begin(ctx, c)
	}
	t, started := c.open, &call{}
	if err == nil {
		err = t.start(started, scope, r.store.limits.bytes)
	}
	if err != nil {
		c.leave()
		return nil, fmt.Errorf("cannot save the files for undo: %w", err)
	}
	return sync.OnceFunc(func() {
		end := time.Now().UnixNano()
		c := r.store.hold(r.key.Conversation)
		c.Lock()
		defer r.store.unlock(c)
		// A call whose end is not logged makes its changes doubtful, no worse.
		if c.open == t && t.end(started, end) != nil {
			c.leave()
		}
	}), nil
}

// begin opens the recorder's turn, with the snapshot that it has or a new one.
func (r *Recorder) begin(ctx context.Context, c *conversation) error {
	s := r.store
	c.leave()
	for _, key := range s.turnsOf(r.key.Conversation) {
		// An abandoned turn ends here, or this one's changes would be listed with it.
		if key != r.key && exists(filepath.Join(s.turnDir(key), snapshotFile)) {
			_, _ = s.seal(ctx, c, key, nil)
		}
	}
	t, err := s.reload(r.key, &r.options)
	if err != nil {
		return err
	} else if t != nil {
		err = t.startLog()
	} else {
		t = &turn{key: r.key, dir: s.turnDir(r.key), options: r.options, latest: map[string]entry{}}
		if t.Workspace, err = filepath.EvalSymlinks(r.workspace); err == nil {
			err = s.create()
		}
		if err == nil {
			err = s.takeSnapshot(ctx, t)
		}
	}
	if err == nil {
		c.open = t
	}
	return err
}

// reload reads an open turn from disk, or returns nil if it is not open.
// Without options, it skips what the snapshot skipped.
func (s *Store) reload(key Key, options *Options) (t *turn, err error) {
	t = &turn{key: key, dir: s.turnDir(key), latest: map[string]entry{}}
	if err := load(filepath.Join(t.dir, snapshotFile), &t.snapshot); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if t.history, err = readLog(t.dir); err != nil {
		return nil, err
	}
	for _, c := range t.calls {
		t.remember(c.Seen)
	}
	t.options.Skip = func(relative string) bool {
		return t.snapshot.Entries[filepath.Join(t.Workspace, relative)].Omitted == skipped
	}
	if options != nil {
		t.options = *options
	}
	return t, nil
}

// leave drops the open turn from memory. What is on disk can be resumed or sealed.
func (c *conversation) leave() {
	if c.open != nil {
		now := time.Now().UnixNano()
		for _, running := range c.open.calls {
			if running.running {
				_ = c.open.end(running, now)
			}
		}
		_ = c.open.log.Close()
		c.open = nil
	}
}

func (t *turn) start(c *call, scope Scope, budget int64) error {
	c.Number, c.Scope.Opaque, c.Scope.Crowded, c.running = len(t.calls), scope.Opaque, scope.Crowded, true
	for _, path := range scope.Paths {
		c.Scope.Paths = append(c.Scope.Paths, spellings(path)...)
	}
	slices.Sort(c.Scope.Paths)
	c.Scope.Paths = slices.Compact(c.Scope.Paths)
	durable, err := t.look(c, budget)
	if err != nil {
		return err
	}
	c.Start = fileClock()
	t.calls = append(t.calls, c)
	if err := t.encoder.Encode(c); err != nil || !durable {
		return err
	}
	return t.log.Sync()
}

func (t *turn) end(c *call, when int64) error {
	c.End, c.running = when, false
	for _, seen := range c.Seen {
		c.Left = append(c.Left, exists(seen.Path))
	}
	return t.encoder.Encode(call{Number: c.Number, End: c.End, Left: c.Left})
}
