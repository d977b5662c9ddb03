package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// cellSpec describes a cell: the commands that share one confinement, and end together.
type cellSpec struct {
	Mechanism Mechanism
	// Landlock is the version to use, or 0.
	Landlock               int
	Access                 Access
	Rules                  rules
	Workspace, Temp, Cache string
	Bash                   string
	Environ                []string
	Caches                 []cache
}

// order asks a keeper for one thing: to open a cell, which takes the order's
// id; to run a command in Cell; to kill the command of an order; or else to close Cell.
type order struct {
	ID      int
	Open    *cellSpec `json:",omitempty"`
	Cell    int
	Command *Command
	Log     string
	Kill    int
}

// report answers an order. A background command gets two, the first with Started. Id 0 is the keeper's own start.
type report struct {
	ID      int
	Started bool
	Result  Result
	Problem string
}

// keeperLink is our end of the pipes to a keeper, the process that confines,
// starts and reaps commands. The keeper kills them all when its input closes,
// as it does however this process ends.
type keeperLink struct {
	mechanism Mechanism
	input     io.WriteCloser
	gone      chan struct{}

	mu      sync.Mutex
	orders  *json.Encoder
	lastID  int
	waiting sync.Map
}

func startKeeper(mechanism Mechanism) (*keeperLink, error) {
	link, err := launch(mechanism)
	if mechanism == Namespaces {
		// A shortage, or a failure of what has worked, is no reason to settle for a weaker mechanism.
		if err == nil {
			namespacesWork.Store(true)
		} else if !namespacesWork.Load() && !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENOMEM) {
			namespacesFail.Store(true)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the sandbox could not start (%w): use the file tools, and tell the user", err)
	}
	return link, nil
}

func launch(mechanism Mechanism) (*keeperLink, error) {
	cmd := keeperCommand(mechanism)
	cmd.Args, cmd.Env, cmd.Stderr = []string{keeperName, string(mechanism)}, []string{}, os.Stderr
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	err := errors.Join(inputErr, outputErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	link := &keeperLink{mechanism: mechanism, input: input, orders: json.NewEncoder(input), gone: make(chan struct{})}
	ready := make(chan report, 1)
	link.waiting.Store(0, ready)
	go func() {
		link.deliverReports(output)
		// The keeper ends its reports once its commands are dead. Taking its namespaces down need not be awaited.
		close(link.gone)
		_, _ = input.Close(), cmd.Wait()
	}()
	if _, err := link.await(ready); err != nil {
		link.close()
		return nil, err
	}
	return link, nil
}

func (k *keeperLink) deliverReports(output io.Reader) {
	for reports := json.NewDecoder(output); ; {
		var r report
		if reports.Decode(&r) != nil {
			return
		}
		if answer, ok := k.waiting.Load(r.ID); ok {
			answer.(chan report) <- r
		}
		if !r.Started {
			k.waiting.Delete(r.ID)
		}
	}
}

func (k *keeperLink) send(o order) (id int, reports chan report) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lastID++
	o.ID, reports = k.lastID, make(chan report, 2)
	k.waiting.Store(o.ID, reports)
	_ = k.orders.Encode(o) // it fails only if the keeper is gone, which await sees
	return o.ID, reports
}

func (k *keeperLink) await(reports chan report) (Result, error) {
	var r report
	select {
	case r = <-reports:
	case <-k.gone:
		if len(reports) == 0 {
			return Result{}, errors.New("interrupted, outcome unknown: the sandbox ended while the command ran; check what it did before you run it again")
		}
		r = <-reports
	}
	if r.Problem != "" {
		return Result{}, errors.New(r.Problem)
	}
	return r.Result, nil
}

func (k *keeperLink) alive() bool {
	select {
	case <-k.gone:
		return false
	default:
		return true
	}
}

func (k *keeperLink) close() {
	_ = k.input.Close()
	<-k.gone
}

// cellLink is our handle on a cell.
type cellLink struct {
	site   *site
	keeper *keeperLink
	spec   *cellSpec
	id     int
}

func (at *site) open(keeper *keeperLink, spec *cellSpec) (*cellLink, error) {
	id, reports := keeper.send(order{Open: spec})
	cell := &cellLink{site: at, keeper: keeper, spec: spec, id: id}
	if _, err := keeper.await(reports); err != nil {
		cell.close()
		return nil, fmt.Errorf("the sandbox (%s) could not be set up: %w; use the file tools, and tell the user", spec.Mechanism, err)
	}
	return cell, nil
}

func (c *cellLink) run(ctx context.Context, command Command, log string) (Result, error) {
	id, reports := c.keeper.send(order{Cell: c.id, Command: &command, Log: log})
	stop := context.AfterFunc(ctx, func() {
		c.keeper.send(order{Kill: id})
		// A process that is stuck in the kernel must not hold up the caller.
		time.AfterFunc(killTime, func() { reports <- report{} })
	})
	result, err := c.keeper.await(reports)
	if !stop() {
		return Result{}, ctx.Err()
	}
	return result, err
}

// close kills the cell's processes, and waits for that.
func (c *cellLink) close() {
	if c.keeper.mechanism != Namespaces {
		c.keeper.close()
		return
	}
	_, reports := c.keeper.send(order{Cell: c.id})
	_, _ = c.keeper.await(reports) // if the keeper is gone, so are they
}
