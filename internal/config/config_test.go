package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func homeWith(t *testing.T, files map[string]string) string {
	home := t.TempDir()
	_ = os.MkdirAll(filepath.Join(home, "agents", "set"), 0o700)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

// savedAs returns text as different editors save it.
func savedAs(text string) []string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16, "\n" + strings.TrimSpace(text)}
}

func TestAFullConfigHoweverItIsSaved(t *testing.T) {
	for _, text := range savedAs(`model = "main/big"
fallback = ["spare/big"]
[providers.main]
wire = "chat"
base_url = "https://models.example/v1"
key_env = ["KEY_A", "KEY_B"]
[models."main/big"]
context_window = 200_000
input_price = 3.0
output_price = 15
[team]
max_parallel = 2
[memory]
enabled = false
[evolution]
enabled = false
`) {
		c, err := Load(homeWith(t, map[string]string{"config.toml": text}))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		e, err := c.Services(Environ{"KEY_B=b\r", "https_proxy=http://proxy.example"}, nil).Candidate(c.Model)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintln(e.Model, e.BaseURL, e.Keys[0].Secret, *e.Facts().InputPrice, *e.Facts().OutputPrice, e.Proxy, c.Team.MaxParallel); got != "big https://models.example/v1 b 3 15 http://proxy.example 2\n" {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestABadConfigNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nmodel = main/big":                               "config.toml:2: unexpected character U+006D 'm' at start of value: put quotes",
		"\n\nmodal = 'a/b'":                                `config.toml:3: unknown setting "modal"`,
		"model = 'a/b'\nmodel = 'a/c'":                     "config.toml:2: ",
		"\nmodel = 'big'":                                  `config.toml:2: model must be "provider/model"`,
		"[team]\n# few\nmax_parallel = 0":                  "config.toml:3: max_parallel must be at least 1",
		"[team]\nmax_parallel = 'many'":                    "config.toml:2: the value must be a whole number",
		"[providers.a]\nkey_env = 'KEY'":                   "config.toml:2: the value must be a list",
		"[models.a]\ninput_price = '3'":                    "config.toml:2: the value must be a number",
		"\nmodel =\u00a0'a/b'":                             "config.toml:2: this line has the invisible character U+00A0",
		"\n[providers.a]\nwire = 'chat'":                   "config.toml:2: a needs a base_url",
		"[providers.openai]\nkey_env = ['sk-1']":           "config.toml:2: key_env must name environment variables",
		"\nfallback = ['big']":                             "config.toml:2: fallback must list models",
		"\nteam = 3":                                       "config.toml:2: ",
		"[providers.openai]\n[providers.b]\nwire = 'grpc'": "config.toml:3: wire must be",
		"\nproviders.a = { base_url = 'localhost:80' }":    "config.toml:2: base_url must be a URL",
		"[models.'a/b']\ninput_price=1\noutput_price=-1":   "config.toml:3: output_price must be",
		strings.Repeat("#", maxFileBytes+1):                "larger than 1 MiB",
	} {
		if _, err := Load(homeWith(t, map[string]string{"config.toml": text})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v", text, err)
		}
	}
}

func TestAnAgentFileHoweverItIsSaved(t *testing.T) {
	const rest = "description: >-\n  Reviews\n  code.\ncolor: red\n---\n\nBe strict.\n---\nAnd fair.\n"
	texts := append(savedAs("---\nname: reviewer\ntools: [read_file, bash]\n"+rest),
		"--- \nName: Reviewer\nTools: Read_File, bash\n"+rest, "---\ntools:\n  - read_file\n  - bash\n"+rest)
	for _, text := range texts {
		team, err := LoadTeam(homeWith(t, map[string]string{"agents/Reviewer.MD": text, "agents/.#lock.md": "", "agents/notes.txt": ""}))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		a := team.Find("reviewer")
		if got := fmt.Sprintf("%v %q %v %q", team.Names(), a.Description, a.Tools, a.Prompt); got != `[analyst coder researcher reviewer tutor writer] "Reviews code." [read_file bash] "Be strict.\n---\nAnd fair."` {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestAnEmptyToolListIsNotEveryTool(t *testing.T) {
	for _, tools := range []string{"", "[]"} {
		team, err := LoadTeam(homeWith(t, map[string]string{"agents/coder.md": "---\ndescription: Mine.\ntools: " + tools + "\n---"}))
		if err != nil || team.Find("coder").Allows("read_file") {
			t.Errorf("tools: %s gives %+v, %v", tools, team, err)
		}
	}
}

func TestABadAgentFileNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"Just a prompt.":                      "b.md:1: an agent file starts with front matter",
		"":                                    "b.md:1: an agent file starts with front matter",
		"---\nname: b\n":                      "b.md:1: the front matter never ends",
		"---\n---\n":                          "b.md:2: the front matter must be",
		"---\nname: b\n---\n":                 "b.md:1: the description is missing",
		"---\nname: b\ncolor: When: now\n---": "b.md:3: the front matter is not valid YAML",
		"---\nname: b\ndescription: [d\n---":  "b.md:3: the front matter is not valid YAML",
		"---\nname: b\n\ndescription: \"d\" e\n---":   "b.md:4: the front matter is not valid YAML",
		"---\nname: b\ndescription: \x1b[1md\n---":    "b.md:3: this line has the invisible character U+001B",
		"---\ndescription: d\ntool: [read_file]\n---": "b.md:3: tool is not a field",
		"---\ndescription: [d]\n---":                  "b.md:2: description must be text",
		"---\ndescription: d\nname: Commander\n---":   `b.md:3: the name "commander" is reserved`,
		"---\ndescription: d\nname: b.c >\n---":       "b.md:3: the name",
		"---\ndescription: d\nname: _floor\n---":      "b.md:3: the name",
		"---\ndescription: d\nname: a\n---":           `a.md has the name "a" too`,
		"---\ndescription: d\nmodel: big/\n---":       "b.md:3: model must be",
		"---\ndescription: d\ntools: {a: [b]}\n---":   "b.md:3: tools must be a list",
		"---\ntools: a\ntools: b\n---":                "b.md:3: tools is set twice",
		"---\ndescription: d\n---\ncaf\xe9":           "b.md:4: this is not UTF-8",
	} {
		_, err := LoadTeam(homeWith(t, map[string]string{"agents/a.md": "---\ndescription: d\n---", "agents/b.md": text}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestClaudeCodesAgentFilesLoadAsTheyAre(t *testing.T) {
	for front, want := range map[string]string{
		"tools: Read, Grep, Glob, Bash, TodoWrite\nmodel: sonnet\ncolor: red": "read_file stat_file search_files grep_files bash []",
		"tools: Read, Bash(git diff:*), Task(a, b)\nmodel: inherit":           "read_file stat_file [bash(git diff:*)]",
		"tools: mcp__db__query, Teleport":                                     "[teleport]",
		"disallowedTools: Write, Edit, Bash(rm:*), WebFetch, WebSearch":       "read_file stat_file search_files grep_files ask_user skill kb_search memory jobs generate_image mcp []",
		"tools: Read, Write\npermissionMode: plan\nmaxTurns: 9":               "read_file stat_file []",
		"tools:\n  read: true\n  bash: false":                                 "read_file stat_file []",
	} {
		const description = "description: Use when: asked. Examples:\\n<example>\nContext: a bug\nuser: \"Look\"\n</example>\n"
		team, err := LoadTeam(homeWith(t, map[string]string{"agents/set/any.md": "---\nname: helper\n" + description + front + "\n---\nHelp.", "agents/set/notes.md": "# Notes"}))
		if err != nil {
			t.Fatalf("%q: %v", front, err)
		}
		a, got := team.Find("helper"), ""
		for _, tool := range ToolNames {
			if a.Allows(tool) {
				got += tool + " "
			}
		}
		if got += fmt.Sprint(a.UnknownTools()); got != want || a.Model != "" || !strings.HasSuffix(a.Description, `user: "Look" </example>`) {
			t.Errorf("%q: got %s, %+v", front, got, a)
		}
	}
}
