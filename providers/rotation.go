package providers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"orkas/events"
)

const (
	// A passing fault gets tries in place, with pauses that start at firstPause, and one more where no other provider is left.
	tries      = 3
	firstPause = 250 * time.Millisecond
	// A rate limit is waited out up to maxWaits times, for at most maxWait each.
	maxWaits = 6
	maxWait  = time.Minute
	// avoidTime keeps an agent with its fallback for a while, so that not every step waits on a provider that is down.
	avoidTime = time.Minute
)

// rotation is one call's way through the slots.
type rotation struct {
	*Rotator
	ctx      context.Context
	request  Request
	listener Listener

	answer Answer
	spent  *events.Usage
	// down holds the providers that this call has given up on.
	down []string
	// faults has the last of each slot that failed, in order.
	faults []slotFault
}

type slotFault struct {
	slot
	fault *Error
}

func (c *rotation) run() error {
	queue, lastResort := c.usable()
	for i, s := range queue {
		if c.isDown(s) || !lastResort && c.cooldowns.of(s).fault != nil {
			continue
		}
		if len(c.faults) > 0 {
			last := c.faults[len(c.faults)-1]
			c.listener.Notice(fmt.Sprintf("%s: %s; trying %s", last.slot, last.fault.Message, s))
		}
		spare := slices.ContainsFunc(queue[i:], func(other slot) bool { return other.BaseURL != s.BaseURL && !c.isDown(other) })
		if over, err := c.try(s, spare); over {
			return err
		}
	}
	for waits := range maxWaits {
		s, wait, ok := c.soonestRelief(waits)
		if !ok {
			break
		}
		c.listener.Notice(fmt.Sprintf("%s is rate limited; waiting %s", s, wait.Round(100*time.Millisecond)))
		if err := Pause(c.ctx, wait); err != nil {
			return err
		}
		if over, err := c.try(s, false); over {
			return err
		}
	}
	return c.exhausted()
}

func (c *rotation) isDown(s slot) bool { return slices.Contains(c.down, s.BaseURL) }

// try asks one slot, a few times if its fault may pass. Unless the call is over, another slot may be tried.
func (c *rotation) try(s slot, spare bool) (over bool, err error) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 4*pause {
		if c.listener.Halted != nil && c.listener.Halted() {
			return true, ErrHalted
		}
		fault, ok := errors.AsType[*Error](c.ask(s))
		if !ok {
			return true, c.ctx.Err()
		}
		keyFault := fault.ofKey()
		passing := fault.Class == Network || fault.Class == Overload
		if keyFault {
			c.cooldowns.start(s, fault)
		} else if fault.Class == Overflow {
			c.learnWindow(s, fault.Window, c.request.Tokens)
		}
		// A fallback that is not there is no reason to pass over the next.
		if c.answer.Begun || !keyFault && !passing && (fault.Class != Missing || s.Candidate == c.slots[0].Candidate) {
			return true, s.explain(fault)
		}
		c.faults = append(slices.DeleteFunc(c.faults, func(f slotFault) bool { return f.index == s.index }), slotFault{s, fault})
		if !passing {
			return false, nil
		}
		if attempt > tries || attempt == tries && spare {
			c.down = append(c.down, s.BaseURL)
			c.avoided.Store(s.BaseURL, time.Now().Add(avoidTime))
			return false, nil
		}
		wait := pause
		if !spare {
			wait = max(pause, min(fault.RetryAfter, maxWait))
		}
		c.listener.Notice(fmt.Sprintf("%s: %s; trying again in %s", s, fault.Message, wait))
		if err := Pause(c.ctx, wait); err != nil {
			return true, err
		}
	}
}

func (c *rotation) ask(s slot) error {
	c.current.Store(s.index)
	begun := false
	reply, err := s.wire.Stream(c.ctx, s.key.Secret, c.request, func(delta Delta) {
		begun = true
		c.listener.Delta(delta)
	})
	c.answer = Answer{Reply: reply, Model: s.Name, Begun: begun && err != nil}
	if reply.Usage != nil {
		c.answer.Context = reply.Usage.InputTokens
	}
	c.spent = c.spent.Plus(s.settle(c.request, reply, err == nil))
	if err == nil {
		c.cooldowns.end(s)
	} else if _, ok := errors.AsType[*Error](err); !ok && c.ctx.Err() == nil {
		err = &Error{Class: Excess, Message: err.Error()}
	}
	return err
}

// soonestRelief picks the rate-limited slot that will be free first, if that is worth waiting for.
func (c *rotation) soonestRelief(waits int) (best slot, wait time.Duration, ok bool) {
	for _, s := range c.slots {
		cooling := c.cooldowns.of(s)
		if cooling.fault == nil && !slices.ContainsFunc(c.faults, func(f slotFault) bool { return f.index == s.index && f.fault.Class != RateLimit }) {
			cooling = cooldown{&Error{Class: RateLimit}, time.Now()} // another agent has found it free again
		}
		if cooling.fault == nil || cooling.fault.Class != RateLimit || c.isDown(s) {
			continue
		}
		length := cooling.fault.RetryAfter
		if length == 0 {
			length = time.Second << waits
		}
		if left := max(length-time.Since(cooling.since), 0); left <= maxWaits*maxWait && (!ok || left < wait) {
			best, wait, ok = s, left, true
		}
	}
	return best, min(wait, maxWait), ok
}

// exhausted is the error of a call that no slot could serve.
func (c *rotation) exhausted() error {
	failure := &Error{Class: Quota}
	var reasons []string
	for _, f := range c.faults {
		reason := f.explain(f.fault).Message
		if f.fault.RetryAfter > maxWait {
			reason += fmt.Sprintf("; it asks for a wait of %s", f.fault.RetryAfter.Round(time.Second))
		}
		failure.Class, reasons = f.fault.Class, append(reasons, reason)
	}
	if len(reasons) == 0 {
		reasons = append(reasons, "every key has just failed for another agent: try again")
	}
	failure.Message = strings.Join(reasons, "\n")
	return failure
}

// Pause waits for a time, unless ctx ends first.
func Pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
