package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"orkas/events"
	"orkas/internal/external"
	"orkas/internal/markup"
	"orkas/internal/seat"
	"orkas/internal/undo"
)

// launchTool names the call that starts an external agent's program.
const launchTool = "start_agent"

// run is one process of an external agent. Its methods are for goroutines other than the actor's, but for interrupt.
type run struct {
	*minutes
	launchID, opening string
	interrupts        chan struct{}
	// told is the newest request that the program has been given, or is about to be. Only the actor uses it.
	told uint64
}

func newRun(x *External, s *seat.Seat) *run {
	return &run{minutes: newMinutes(x, s), launchID: x.launchID(), opening: x.opening(), interrupts: make(chan struct{}, 1)}
}

func (r *run) interrupt() {
	select {
	case r.interrupts <- struct{}{}:
	default:
	}
}

// work returns the event that ends the run, once nothing of the program is left.
func (r *run) work(ctx context.Context) events.Event {
	defer r.member.Running()()
	r.seated = ctx
	data, err := r.converse(ctx)
	reply := r.finish(err != nil)
	if err != nil {
		r.keep(reply)
		return events.Event{Kind: events.Failure, Data: events.Data{Text: r.bridge.Withhold(err.Error()), Usage: data.Usage}}
	}
	data.Text, data.HandBack = markup.HandBack(reply.Text)
	data.Text, data.Reasoning = cmp.Or(data.Text, strings.TrimSpace("(It ended without a reply.) "+r.lastFailure)), reply.Reasoning
	return events.Event{Kind: events.Message, Data: data}
}

func (r *run) converse(ctx context.Context) (data events.Data, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	launch, err := external.Plan(r.member.definition, r.member.Environ, r.member.brief.Workspace)
	if err != nil {
		return data, err
	}
	arguments, _ := json.Marshal(map[string]string{"command": launch.Command()})
	call := events.Call{ID: r.launchID, Tool: launchTool, Arguments: string(arguments)}
	r.start(events.Data{}, call, events.Data{External: true, Writes: true})
	process, done, err := r.launch(ctx, launch, call)
	defer done()
	if err != nil {
		r.answer(events.FailedResult(call, err.Error()))
		return data, err
	}
	r.answer(events.Data{Call: call.ID, Tool: call.Tool, Status: events.Done, Text: launch.Name + " has started."})
	data.Model = launch.Name
	for text := r.next(ctx, &data.Seen); text != ""; {
		if err = process.Prompt(ctx, r.opening+text, r.interrupts); err != nil {
			break
		} else if r.opening, text = "", r.next(ctx, &data.Seen); text != "" {
			r.pause()
		}
	}
	data.Usage = process.Usage()
	return data, cmp.Or(err, ctx.Err())
}

// launch asks for consent, and starts the program. done ends whatever it started, even after an error.
func (r *run) launch(ctx context.Context, launch *external.Launch, call events.Call) (process *external.Process, done func(), err error) {
	x, covered := r.member, func() {}
	done = func() {
		if process != nil {
			process.Stop()
		}
		if r.bridge != nil {
			r.bridge.Close()
		}
		covered()
	}
	if err := x.Approvals.Consent(r.seat, call)(ctx, launch.Command(), []events.Concern{launch.Concern()}); err != nil {
		return nil, done, fmt.Errorf("it may not start outside the sandbox: the user can allow that when asked, or with `orkas external allow %s`", x.definition.Name)
	}
	if err := launch.Unchanged(); err != nil {
		return nil, done, err
	}
	end, err := x.Undo.Writing(ctx, undo.Scope{Opaque: true})
	if err != nil {
		return nil, done, err
	}
	if covered = end; len(x.brief.Tools) > 0 {
		if r.bridge, err = external.OpenBridge(x.Home, x.brief.Tools, r.relay); err != nil {
			return nil, done, err
		}
	}
	process, err = launch.Start(ctx, r.minutes, r.bridge)
	return process, done, err
}

// next returns the requests that the program has not been given, and moves seen past them.
func (r *run) next(ctx context.Context, seen *uint64) string {
	next := inActor(ctx, r.seat, func() request {
		select {
		case <-r.interrupts: // it was for these
		default:
		}
		text := r.member.story.after(r.told)
		r.told = r.member.story.latest()
		return request{r.told, text}
	})
	*seen = next.seq
	return next.text
}
