package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A turn's temporary folder is scratch/tempFolder/tempPattern.
const (
	tempFolder  = "tmp"
	tempPattern = "orkas-*"
)

// Command is a bash command line.
type Command struct {
	Line    string
	Timeout time.Duration
}

// Result is how a command ended. Output has both of its streams, cut to their
// head and tail.
type Result struct {
	Output   string
	ExitCode int
	TimedOut bool
}

// confinement is what a keeper's commands may reach.
type confinement struct {
	Policy
	Temp, Cache string
}

// Executor runs one turn's commands. Nothing that they start outlives it, or
// the process that it is in.
type Executor struct {
	policy  *Policy
	environ []string
	scratch string

	mu     sync.Mutex
	keeper *keeperLink
	closed bool
}

// NewExecutor returns an executor whose commands get the harmless part of
// environ, and keep temporary files and build caches under scratch. It costs
// nothing until the first command.
func NewExecutor(policy *Policy, environ []string, scratch string) *Executor {
	return &Executor{policy: policy, environ: environ, scratch: scratch}
}

// Run runs a command in the workspace. When ctx ends, so does the command.
func (x *Executor) Run(ctx context.Context, command Command) (Result, error) {
	keeper, err := x.running()
	if err != nil {
		return Result{}, err
	}
	return keeper.run(ctx, command)
}

// Close ends every process that the commands started, and waits for that.
func (x *Executor) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	if x.keeper != nil {
		x.keeper.close()
	}
}

func (x *Executor) running() (*keeperLink, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return nil, errors.New("the turn is over")
	}
	if x.keeper != nil && x.keeper.alive() {
		return x.keeper, nil
	}
	sum := sha256.Sum256([]byte(x.policy.Workspace))
	limits := &confinement{Policy: *x.policy, Cache: filepath.Join(x.scratch, "cache", hex.EncodeToString(sum[:8]))}
	tempRoot := filepath.Join(x.scratch, tempFolder)
	err := errors.Join(os.MkdirAll(limits.Cache, 0o700), os.MkdirAll(tempRoot, 0o700))
	if err == nil {
		limits.Temp, err = os.MkdirTemp(tempRoot, tempPattern)
	}
	if err != nil {
		return nil, err
	}
	if x.keeper, err = startKeeper(limits, commandEnvironment(x.environ, limits)); err != nil {
		return nil, errors.Join(err, os.Remove(limits.Temp))
	}
	return x.keeper, nil
}

// Sweep removes the temporary files that a power cut left under scratch. No executor may be running.
func Sweep(scratch string) {
	names, _ := fs.Glob(os.DirFS(filepath.Join(scratch, tempFolder)), tempPattern)
	for _, name := range names {
		removeTemp(filepath.Join(scratch, tempFolder, name))
	}
}

// removeTemp removes a temporary folder, read-only folders in it too. What stays only takes space.
func removeTemp(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
