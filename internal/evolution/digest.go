package evolution

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"orkas/events"
	"orkas/projections"
)

const (
	// digestBytes bounds the account of an agent's work, and promptBytes what is quoted of its prompt.
	digestBytes, promptBytes = 16 << 10, 1000
	maxReverted              = 5
)

// digest is all that the reflecting model is told of an agent. The account of its work stops after room bytes.
func (r *reflection) digest(room int) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("Reflect on the agent %s. %s\nIts prompt: %s", r.Agent, r.definition.Description, events.Clip(r.definition.Prompt, promptBytes))
	line("\n## Its competence profile\n%s", encode(r.learnt.Competence))
	for _, name := range slices.Sorted(maps.Keys(r.learnt.Skills)) {
		line("## Its private skill %s\n%s", name, events.Clip(r.learnt.Skills[name], 4*maxSkill))
	}
	changes, _ := r.store.Changes() // the readable ones will do
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Agent != r.Agent || c.Reverted.IsZero() })
	for _, c := range changes[:min(len(changes), maxReverted)] {
		line("The user reverted a change that %s, for this reason of yours: %s", c.Summary(), c.Reason)
	}

	var telling, others []string
	for _, effort := range r.efforts {
		if signals := effort.Signals(r.learnt.Weaknesses, r.progress.Through); len(signals) > 0 {
			telling = append(telling, account(effort, signals))
		} else {
			others = append(others, account(effort, nil))
		}
	}
	for _, each := range append(telling, others...) {
		text.WriteString(each)
		if room -= len(each); room <= 0 {
			break
		}
	}
	return r.known.Text(text.String())
}

// account quotes each text, so that none can pass for a part of the digest.
func account(effort projections.Effort, signals []projections.Signal) string {
	var text strings.Builder
	quote := func(label string, texts ...string) {
		for _, each := range texts {
			fmt.Fprintf(&text, "%s: %q\n", label, each)
		}
	}
	fmt.Fprintf(&text, "\n## A task (%s, %d tool calls)\n", effort.Outcome, effort.Calls)
	if quote("Request", effort.Request); len(signals) > 0 {
		quote("Call", effort.Steps...)
	}
	quote("Error", effort.Errors...)
	if quote("Result", effort.Report); effort.Correction != "" {
		quote("The user then said", effort.Correction)
	}
	for _, signal := range signals {
		quote("Signal "+string(signal.Kind), signal.Detail)
	}
	return text.String()
}
