package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	keeperName = "orkas-sandbox"
	// lingerTime is how long output is awaited from what a command left running.
	lingerTime = 50 * time.Millisecond
)

func keeperCommand() (*exec.Cmd, error) {
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{keeperName}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, nil
}

// ServeIfKeeper does a keeper's work and exits, if this process was started as
// one. A program that uses an Executor calls it first in main.
func ServeIfKeeper() {
	if os.Args[0] != keeperName {
		return
	}
	// Staying on the main thread keeps it from being the confined one, which
	// would let commands signal the keeper.
	runtime.LockOSThread()
	// Reports to a dead host must not end the keeper before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ending := make(chan os.Signal, 1)
	signal.Notify(ending, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	k := &keeper{reports: json.NewEncoder(os.Stdout), jobs: map[int]*job{}}
	orders := json.NewDecoder(os.Stdin)
	if orders.Decode(&k.limits) != nil {
		os.Exit(1)
	}
	go k.reap()
	go func() {
		k.serve(orders)
		ending <- syscall.SIGHUP
		select {} // commands get SIGKILL when this thread ends; let killTree find their children first
	}()
	<-ending
	k.mu.Lock()
	killTree(func(p process) bool { return p.parent == os.Getpid() })
	removeTemp(k.limits.Temp)
	syscall.Exit(0)
}

type keeper struct {
	limits confinement

	mu sync.Mutex
	// jobs are the running commands, by process id.
	jobs map[int]*job

	reporting sync.Mutex
	reports   *json.Encoder
}

type job struct {
	id     int
	exited chan syscall.WaitStatus
}

// serve confines its own thread for good, and starts every command from it.
func (k *keeper) serve(orders *json.Decoder) {
	runtime.LockOSThread()
	bash, err := k.prepare()
	for {
		var o order
		if orders.Decode(&o) != nil {
			return
		}
		problem := err
		if o.Command == nil {
			go k.kill(o.ID)
		} else if err == nil {
			problem = k.start(bash, o)
		}
		if problem != nil {
			k.report(report{ID: o.ID, Problem: problem.Error()})
		}
	}
}

func (k *keeper) prepare() (bash string, err error) {
	if bash, err = exec.LookPath("bash"); err != nil {
		return "", errors.New("bash is not on the PATH: tell the user to install it")
	}
	// Orphans come to the keeper, and no command can trace it.
	err = errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	if err == nil {
		err = confineThread(&k.limits)
	}
	if err != nil {
		return "", fmt.Errorf("commands run only in a kernel sandbox, and it cannot be set up (%w): use the file tools, and tell the user", err)
	}
	return bash, nil
}

func (k *keeper) start(bash string, o order) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	output, sink, err := os.Pipe()
	if err != nil {
		return err
	}
	defer sink.Close()

	k.mu.Lock()
	defer k.mu.Unlock()
	pid, err := syscall.ForkExec(bash, []string{"bash", "-c", o.Command.Line}, &syscall.ProcAttr{
		Dir: k.limits.Workspace, Env: os.Environ(), Files: []uintptr{null.Fd(), sink.Fd(), sink.Fd()},
		Sys: &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err != nil {
		_ = output.Close()
		if errors.Is(err, syscall.E2BIG) {
			return errors.New("the command is too long: write it to a file and run that")
		}
		return fmt.Errorf("the command could not start in %s: %w", k.limits.Workspace, err)
	}
	j := &job{id: o.ID, exited: make(chan syscall.WaitStatus, 1)}
	k.jobs[pid] = j
	go k.attend(j, output, o.Command.Timeout)
	return nil
}

// attend gathers a command's output and reports when its shell has exited.
// What it left in the background may write on, to nobody, until the turn ends.
func (k *keeper) attend(j *job, output *os.File, timeout time.Duration) {
	var timedOut atomic.Bool
	deadline := time.AfterFunc(timeout, func() {
		timedOut.Store(true)
		k.kill(j.id)
	})
	var text headAndTail
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer output.Close()
		_, _ = io.Copy(&text, output)
	}()

	status := <-j.exited
	deadline.Stop()
	for waiting := true; waiting; {
		before := text.size()
		select {
		case <-drained:
			waiting = false
		case <-time.After(lingerTime):
			// On a busy machine the reader may not have had its turn yet.
			waiting = text.size() == before && unread(output)
		}
	}
	result := Result{Output: text.String(), ExitCode: status.ExitStatus(), TimedOut: timedOut.Load()}
	if status.Signaled() {
		result.ExitCode = 128 + int(status.Signal())
	}
	k.report(report{ID: j.id, Result: result})
}

func unread(pipe *os.File) (waiting bool) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			n, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
			waiting = n > 0
		})
	}
	return waiting
}

// reap collects every child, adopted ones too.
func (k *keeper) reap() {
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			<-exits
			continue
		}
		k.mu.Lock()
		if j := k.jobs[pid]; j != nil {
			j.exited <- status
			delete(k.jobs, pid)
		}
		k.mu.Unlock()
	}
}

func (k *keeper) kill(id int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for pid, j := range k.jobs {
		if j.id == id {
			killTree(func(p process) bool { return p.session == pid })
		}
	}
}

func (k *keeper) report(r report) {
	k.reporting.Lock()
	defer k.reporting.Unlock()
	_ = k.reports.Encode(r) // if the host has gone, the end of its orders says so
}
