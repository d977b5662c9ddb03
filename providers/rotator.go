package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"orkas/events"
)

// Model answers an agent, by whichever key and provider will.
type Model interface {
	// Stream's usage covers every attempt, and is set beside an error too.
	Stream(ctx context.Context, request Request, listener Listener) (Answer, error)
	// Window is the context size of the model in use, or 0 if that is unknown.
	Window() int
}

// Listener is told of a call's progress.
type Listener struct {
	Delta func(Delta)
	// Notice says what is being done about a fault.
	Notice func(text string)
	// Halted, if set, is asked before each request, and ends the call with ErrHalted.
	Halted func() bool
}

// ErrHalted means that the listener allowed no further request.
var ErrHalted = errors.New("no further request may start")

// Answer is a reply, with the provider/model that gave it.
type Answer struct {
	Reply
	Model string
	// Context is the input that the provider counted for this reply, or 0 if it did not say.
	Context int
	// Begun is set beside an error that came after some of the reply had arrived.
	Begun bool
}

// Key is a provider's key, with a name by which it can be spoken of.
type Key struct{ Label, Secret string }

// Candidate is a model that may answer.
type Candidate struct {
	// Name is provider/model.
	Name string
	Endpoint
	// Keys has one with no secret for a server that needs none.
	Keys []Key
	// KeyHelp says how to give the provider a key.
	KeyHelp string
}

// Rotator is the Model that tries each key of each candidate, in order. Give each agent its own.
type Rotator struct {
	slots     []slot
	cooldowns *Cooldowns
	// current is the slot that was tried last.
	current atomic.Int32
	// avoided holds the time until which a provider that was down is tried after the others.
	avoided sync.Map
	// windows holds, by model, what its overflows have shown of its window.
	windows sync.Map
}

type slot struct {
	*Candidate
	wire  Wire
	key   Key
	index int32
}

// NewRotator returns the model that prefers the first of the candidates.
func NewRotator(candidates []Candidate, cooldowns *Cooldowns) *Rotator {
	r := &Rotator{cooldowns: cooldowns}
	for _, candidate := range candidates {
		wire := NewWire(candidate.Endpoint)
		for _, key := range candidate.Keys {
			r.slots = append(r.slots, slot{&candidate, wire, key, int32(len(r.slots))})
		}
	}
	return r
}

// Window implements Model.
func (r *Rotator) Window() int { return r.windowOf(r.slots[r.current.Load()]) }

func (r *Rotator) windowOf(s slot) int {
	if learnt, ok := r.windows.Load(s.Name); ok {
		return learnt.(int)
	}
	return s.Facts().Window
}

// leastGuessedWindow keeps an overflow that has some other cause, such as a large image, from passing for a tiny window.
const leastGuessedWindow = 4096

// learnWindow takes the window that an overflow names, or else the size of the request that was too large.
func (r *Rotator) learnWindow(s slot, named, sent int) {
	if window, known := cmp.Or(named, max(sent, leastGuessedWindow)), r.windowOf(s); known == 0 || window < known {
		r.windows.Store(s.Name, window)
	}
}

// Stream implements Model.
func (r *Rotator) Stream(ctx context.Context, request Request, listener Listener) (Answer, error) {
	call := &rotation{Rotator: r, ctx: ctx, request: request, listener: listener}
	err := call.run()
	call.answer.Usage = call.spent
	return call.answer, err
}

// usable returns the slots to try, best first. When every key is cooling they
// are all tried, since the user may have paid up meanwhile.
func (r *Rotator) usable() (slots []slot, lastResort bool) {
	slots = slices.DeleteFunc(slices.Clone(r.slots), func(s slot) bool { return r.cooldowns.of(s).fault != nil })
	if lastResort = len(slots) == 0; lastResort {
		slots = slices.Clone(r.slots)
	}
	rank := func(s slot) int {
		if until, ok := r.avoided.Load(s.BaseURL); ok && time.Now().Before(until.(time.Time)) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Compare(rank(a), rank(b)) })
	return slots, lastResort
}

// settle gives a reply's usage its cost, and estimates one that was not reported.
func (s slot) settle(request Request, reply Reply, whole bool) *events.Usage {
	usage := reply.Usage
	if whole && (usage == nil || usage.InputTokens+usage.OutputTokens == 0) {
		written := Message{Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning}
		usage = &events.Usage{InputTokens: request.Tokens, OutputTokens: written.Tokens(), Estimated: true}
	}
	if usage != nil {
		usage.CostUSD = s.Facts().cost(usage)
	}
	return usage
}

// explain adds to a fault whose it is and what the user can do about it.
func (s slot) explain(fault *Error) *Error {
	explained := *fault
	explained.Message = fmt.Sprintf("%s: %s", s, fault.Message)
	if remedy := map[Class]string{
		Auth: s.KeyHelp, Quota: "add credit, or " + s.KeyHelp, RateLimit: "try again later, or add a key or a fallback model",
		Missing: "check the model's name and the provider's URL; `orkas models` lists what is usable",
		Network: "check the provider's URL and the network", Policy: "reword the request",
	}[fault.Class]; remedy != "" {
		explained.Message += " (" + remedy + ")"
	}
	return &explained
}

func (s slot) String() string {
	if len(s.Keys) > 1 {
		return s.Name + " with " + s.key.Label
	}
	return s.Name
}

// OfRequest reports whether the fault lies in what was asked, so that no key or retry can help.
func (e *Error) OfRequest() bool {
	return e.Class == Malformed || e.Class == Policy || e.Class == Overflow || e.Class == Excess
}

// WithKeys makes a one-off call, such as for an embedding, with each of a candidate's keys until one will do.
func WithKeys[Result any](c Candidate, call func(key string) (Result, error)) (result Result, err error) {
	for _, key := range c.Keys {
		result, err = call(key.Secret)
		fault, ok := errors.AsType[*Error](err)
		if !ok {
			break
		}
		if err = (slot{Candidate: &c, key: key}).explain(fault); !fault.ofKey() {
			break
		}
	}
	return result, err
}

func (e *Error) ofKey() bool { return e.Class == Auth || e.Class == Quota || e.Class == RateLimit }
