package external

import (
	"context"
	"errors"
	"fmt"
	"time"

	"orkas/events"
	"orkas/internal/launcher"
)

// A program has this long for its handshake, and to acknowledge an interruption.
const (
	startPatience     = 2 * time.Minute
	interruptPatience = 10 * time.Second
)

// Process is an agent that is ready for prompts. Whoever started it must call Stop.
type Process struct {
	name    string
	process *launcher.Process
	session session
}

// Start runs the program until ctx ends, and makes the handshake. bridge may be nil.
func (l *Launch) Start(ctx context.Context, listener Listener, bridge *Bridge) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	started, err := launcher.Start(l.program)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, started.Stop) // which frees a write that it does not read
	p := &Process{l.Name, started, l.speak(link{started.Stdin, started.Stdout, listener, bridge})}
	late := time.AfterFunc(startPatience, started.Stop)
	if err = p.explain(p.session.open(ctx, l.program.Dir)); !late.Stop() {
		err = fmt.Errorf("%s did not answer in %s: check that its command starts a server for its protocol, and that you are logged in", l.Name, startPatience)
	}
	if err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

// Prompt returns once the agent has answered. A signal on interrupt asks it to end early, which is then no failure.
func (p *Process) Prompt(ctx context.Context, text string, interrupt <-chan struct{}) error {
	answered, interrupted := make(chan error, 1), false
	go func() { answered <- p.session.prompt(ctx, text) }()
	for {
		select {
		case <-interrupt:
			interrupted = true
			asking, cancel := context.WithTimeout(ctx, interruptPatience)
			p.session.interrupt(asking) // not in a goroutine, or it might end the next prompt
			cancel()
		case err := <-answered:
			if interrupted && !errors.Is(err, errGone) && !errors.Is(err, errLongLine) {
				return ctx.Err()
			}
			return p.explain(err)
		}
	}
}

func (p *Process) explain(err error) error {
	if err == nil {
		return nil
	}
	p.Stop()
	if exit, ok := errors.AsType[*launcher.ExitError](p.process.Wait()); ok && exit.Code > 0 && errors.Is(err, errGone) {
		return exit
	}
	return fmt.Errorf("%s failed: %w", p.name, err)
}

// Usage is what the prompts so far consumed, or nil if the agent does not say. No prompt may be under way.
func (p *Process) Usage() *events.Usage { return p.session.usage() }

// Stop returns once the program and all that it started have ended.
func (p *Process) Stop() { p.process.Stop() }
