package config

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func FuzzAgentFile(f *testing.F) {
	for _, text := range []string{
		"---\nname: a\ndescription: Use when: asked\n  more\ntools: *\n---\nGo.", "---\ndescription: >-\n  b\ntools: {read: true}\nmaxTurns: 3\n---",
		"\n---\ndescription: &x d\ntools: [Read, *x]\ndisallowedTools: Bash(rm:*)\n---\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agent, err := parseAgent("a.md", text)
		if problem, ok := errors.AsType[*Problem](err); err != nil && (!ok || problem.Cause == "") {
			t.Fatalf("%q: the error names no line: %v", text, err)
		} else if err != nil || strings.Contains(text, "\r") {
			return
		}
		if strings.ContainsAny(agent.Name, ". */\\>\n") {
			t.Errorf("the name %q is unfit for a subject or a file", agent.Name)
		}
		saved, err := parseAgent("a.md", strings.ReplaceAll(text, "\n", "\r\n"))
		if err != nil || saved.Description != agent.Description || saved.Prompt != agent.Prompt || !slices.Equal(saved.Tools, agent.Tools) {
			t.Errorf("%q with CRLF gives %+v, %v", text, saved, err)
		}
	})
}
