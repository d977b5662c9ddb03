// Package launcher is the one way to start a program outside the sandbox. The
// program gets no shell, no terminal and a minimal environment, and neither it
// nor what it starts outlives this process, however that ends.
package launcher

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"orkas/sandbox"
)

const (
	// patience is how long a program has to end after its input closes, and again after SIGTERM.
	patience = time.Second
	// lingerTime is how long stderr is awaited from processes that could not be killed.
	lingerTime = 200 * time.Millisecond
)

// ErrNotFound is in the error for a program that is not installed.
var ErrNotFound = errors.New("not found")

// Program says what to start.
type Program struct {
	// Argv begins with a path, which may be relative to Dir, or a name to look up on the program's own PATH.
	Argv []string
	// Dir is the working folder, or empty for this process's own.
	Dir string
	// Environ is the user's environment, of which the program gets only what sandbox.Inherit keeps.
	Environ []string
	// Extra holds NAME=VALUE entries that it gets as well, and that win.
	Extra []string
}

// Path returns the file that would be run.
func (p Program) Path() (string, error) {
	if len(p.Argv) == 0 || p.Argv[0] == "" {
		return "", errors.New("the command is empty")
	}
	name := p.Argv[0]
	if filepath.Base(name) != name {
		if !filepath.IsAbs(name) {
			name, _ = filepath.Abs(filepath.Join(p.Dir, name))
		}
		path, err := exec.LookPath(name)
		if errors.Is(err, os.ErrNotExist) {
			return "", fmt.Errorf("%s was %w: check the path", name, ErrNotFound)
		}
		return path, err
	}
	var folders []string
	for _, entry := range p.environment() {
		if key, value, _ := strings.Cut(entry, "="); strings.EqualFold(key, "PATH") {
			folders = filepath.SplitList(value)
		}
	}
	for _, folder := range folders {
		// A relative entry would let a workspace supply the program.
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s was %w on PATH: install it, or give its full path", name, ErrNotFound)
}

func (p Program) environment() []string { return slices.Concat(sandbox.Inherit(p.Environ), p.Extra) }

// Process is a running program. Whoever started it must call Stop.
type Process struct {
	Stdin io.WriteCloser
	// Stdout can be read to its end after the program has exited, until Stop.
	Stdout io.ReadCloser

	family  *family
	stderr  tail
	done    chan struct{}
	outcome error
	stop    sync.Once
}

// ExitError is the outcome of a program that did not exit with 0.
type ExitError struct {
	// Code is -1 if a signal ended it.
	Code int
	// Stderr is the end of what it wrote there.
	Stderr string
	what   string
}

func (e *ExitError) Error() string { return strings.TrimSuffix(e.what+": "+lastLines(e.Stderr), ": ") }

// Start starts the program in a process group of its own. When it exits, what it left running is killed.
func Start(program Program) (*Process, error) {
	path, err := program.Path()
	if err != nil {
		return nil, err
	}
	p := &Process{done: make(chan struct{})}
	cmd := &exec.Cmd{Path: path, Args: program.Argv, Dir: program.Dir, Env: program.environment()}
	if filepath.IsAbs(program.Dir) {
		cmd.Env = append(cmd.Env, "PWD="+program.Dir)
	}
	// These are not exec's pipes, which Wait would close with output unread.
	theirIn, ourIn, inErr := os.Pipe()
	ourOut, theirOut, outErr := os.Pipe()
	ourErr, theirErr, errErr := os.Pipe()
	defer closeAll(theirIn, theirOut, theirErr)
	if err = errors.Join(inErr, outErr, errErr); err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr, p.Stdin, p.Stdout = theirIn, theirOut, theirErr, ourIn, ourOut
		p.family, err = found(cmd)
	}
	if err != nil {
		closeAll(ourIn, ourOut, ourErr)
		return nil, fmt.Errorf("%s could not start: %w", program.Argv[0], err)
	}
	go p.attend(cmd, ourErr)
	return p, nil
}

func (p *Process) attend(cmd *exec.Cmd, stderr *os.File) {
	defer close(p.done)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer stderr.Close()
		_, _ = io.Copy(&p.stderr, stderr)
	}()
	err := cmd.Wait()
	p.family.end()
	select {
	case <-drained:
	case <-time.After(lingerTime):
	}
	if err != nil {
		p.outcome = &ExitError{Code: cmd.ProcessState.ExitCode(), Stderr: p.Stderr(), what: fmt.Sprintf("%s ended with %v", filepath.Base(cmd.Args[0]), err)}
	}
}

// Done is closed once the program and all that it started have ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns nil or an *ExitError once the program has ended.
func (p *Process) Wait() error {
	<-p.done
	return p.outcome
}

// Stderr returns the last 8 KiB that the program wrote there.
func (p *Process) Stderr() string { return p.stderr.String() }

// Stop closes the program's input, then sends SIGTERM, then SIGKILL, a second apart, and returns once it has ended.
// It may be called more than once, and from any goroutine.
func (p *Process) Stop() { p.halt(patience) }

func (p *Process) halt(wait time.Duration) {
	p.stop.Do(func() {
		_ = p.Stdin.Close()
		if !p.endsWithin(wait) {
			if p.family.terminate(); !p.endsWithin(patience) {
				p.family.end()
			}
		}
		<-p.done
		_ = p.Stdout.Close()
	})
}

func (p *Process) endsWithin(wait time.Duration) bool {
	select {
	case <-p.done:
		return true
	case <-time.After(wait):
		return false
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
