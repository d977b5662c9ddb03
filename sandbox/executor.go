package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

const defaultTimeout = 5 * time.Minute

var (
	errTurnOver   = errors.New("the turn is over")
	errTooLong    = errors.New("the command is too long: write it to a file and run that")
	errUnconfined = errors.New("this machine has no kernel sandbox, so a command runs only with the user's consent")
)

// Access is what the user has approved for one command.
type Access struct {
	// Network is the machine's real network, in place of the workspace's own loopback.
	Network bool
	// Guarded allows writing git's hooks and settings, and using shell start-up files.
	Guarded bool
	// Unconfined allows running where there is no kernel sandbox. It changes nothing where there is one.
	Unconfined bool
}

// Command is a bash command line.
type Command struct {
	Line string
	// Timeout defaults to five minutes, and to none in the background.
	Timeout time.Duration
	// Background makes the command a Job, which outlives the turn.
	Background bool
	Allow      Access
	// Withhold pairs each secret with what is to stand for it in the output and its log.
	Withhold [][2]string
}

// CheckLength refuses a line that could never start, so that nobody parses it or is asked about it. Linux takes 32 pages in an argument.
func CheckLength(line string) error {
	if runtime.GOOS == "linux" && len(line) >= 32*os.Getpagesize() {
		return errTooLong
	}
	return nil
}

// Result is how a command ended or, in the background, that it has started.
type Result struct {
	// Output has both streams, cut to their head and tail.
	Output   string
	ExitCode int
	TimedOut bool
	// Quiet is set if no process is left that could still change a file.
	Quiet bool
	// Job is a background command's id.
	Job string
	// Log is a file that agents can read: a job's output, or more of an Output that was cut.
	Log string
	// Hint tells the model that the sandbox probably made the command fail, and
	// what to do. Blocked is the access that would help, if any would.
	Hint    string
	Blocked Access
	// Changes must be put to the user, and reverted if refused.
	Changes []Change
}

// Executor runs one turn's commands.
type Executor struct {
	shells       *Shells
	policy       *Policy
	environ      []string
	conversation string

	mu     sync.Mutex
	site   *site
	layout *layout
	// current are the cells that take new commands, and cells all that may hold processes.
	current map[Access]*cellLink
	cells   []*cellLink
	// unreported are changes that no Result has carried yet.
	unreported []Change
	// active counts the commands that are running, or may have left a process that is. With none, what changes is the user's doing.
	active int
	closed bool
}

// Unconfined reports whether there is no kernel sandbox, so that each command needs Access.Unconfined.
func (x *Executor) Unconfined() bool { return fallback() == None && probe(x.environ) == None }

// Run runs a command in the workspace. When ctx ends, so does a foreground command, with all that it started.
func (x *Executor) Run(ctx context.Context, command Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	cell, err := x.cellFor(command)
	if err != nil {
		return Result{}, err
	}
	x.mu.Lock()
	if x.active == 0 {
		x.layout.watch.changes()
	}
	x.active++
	x.mu.Unlock()
	if command.Background {
		return x.shells.startJob(cell, command, x.conversation)
	}
	command.Timeout = cmp.Or(command.Timeout, defaultTimeout)
	result, err := cell.run(ctx, command, filepath.Join(cell.site.outputs, newName(x.conversation)+".txt"))

	x.mu.Lock()
	defer x.mu.Unlock()
	// A file that the user let this command change is no news.
	if changes := x.layout.watch.changes(); !command.Allow.Guarded {
		x.unreported = append(x.unreported, changes...)
	}
	if result.Quiet {
		x.active--
	}
	if err != nil {
		return Result{}, err
	}
	result.Changes, x.unreported = x.unreported, nil
	if result.ExitCode != 0 {
		result.Blocked, result.Hint = diagnose(result.Output, cell.spec)
	}
	return result, nil
}

// Close ends every process that foreground commands started, and waits for that.
// It returns the changes to guarded files that no Result has carried.
func (x *Executor) Close() []Change {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return nil
	}
	x.closed = true
	for _, cell := range x.cells {
		cell.close()
	}
	if x.site != nil {
		x.shells.leave(x.site)
	}
	if x.active > 0 {
		return append(x.unreported, x.layout.watch.changes()...)
	}
	return x.unreported
}

// cellFor returns a cell with the access that command was given. A background command gets one to itself.
func (x *Executor) cellFor(command Command) (*cellLink, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return nil, errTurnOver
	}
	if !command.Allow.Unconfined && x.Unconfined() {
		return nil, errUnconfined
	}
	stale := x.layout == nil || x.layout.stale()
	if x.active > 0 && (stale || command.Allow.Guarded) {
		x.unreported = append(x.unreported, x.layout.watch.changes()...)
	}
	access := Access{Network: command.Allow.Network, Guarded: command.Allow.Guarded}
	if cell := x.current[access]; !stale && !command.Background && cell != nil && cell.keeper.alive() {
		return cell, nil
	}
	cell, err := x.openCell(access, stale)
	// A probe that met a shortage left the question open.
	if err == nil && cell.spec.Mechanism == None && !command.Allow.Unconfined {
		cell.close()
		return nil, errUnconfined
	}
	if err == nil && !command.Background {
		x.current[access], x.cells = cell, append(x.cells, cell)
	}
	return cell, err
}

func (x *Executor) openCell(access Access, resurvey bool) (*cellLink, error) {
	bash, err := findBash(x.environ)
	if err != nil {
		return nil, err
	}
	if x.site == nil {
		if x.site, err = x.shells.enter(x.policy.Workspace); err != nil {
			return nil, err
		}
	}
	// The search for repositories goes on while the keeper starts.
	found := make(chan *gitFiles, 1)
	if resurvey {
		go func() { found <- x.policy.findGitFiles() }()
	}
	keeper, err := x.site.keeper(x.environ)
	if err != nil {
		return nil, err
	}
	if resurvey {
		x.layout, x.current = x.survey(<-found, keeper.mechanism), map[Access]*cellLink{}
	}
	rs := x.layout.closed
	if access.Guarded {
		rs = x.layout.open
	}
	return x.site.open(keeper, &cellSpec{
		Mechanism: keeper.mechanism, Landlock: landlockVersion(), Access: access, Rules: rs,
		Workspace: x.policy.Workspace, Temp: x.site.temp, Cache: x.site.cache,
		Bash: bash, Environ: Inherit(x.environ), Caches: userCaches(x.environ, x.policy.userHome, rs),
	})
}

func findBash(environ []string) (string, error) {
	for _, dir := range filepath.SplitList(getenv(environ, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "bash")); err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	return "", errors.New("bash is not on the PATH: tell the user to install it")
}
