package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// order asks the keeper to run a command or, without one, to kill the one with that id.
type order struct {
	ID      int
	Command *Command
}

// report is the keeper's word on how a command ended, or why it could not start.
type report struct {
	ID      int
	Result  Result
	Problem string
}

// keeperLink is our end of the pipes to a keeper, the process that confines,
// starts and reaps commands. The keeper kills them all when its input closes,
// as it does however this process ends.
type keeperLink struct {
	input io.WriteCloser
	gone  chan struct{}

	mu      sync.Mutex
	orders  *json.Encoder
	lastID  int
	waiting sync.Map
}

func startKeeper(limits *confinement, environ []string) (*keeperLink, error) {
	cmd, err := keeperCommand()
	if err != nil {
		return nil, err
	}
	cmd.Env, cmd.Stderr = environ, os.Stderr
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err = errors.Join(inputErr, outputErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	link := &keeperLink{input: input, orders: json.NewEncoder(input), gone: make(chan struct{})}
	go func() {
		defer close(link.gone)
		link.deliverReports(output)
		_, _ = input.Close(), cmd.Wait()
	}()
	return link, link.orders.Encode(limits)
}

func (k *keeperLink) deliverReports(output io.Reader) {
	for reports := json.NewDecoder(output); ; {
		var r report
		if reports.Decode(&r) != nil {
			return
		}
		if answer, ok := k.waiting.LoadAndDelete(r.ID); ok {
			answer.(chan report) <- r
		}
	}
}

func (k *keeperLink) run(ctx context.Context, command Command) (Result, error) {
	// An order that cannot be written means that the keeper is gone, which the select sees.
	answer := make(chan report, 1)
	k.mu.Lock()
	k.lastID++
	id := k.lastID
	k.waiting.Store(id, answer)
	_ = k.orders.Encode(order{ID: id, Command: &command})
	k.mu.Unlock()

	select {
	case r := <-answer:
		if r.Problem != "" {
			return Result{}, errors.New(r.Problem)
		}
		return r.Result, nil
	case <-k.gone:
		return Result{}, errors.New("interrupted, outcome unknown: the sandbox ended while the command ran; check what it did before you run it again")
	case <-ctx.Done():
		k.mu.Lock()
		defer k.mu.Unlock()
		_ = k.orders.Encode(order{ID: id})
		return Result{}, ctx.Err()
	}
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
