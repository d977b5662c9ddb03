package sandbox

import (
	"encoding/json"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	keeperName = "orkas-sandbox"
	killedCode = 128 + 9
	// lingerTime is how long output is awaited from what a command left running.
	lingerTime = 50 * time.Millisecond
	// killTime is how long killed processes are awaited.
	killTime = 500 * time.Millisecond
)

// A keeper is this program, run again under another name. Taking over here
// spares it the initialisation of most other packages, and keeps the main
// thread from ever being a confined one.
func init() {
	if len(os.Args) == 2 && os.Args[0] == keeperName {
		k := &keeper{mechanism: Mechanism(os.Args[1]), reports: json.NewEncoder(os.Stdout), cells: map[int]*cell{}}
		k.keep()
	}
}

type keeper struct {
	mechanism Mechanism
	platform
	// running holds the shell of each command, by its order.
	running sync.Map

	// starting is held while anything is started, and guards what follows.
	starting sync.Mutex
	cells    map[int]*cell
	spare    *spare
	started  int

	reporting sync.Mutex
	reports   *json.Encoder
}

// cell has a thread to itself, which is confined for good and starts its commands.
type cell struct {
	*cellSpec
	environ []string
	// mark is what the platform knows the cell's processes by.
	mark   string
	work   chan func() error
	done   chan error
	closed chan struct{}
}

func (c *cell) onThread(work func() error) error {
	c.work <- work
	return <-c.done
}

func (k *keeper) keep() {
	ending := make(chan os.Signal, 1)
	go func() {
		// Reports to a dead host must not end the keeper before it has cleaned up.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		heard := ending
		if k.mechanism == Namespaces {
			heard = make(chan os.Signal, 1) // commands can signal a keeper that others depend on
		}
		signal.Notify(heard, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
		err := k.prepare()
		if k.answer(0, err); err == nil {
			k.serve(json.NewDecoder(os.Stdin))
		}
		ending <- syscall.SIGHUP
	}()
	<-ending
	k.killAll()
	_ = os.Stdout.Close()
	syscall.Exit(0)
}

func (k *keeper) serve(orders *json.Decoder) {
	for {
		var o order
		if orders.Decode(&o) != nil {
			return
		}
		k.obey(o)
	}
}

func (k *keeper) obey(o order) {
	k.starting.Lock()
	defer k.starting.Unlock()
	switch c := k.cells[o.Cell]; {
	case o.Open != nil:
		k.answer(o.ID, k.open(o))
	case o.Kill != 0:
		go func() {
			k.kill(o.Kill)
			k.answer(o.ID, nil)
		}()
	case c == nil:
		k.answer(o.ID, errTurnOver)
	case o.Command != nil:
		sh, err := k.shellFor(c, o.Command.Line)
		if err != nil {
			k.answer(o.ID, err)
			return
		}
		k.running.Store(o.ID, sh)
		go k.attend(c, o, sh)
	default:
		delete(k.cells, o.Cell)
		k.dismissSpare()
		go func() {
			k.killCell(c)
			close(c.work)
			close(c.closed)
			k.answer(o.ID, nil)
		}()
	}
}

func (k *keeper) open(o order) error {
	c := &cell{cellSpec: o.Open, work: make(chan func() error), done: make(chan error), closed: make(chan struct{})}
	k.layCaches(c.cellSpec)
	c.environ = commandEnvironment(c.cellSpec)
	go func() {
		runtime.LockOSThread()
		for work := range c.work {
			c.done <- work()
		}
	}()
	if err := c.onThread(func() error { return k.confineThread(c) }); err != nil {
		close(c.work)
		return err
	}
	k.cells[o.ID] = c
	return nil
}

// attend gathers a command's output and reports when its shell has exited, or
// all of a job. What a foreground command left running may write on, to nobody.
func (k *keeper) attend(c *cell, o order, sh shell) {
	var timedOut atomic.Bool
	if o.Command.Timeout > 0 {
		defer time.AfterFunc(o.Command.Timeout, func() {
			timedOut.Store(true)
			k.kill(o.ID)
		}).Stop()
	}
	text := &capture{path: o.Log, job: o.Command.Background}
	if text.job {
		text.save(nil)
		k.report(report{ID: o.ID, Started: true})
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer sh.output.Close()
		copyWithholding(text, sh.output, o.Command.Withhold)
	}()

	code := <-sh.exited
polling:
	for pause := time.Millisecond; text.job && k.inhabited(c); pause = min(2*pause, time.Second) {
		select {
		case <-time.After(pause):
		case <-c.closed:
			break polling
		}
	}
	k.running.Delete(o.ID)
	for waiting := true; waiting; {
		before := text.size()
		select {
		case <-drained:
			waiting = false
		case <-time.After(lingerTime):
			// On a busy machine the reader may not have had its turn yet.
			waiting = text.size() == before && unread(sh.output)
		}
	}
	result := Result{ExitCode: code, TimedOut: timedOut.Load(), Quiet: k.quiet()}
	result.Output, result.Log = text.finish()
	k.report(report{ID: o.ID, Result: result})
	if !text.job {
		k.readySpare(o.Cell)
	}
}

func (k *keeper) kill(id int) {
	if sh, ok := k.running.Load(id); ok {
		k.killCommand(sh.(shell).pid, sh.(shell).mark)
	}
}

func (k *keeper) answer(id int, problem error) {
	r := report{ID: id}
	if problem != nil {
		r.Problem = problem.Error()
	}
	k.report(r)
}

func (k *keeper) report(r report) {
	k.reporting.Lock()
	defer k.reporting.Unlock()
	_ = k.reports.Encode(r) // if the host has gone, the end of its orders says so
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
