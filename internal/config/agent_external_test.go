package config

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestExternalFieldsAsPeopleWriteThem(t *testing.T) {
	for front, want := range map[string]string{
		"cli: codex":                                     `codex [] []`,
		"CLI: Claude Code\r\nenv: A_KEY, B":              `claude [] ["A_KEY" "B"]`,
		"env:\n  - A\ncli: gemini-cli":                   `gemini [] ["A"]`,
		"cli: ACP\ncommand: goose acp":                   ` ["goose" "acp"] []`,
		"command: [/my tools/x, --port, 8]\ncli: acp":    ` ["/my tools/x" "--port" "8"] []`,
		"cli: opencode\ncommand: [/opt/oc]":              `opencode ["/opt/oc"] []`,
		"env: {DEBUG: 1}":                                "ordinary",
		"cli: codex\nenv: {DEBUG: 1}":                    "a.md:4: env must be a list of names",
		"cli: codex\nenv: [KEY=secret]":                  "a.md:4: env must be a list of names",
		"cli: cursor":                                    "a.md:3: cli must be one of claude, codex, gemini, opencode",
		"command: []\ncli: acp":                          "a.md:3: command must be a list",
		"command: sh -c 'goose acp 2>log.txt'\ncli: acp": "a.md:3: command must be a list",
		"cli: acp": "a.md:3: cli: acp needs the program's `command`",

		// These were written for another program.
		"command: /review\ntools: Read":     "ordinary",
		"command: [npm, test]\nenv: [CI=1]": "ordinary",
		"command: npm test && lint":         "ordinary",
		"command: {name: review}":           "ordinary",
		"command:":                          "ordinary",

		// A limit that would not hold is refused.
		"cli: claude\ntools: Read, Grep":          "a.md:4: tools cannot limit",
		"tools: []\ncli: claude":                  "a.md:3: tools cannot limit",
		"cli: opencode\ntools: {bash: false}":     "a.md:4: tools cannot limit",
		"cli: claude\npermissionMode: plan":       "a.md:4: permissionMode cannot limit",
		"cli: claude\nmaxTurns: 3":                "a.md:4: maxTurns cannot limit",
		"cli: claude\ndisallowedTools: mcp, Task": "a.md:4: disallowedTools cannot limit",
		"cli: claude\ndisallowedTools: [kb_search, mcp__git]\nskills: [pdf]\ntools: '*'": "claude",
	} {
		got := "ordinary"
		if agent, err := parseAgent("a.md", "---\ndescription: d\n"+front+"\n---\n"); err != nil {
			got = err.Error()
		} else if x := agent.External; x != nil {
			got = fmt.Sprintf("%s %q %q", x.CLI, x.Command, x.Env)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s", front, got)
		}
	}
}

func TestADraftKeepsItsCommandWordForWord(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", " ", "\n---\n", "'", `"`, "#", ": ", ",", "]", "null", "~", "é", "\t", "0x1", "*"}
	text := func() (text string) {
		for range random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 500 {
		command := []string{"x" + text(), text(), text()}
		agent, err := DraftExternal(Agent{Name: "a", Description: "d" + text(), Prompt: text()}, External{Command: command})
		if err != nil || agent.External == nil || !slices.Equal(agent.External.Command, command) {
			t.Fatalf("%q gives %+v, %v", command, agent, err)
		}
	}
}
