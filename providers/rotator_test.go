package providers

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"orkas/events"
)

// scriptedWires answers each "model:key" with its faults in turn, the last of them for ever. A nil fault is a reply.
type scriptedWires struct {
	faults map[string][]*Error
	begun  bool
	start  time.Time
	asked  []string
}

type scriptedWire struct {
	*scriptedWires
	model string
}

func (w scriptedWire) Stream(_ context.Context, key string, _ Request, onDelta func(Delta)) (Reply, error) {
	id := w.model + ":" + key
	if w.asked = append(w.asked, id); time.Since(w.start) > 0 {
		w.asked[len(w.asked)-1] += "@" + time.Since(w.start).String()
	}
	faults := w.faults[id]
	if len(faults) > 1 {
		w.faults[id] = faults[1:]
	}
	if len(faults) == 0 || faults[0] == nil {
		return Reply{Text: id}, nil
	} else if w.begun {
		onDelta(Delta{Text: "half"})
	}
	return Reply{}, faults[0]
}

// rotatorOver takes candidates as "provider/model:key,key".
func (w *scriptedWires) rotatorOver(cooldowns *Cooldowns, candidates string) *Rotator {
	var list []Candidate
	for spec := range strings.FieldsSeq(candidates) {
		name, keys, _ := strings.Cut(spec, ":")
		provider, model, _ := strings.Cut(name, "/")
		c := Candidate{Name: name, KeyHelp: "set a key", Endpoint: Endpoint{Model: model, BaseURL: provider, Facts: func() Facts { return Facts{} }}}
		for key := range strings.SplitSeq(keys, ",") {
			c.Keys = append(c.Keys, Key{"KEY_" + key, key})
		}
		list = append(list, c)
	}
	r := NewRotator(list, cooldowns)
	for i := range r.slots {
		r.slots[i].wire = scriptedWire{w, r.slots[i].Model}
	}
	return r
}

// step makes one call, and returns who was asked and what came of it.
func (w *scriptedWires) step(t *testing.T, r *Rotator) (asked, outcome string) {
	w.start, w.asked = time.Now(), nil
	answer, err := r.Stream(t.Context(), Request{}, Listener{Delta: func(Delta) {}, Notice: func(text string) { outcome += text + "\n" }})
	return strings.Join(w.asked, " "), fmt.Sprint(outcome, answer.Text, err)
}

func always(class Class) []*Error { return []*Error{{Class: class, Message: "no"}} }

func TestRotation(t *testing.T) {
	const full = "p/m:a,b p/n:a q/o:c"
	type faults = map[string][]*Error
	limited := func(wait time.Duration) *Error { return &Error{Class: RateLimit, Message: "slow", RetryAfter: wait} }
	for name, test := range map[string]struct {
		candidates           string
		faults               faults
		asked, says, thenAsk string
	}{
		"a bad key gives way to the next":        {full, faults{"m:a": always(Auth)}, "m:a m:b", "p/m with KEY_a: no; trying p/m with KEY_b", "m:b"},
		"a bad key is bad for every model":       {full, faults{"m:a": always(Auth), "m:b": always(Quota)}, "m:a m:b o:c", "o:c<nil>", "o:c"},
		"a limit is for one model":               {full, faults{"m:a": always(RateLimit), "m:b": always(RateLimit)}, "m:a m:b n:a", "n:a<nil>", "n:a"},
		"with no key left it fails at once":      {"p/m:a,b", faults{"m:a": always(Auth), "m:b": always(Quota)}, "m:a m:b", "KEY_a: no (set a key)\np/m with KEY_b: no (add credit", "m:a m:b"},
		"a rate limit is waited out":             {"p/m:a,b", faults{"m:a": always(Auth), "m:b": {limited(7 * time.Second), nil}}, "m:a m:b m:b@7s", "rate limited; waiting 7s", "m:b"},
		"the shorter wait is chosen":             {"p/m:a,b", faults{"m:a": {limited(9 * time.Second)}, "m:b": {limited(time.Second), nil}}, "m:a m:b m:b@1s", "m:b<nil>", "m:b"},
		"a wait is capped":                       {"p/m:a", faults{"m:a": {limited(5 * time.Minute), nil}}, "m:a m:a@1m0s", "waiting 1m0s", "m:a"},
		"a wait of an hour is not begun":         {"p/m:a", faults{"m:a": {limited(time.Hour)}}, "m:a", "asks for a wait of 1h0m0s", "m:a"},
		"waiting ends":                           {"p/m:a", faults{"m:a": always(RateLimit)}, "m:a m:a@1s m:a@3s m:a@7s m:a@15s m:a@31s m:a@1m3s", "try again later", ""},
		"a network fault is retried in place":    {full, faults{"m:a": {{Class: Network}, nil}}, "m:a m:a@250ms", "trying again in 250ms", "m:a"},
		"a malformed request blames no key":      {full, faults{"m:a": always(Malformed)}, "m:a", "KEY_a: no", "m:a"},
		"nor does a content policy":              {full, faults{"m:a": always(Policy)}, "m:a", "reword the request", "m:a"},
		"a misspelt model is not papered over":   {full, faults{"m:a": always(Missing)}, "m:a", "check the model's name", "m:a"},
		"a misspelt fallback is passed over":     {"p/m:a q/n:b r/o:c", faults{"m:a": always(Auth), "n:b": always(Missing)}, "m:a n:b o:c", "o:c<nil>", "n:b o:c"},
		"a key may be good for another model":    {"p/m:a p/n:a", faults{"m:a": {{Class: Auth, Forbidden: true}}}, "m:a n:a", "n:a<nil>", "n:a"},
		"an overload goes to another provider":   {full, faults{"m:a": always(Overload)}, "m:a m:a@250ms m:a@1.25s o:c@1.25s", "trying q/o", "o:c"},
		"an overload never takes another key":    {"p/m:a,b", faults{"m:a": always(Overload)}, "m:a m:a@250ms m:a@1.25s m:a@5.25s", "KEY_a: no", ""},
		"a provider out of reach has a fallback": {full, faults{"m:a": always(Network)}, "m:a m:a@250ms m:a@1.25s o:c@1.25s", "o:c<nil>", "o:c"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				wires := &scriptedWires{faults: test.faults}
				r := wires.rotatorOver(&Cooldowns{}, test.candidates)
				if asked, outcome := wires.step(t, r); asked != test.asked || !strings.Contains(outcome, test.says) {
					t.Errorf("asked %s:\n%s", asked, outcome)
				}
				if asked, _ := wires.step(t, r); test.thenAsk != "" && asked != test.thenAsk {
					t.Errorf("the next step asked %s", asked)
				}
			})
		})
	}
}

func TestACooldownIsSharedAndLastsTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wires, cooldowns := &scriptedWires{faults: map[string][]*Error{"m:a": {{Class: Quota}, nil}}}, &Cooldowns{}
		for _, step := range []struct {
			after time.Duration
			asked string
		}{{0, "m:a m:b"}, {cooldownTime - time.Second, "m:b"}, {time.Second, "m:a"}} {
			time.Sleep(step.after)
			if asked, _ := wires.step(t, wires.rotatorOver(cooldowns, "p/m:a,b")); asked != step.asked {
				t.Errorf("asked %s, want %s", asked, step.asked)
			}
		}
	})
}

func TestNothingIsSwitchedOnceContentHasArrived(t *testing.T) {
	for _, class := range []Class{RateLimit, Network, Overload} {
		wires := &scriptedWires{begun: true, faults: map[string][]*Error{"m:a": always(class)}}
		answer, err := wires.rotatorOver(&Cooldowns{}, "p/m:a,b q/o:c").Stream(t.Context(), Request{}, Listener{Delta: func(Delta) {}})
		if len(wires.asked) != 1 || err == nil || !answer.Begun {
			t.Errorf("class %d: asked %v, with %v", class, wires.asked, err)
		}
	}
}

func TestACallEndsAndFindsAWorkingKeyOnAWorkingProvider(t *testing.T) {
	classes := []Class{Auth, Quota, RateLimit, Network, Overload}
	for seed := range uint64(300) {
		synctest.Test(t, func(t *testing.T) {
			random, wires := rand.New(rand.NewPCG(seed, 0)), &scriptedWires{faults: map[string][]*Error{}}
			for _, id := range []string{"m:a", "m:b", "n:c", "n:d"} {
				wires.faults[id] = always(classes[random.IntN(len(classes))])
			}
			healthy := random.IntN(2) == 0
			if !healthy {
				wires.faults["o:e"] = always(classes[random.IntN(len(classes))])
			}
			r := wires.rotatorOver(&Cooldowns{}, "p/m:a,b q/n:c,d r/o:e")
			for range 3 {
				if asked, outcome := wires.step(t, r); strings.HasSuffix(outcome, "o:e<nil>") != healthy || len(wires.asked) > 20 {
					t.Fatalf("seed %d: asked %s:\n%s", seed, asked, outcome)
				}
			}
		})
	}
}

func TestAnOverflowTeachesTheWindow(t *testing.T) {
	wires := &scriptedWires{faults: map[string][]*Error{"m:a": {{Class: Overflow, Window: 16000}, {Class: Overflow}}}}
	r := wires.rotatorOver(&Cooldowns{}, "p/m:a")
	for _, step := range [][2]int{{50_000, 16000}, {20_000, 16000}, {9000, 9000}, {10, leastGuessedWindow}} {
		if _, _ = r.Stream(t.Context(), Request{Tokens: step[0]}, Listener{}); r.Window() != step[1] {
			t.Errorf("after %d tokens the window is %d", step[0], r.Window())
		}
	}
}

func TestCost(t *testing.T) {
	usage := &events.Usage{InputTokens: 4e6, CachedTokens: 2e6, CacheWriteTokens: 1e6, OutputTokens: 1e6}
	listed := Catalogued("anthropic", "claude-sonnet-4-6")
	for want, facts := range map[float64]Facts{
		3 + 0.6 + 3.75 + 15: listed,
		4 + 15:              Facts{InputPrice: new(1.0)}.Or(listed),
		0:                   {InputPrice: new(0.0), OutputPrice: new(0.0)},
	} {
		if got := facts.cost(usage); got == nil || math.Abs(*got-want) > 1e-9 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if got := (Facts{InputPrice: new(1.0)}).cost(usage); got != nil {
		t.Errorf("half a price gives the cost %v", *got)
	}
}

func TestEveryHostedPresetHasADefaultModelWithAWindowAndAPrice(t *testing.T) {
	for _, preset := range Presets {
		if models := Catalogue(preset.Name); !preset.Local && (len(models) == 0 || models[0].Window == 0 || !models[0].Priced()) {
			t.Errorf("%s has %v", preset.Name, models)
		}
	}
}
