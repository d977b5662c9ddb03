//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestANodeGetsNeitherMachinesMemory(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+`expect Built.
		recall Tromsø
		say Done.
		when Build it
		never Tromsø
		never Lisbon
		call memory {"action":"add","text":"Builds"}
		then
		expect Error
		say Built.`, 30)
	m := f.spare("big")
	for tm, town := range map[*terminal]string{f.terminal: "Tromsø", m.terminal: "Lisbon"} {
		tm.run("memory", "on")
		tm.run("memory", "add", "Lives in "+town)
	}
	m.serve(m.URL)
	f.answers("Done.", "run", "Delegate")

	// A schedule can address the node's agent, which has no file here.
	key := f.command("key", "add", "openai")
	key.Stdin = strings.NewReader("stored-key-for-tests-1111")
	if output, err := key.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	f.answers("build-it", "schedule", "add", "--agent", "builder", "@yearly", "Build it")
	f.run("schedule", "run", "build-it")
	f.await("the run", func() bool { return strings.Contains(f.run("schedule", "runs", "build-it"), "Built.") })
}
