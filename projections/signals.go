package projections

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"orkas/events"
)

// SignalKind is a reason for an agent to reflect.
type SignalKind string

// The kinds of signal.
const (
	Correction       SignalKind = "correction"
	UnhelpfulSkill   SignalKind = "unhelpful_skill"
	Recovery         SignalKind = "recovery"
	WeaknessOvercome SignalKind = "weakness_overcome"
	WeaknessHit      SignalKind = "weakness_hit"
	ComplexTask      SignalKind = "complex_task"
)

// Weight is how much a signal counts towards a reflection.
func (k SignalKind) Weight() float64 {
	return map[SignalKind]float64{Correction: 0.9, UnhelpfulSkill: 0.85, Recovery: 0.8, WeaknessOvercome: 0.75, WeaknessHit: 0.7, ComplexTask: 0.5}[k]
}

// complexCalls make a task complex.
const complexCalls = 8

// Signal is one thing that happened in the effort which began at event Seq.
type Signal struct {
	Kind         SignalKind `json:"kind"`
	Weight       float64    `json:"weight"`
	Conversation string     `json:"conversation"`
	Seq          uint64     `json:"seq"`
	Time         time.Time  `json:"time"`
	Detail       string     `json:"detail"`
}

func (s Signal) String() string {
	return fmt.Sprintf("%s (%g) in %s, from event %d: %s", strings.ReplaceAll(string(s.Kind), "_", " "), s.Weight, s.Conversation, s.Seq, s.Detail)
}

// Weakness is something that an agent is known to do badly. A request that has one of its cues puts it to the test.
type Weakness struct {
	Text string   `json:"text"`
	Cues []string `json:"cues"`
}

// Changed is when the effort ended or was corrected, whichever came later.
func (t *Effort) Changed() time.Time {
	return slices.MaxFunc([]time.Time{t.Ended, t.Corrected}, time.Time.Compare)
}

// Signals returns what the effort has shown after since, of an agent with these weaknesses. One that goes on has shown nothing yet.
func (t *Effort) Signals(weaknesses []Weakness, since time.Time) (signals []Signal) {
	add := func(happened bool, kind SignalKind, at time.Time, detail string) {
		if happened && !t.Ended.IsZero() && at.After(since) {
			signals = append(signals, Signal{kind, kind.Weight(), t.Conversation, t.Seq, at, events.Headline(detail, effortLineBytes)})
		}
	}
	done, faulted := t.Outcome == events.Done, t.Outcome == events.Failed || t.Correction != ""
	add(t.Correction != "", Correction, t.Changed(), t.Correction)
	add(faulted && len(t.Skills) > 0, UnhelpfulSkill, t.Changed(), strings.Join(t.Skills, ", "))
	if len(t.Errors) > 0 {
		add(done && t.Recovered, Recovery, t.Ended, t.Errors[len(t.Errors)-1])
	}
	for _, weakness := range weaknesses {
		if slices.ContainsFunc(weakness.Cues, func(cue string) bool { return mentions(t.Request, cue) }) {
			hit := faulted || len(t.Errors) > 0
			add(done && !hit, WeaknessOvercome, t.Ended, weakness.Text)
			add(hit, WeaknessHit, t.Changed(), weakness.Text)
		}
	}
	add(t.Calls >= complexCalls, ComplexTask, t.Ended, fmt.Sprint(t.Calls, " tool calls"))
	return signals
}
