package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"orkas/events"
	"orkas/providers"
)

const (
	attempts   = 3
	firstPause = 250 * time.Millisecond
	cutNote    = "\n\n[The reply was cut off here by the model's output limit.]"
)

// Question is one step's request. It shares nothing that the loop will change,
// so it can be asked from another goroutine.
type Question struct {
	history history
	tools   []providers.ToolSpec
	// settled is how many of the entries are not new to the model.
	settled               int
	work, step, summaries int
	// Seen is the newest incoming message that the question adds to the context.
	Seen uint64
}

// Output is what a question led to: a reply, or a summary that makes room for one.
type Output struct {
	events.Data
	IsSummary bool
	// Truncated is set if the provider counted far less than it was sent, and so may have dropped some.
	Truncated bool
}

// Question returns the request for the next step.
func (l *Loop) Question() Question {
	q := Question{history: l.history, tools: l.tools, settled: len(l.history.entries), work: l.work, step: l.steps + 1, summaries: l.summaries}
	q.history.entries, q.history.messages = slices.Clip(q.history.entries), slices.Clip(q.history.messages)
	for _, in := range l.unseen {
		q.history.add(in)
		q.Seen = in.seq
	}
	return q
}

// Ask streams the model's reply, or has it write a summary if the context is
// too full for one. The usage is that of every attempt, and is set beside an error too.
func (q Question) Ask(ctx context.Context, model providers.Model, maxSteps int, listener providers.Listener) (Output, error) {
	if q.step > maxSteps {
		return Output{}, fmt.Errorf("no answer after %d steps: send another message to go on", maxSteps)
	}
	asker := &asker{ctx: ctx, model: model, listener: listener}
	output, err := q.ask(asker)
	output.Usage = asker.spent
	return output, err
}

func (q Question) ask(a *asker) (Output, error) {
	size, window := q.history.size(), 0
	// With nothing to summarise the window does not matter, and finding it out may take a request.
	if q.settled > 1 {
		window = a.model.Window()
	}
	if window > 0 && size >= window*fullPercent/100 && q.summaries == 0 && !q.hopeless(window) {
		if end := q.cut(window, false); end > 0 {
			return q.summarise(a, window, end)
		}
	}
	answer, err := a.reply(providers.Request{Messages: q.history.messages, Tools: q.tools, Tokens: size})
	if fault, ok := errors.AsType[*providers.Error](err); ok && fault.Class == providers.Overflow {
		return q.makeRoom(a, fault, window)
	} else if err != nil {
		return Output{}, err
	}
	if answer.Cut {
		answer.Text = strings.TrimSpace(answer.Text + cutNote)
	}
	window, sent := a.model.Window(), q.history.overhead+q.history.estimate
	return Output{
		Data: events.Data{
			Text: answer.Text, Calls: answer.Calls, Reasoning: answer.Reasoning, Seen: q.Seen,
			Model: answer.Model, Context: answer.Context, Window: window,
		},
		Truncated: answer.Context >= minTruncated && (implausible(answer.Context, sent) || answer.Context <= window && sent > window*5/4),
	}, nil
}

// minTruncated is below the smallest window that a server cuts a context to.
const minTruncated = 1000

// asker makes model calls, and sums their usage.
type asker struct {
	ctx      context.Context
	model    providers.Model
	listener providers.Listener
	spent    *events.Usage
}

var errEmpty = &providers.Error{Class: providers.Overload, Message: "the model's reply was empty: try again, or choose another model"}

// reply asks again for one that broke off or was empty, which is safe because it has run no tool.
func (a *asker) reply(request providers.Request) (providers.Answer, error) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*4 {
		answer, err := a.model.Stream(a.ctx, request, a.listener)
		a.spent = a.spent.Plus(answer.Usage)
		if err == nil && len(answer.Calls) == 0 && strings.TrimSpace(answer.Text) == "" {
			if err = errEmpty; answer.Cut {
				return answer, &providers.Error{Class: providers.Excess,
					Message: "the model reached its output limit before it wrote anything: ask for less at once, or choose another model"}
			}
		}
		fault, _ := errors.AsType[*providers.Error](err)
		broke := answer.Begun && fault != nil && !fault.OfRequest()
		if !broke && !errors.Is(err, errEmpty) || attempt == attempts {
			return answer, err
		}
		a.listener.Notice(fmt.Sprintf("%s; asking again", err))
		if err := providers.Pause(a.ctx, pause); err != nil {
			return answer, err
		}
	}
}
