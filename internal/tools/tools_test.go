package tools

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"orkas/sandbox"
)

type bench struct {
	t *testing.T
	Workspace
}

func newBench(t *testing.T, content string) bench {
	policy, err := sandbox.NewPolicy(t.TempDir(), t.TempDir(), "")
	if err == nil {
		err = os.WriteFile(policy.Workspace+"/f", []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return bench{t, Workspace{Files: policy}}
}

func (b bench) call(tool, arguments string) string {
	output, err := Ordinary().Find(tool).Run(b.t.Context(), b.Workspace, arguments)
	if err != nil {
		return "Error: " + err.Error()
	}
	return output
}

func (b bench) edit(old, replacement string, all bool) string {
	arguments, _ := json.Marshal(editFileArgs{Path: "f", Old: old, New: replacement, ReplaceAll: all})
	return b.call("edit_file", string(arguments))
}

func (b bench) content() string {
	content, _ := os.ReadFile(b.Files.Workspace + "/f")
	return string(content)
}

func TestReadFile(t *testing.T) {
	for _, test := range []struct{ content, arguments, want string }{
		{"a\nb", ``, "a\nb"},
		{"", ``, "(the file is empty)"},
		{"a\nb\nc\n", `,"offset":2,"limit":1`, "b\n[The file goes on: read the next part with offset=3.]"},
		{"a\nb\n", `,"offset":2,"limit":1`, "b\n"},
		{"a\nb\n", `,"offset":3`, "Error: f: there are only 2 lines: give a smaller offset"},
		{strings.Repeat("a", 4096), `,"offset":2`, "Error: f: there are only 1 lines: give a smaller offset"},
		{"a", `,"limit":-1`, "Error: offset and limit count lines from 1: give positive numbers"},
		{"\xef\xbb\xbfa", ``, "a"},
		{"\xff\xfea\x00-N", ``, "a中"},
		{"caf\xe9", ``, "caf\uFFFD"},
		{"\x7fELF\x00", ``, "Error: f: this is a binary file, not text: inspect it with the bash tool"},
	} {
		if got := newBench(t, test.content).call("read_file", `{"path":"f"`+test.arguments+`}`); got != test.want {
			t.Errorf("%q%s: got %q", test.content, test.arguments, got)
		}
	}
	got := newBench(t, strings.Repeat("中", maxReadBytes)+"\nb").call("read_file", `{"path":"f"}`)
	if len(got) > maxReadBytes+200 || !strings.HasSuffix(got, "中\n[Line 1 is too long to show whole: see the rest with the bash tool, or go on with offset=2.]") {
		t.Errorf("a long line came as %d bytes, ending %q", len(got), got[len(got)-120:])
	}
}

func TestThePartsOfAFileMakeTheWhole(t *testing.T) {
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var content, got strings.Builder
		for range 1 + rng.IntN(5000) {
			content.WriteString(strings.Repeat("é", rng.IntN(1<<rng.IntN(int(seed)+5))) + "\n")
		}
		b := newBench(t, content.String())
		for offset, more := 1, true; more; {
			var part, next string
			part, next, more = strings.Cut(b.call("read_file", fmt.Sprintf(`{"path":"f","offset":%d}`, offset)), "[The file goes on: read the next part with offset=")
			_, _ = fmt.Sscanf(next, "%d", &offset)
			got.WriteString(part)
		}
		if got.String() != content.String() {
			t.Errorf("seed %d: read %d bytes of %d", seed, got.Len(), content.Len())
		}
	}
}

func TestEditFile(t *testing.T) {
	for _, test := range []struct {
		content, old, replacement string
		all                       bool
		want, refusal             string
	}{
		{content: "a b c", old: "b", replacement: "$1", want: "a $1 c"},
		{content: "a a", old: "a", replacement: "aa", all: true, want: "aa aa"},
		{content: "a\r\nb\r\nc", old: "a\nb", replacement: "x\ny", want: "x\r\ny\r\nc"},
		{content: "a\r\nb", old: "b", replacement: "x\ny", want: "a\r\nx\r\ny"},
		{content: "a\nb\n", old: "a\r\n", replacement: "x\r\n", want: "x\nb\n"},
		{content: "a\r\na\n", old: "a", replacement: "x\ny", all: true, want: "x\r\ny\r\nx\ny\n"},
		{content: "\xef\xbb\xbfx=1\n// caf\xe9\n", old: "1", replacement: "2", want: "\xef\xbb\xbfx=2\n// caf\xe9\n"},
		{content: "a a", old: "a", refusal: "occurs 2 times"},
		{content: "aaa", old: "aa", refusal: "occurs 2 times"},
		{content: "a", old: "b", refusal: "not in the file"},
		{content: "a", old: "", refusal: "is empty"},
		{content: "\xff\xfea\x00b\x00", old: "a", replacement: "xy", refusal: "UTF-16"},
		{content: strings.Repeat("a", 1<<20), old: "a", replacement: strings.Repeat("b", 100), all: true, refusal: "up to 64 MiB"},
	} {
		b := newBench(t, test.content)
		result := b.edit(test.old, test.replacement, test.all)
		if test.refusal != "" {
			test.want = test.content
		}
		if b.content() != test.want || !strings.Contains(result, test.refusal) || strings.HasPrefix(result, "Error") != (test.refusal != "") {
			t.Errorf("%.20q with %q for %q: %s, leaving %.20q", test.content, test.replacement, test.old, result, b.content())
		}
	}
}

func TestEditsAtTheSameTimeAllLand(t *testing.T) {
	const letters = "a b c d e f g h i j k l"
	b := newBench(t, letters)
	var edits sync.WaitGroup
	for letter := range strings.FieldsSeq(letters) {
		edits.Go(func() { b.edit(letter, strings.ToUpper(letter), false) })
	}
	if edits.Wait(); b.content() != strings.ToUpper(letters) {
		t.Errorf("the file holds %q", b.content())
	}
}

func TestSchemasAreValidJSON(t *testing.T) {
	for _, tool := range Ordinary() {
		var schema struct {
			Properties map[string]struct{ Type string }
			Required   []string
		}
		if err := json.Unmarshal(tool.Spec().Schema, &schema); err != nil || len(schema.Properties) != len(tool.Params) || schema.Properties[schema.Required[0]].Type != "string" {
			t.Errorf("%s: %s, %v", tool.Name, tool.Spec().Schema, err)
		}
	}
}
