package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"orkas/events"
	"orkas/internal/fetch"
	"orkas/internal/undo"
	"orkas/sandbox"
)

// bench is one agent in a workspace that has the file f, which it has read.
type bench struct {
	t *testing.T
	*Workspace
	stamps map[string]string
	// asked has the pattern of each concern that the user was asked about, and allowed.
	asked *[]string
}

func newBench(t *testing.T, content string) bench {
	policy, err := sandbox.NewPolicy(sandbox.Terms{Workspace: t.TempDir(), OrkasHome: t.TempDir()})
	if err == nil {
		err = os.WriteFile(policy.Workspace+"/f", []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	recorder := undo.Open(t.TempDir()).Turn(undo.Key{Conversation: "c", Turn: 1}, policy.Workspace, undo.Options{})
	return bench{t: t, Workspace: &Workspace{Services: &Services{}, Files: policy, Undo: recorder}}.colleague()
}

// colleague is another agent in the same workspace.
func (b bench) colleague() bench {
	workspace := *b.Workspace
	b.Workspace, b.stamps, b.asked = &workspace, map[string]string{}, new([]string)
	b.Known = func(path string) string { return b.stamps[path] }
	b.Consent = func(_ context.Context, _ string, concerns []events.Concern) error {
		*b.asked = append(*b.asked, concerns[0].Pattern)
		return nil
	}
	b.stamps["f"], _ = stampOf(strings.NewReader(b.content()), int64(len(b.content())))
	return b
}

func (b bench) call(tool, arguments string) string {
	result, err := Ordinary(b.Services).Find(tool).Run(b.t.Context(), b.Workspace, arguments)
	if err != nil {
		return "Error: " + err.Error()
	}
	for _, file := range result.Files {
		b.stamps[file.Path] = file.Stamp
	}
	return result.Text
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
		{"a", `,"limit":-1`, "Error: offset and limit count lines from 1, and start_char and end_char characters from 0: give positive numbers"},
		{"\xef\xbb\xbfa", ``, "a"},
		{"\xff\xfea\x00-N", ``, "a中"},
		{"aé中b", `,"start_char":1,"end_char":3`, "é中"},
		{"ab", `,"start_char":2`, "Error: f: there are only 2 characters: give a smaller start_char"},
	} {
		if got := newBench(t, test.content).call("read_file", `{"path":"f"`+test.arguments+`}`); got != test.want {
			t.Errorf("%q%s: got %q", test.content, test.arguments, got)
		}
	}
	got := newBench(t, strings.Repeat("中", maxReadBytes)+"\nb").call("read_file", `{"path":"f"}`)
	if len(got) > maxReadBytes+200 || !strings.HasSuffix(got, "中\n[Line 1 is too long to show whole: read on with start_char=43690, or go on with offset=2.]") {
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
		{content: "a\nb\r\nc", old: "a\nb\nc", replacement: "a\nB\nc", want: "a\nB\r\nc"},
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

func TestOfAgentsRacingOnAFileOneWinsAndTheOthersAreTold(t *testing.T) {
	const letters = "a b c d e f g h i j k l"
	first := newBench(t, letters)
	var edits sync.WaitGroup
	var stale atomic.Int32
	start := make(chan struct{})
	for letter := range strings.FieldsSeq(letters) {
		b := first.colleague()
		edits.Go(func() {
			if <-start; strings.Contains(b.edit(letter, "!", false), "stale") {
				stale.Add(1)
			}
		})
	}
	close(start)
	if edits.Wait(); strings.Count(first.content(), "!") != 1 || stale.Load() != 11 {
		t.Errorf("the file holds %q, and %d were told", first.content(), stale.Load())
	}
}

func TestAWriteNeedsAReadOfTheFileAsItIs(t *testing.T) {
	b := newBench(t, "one")
	clear(b.stamps)
	for i, step := range []struct{ tool, arguments, want string }{
		{"write_file", `{"path":"f","content":"x"}`, "stale: the file exists and you have not read it"},
		{"grep_files", `{"pattern":"one","path":"f"}`, "f:1:one"},
		{"edit_file", `{"path":"f","old_string":"one","new_string":"two"}`, "stale"},
		{"read_file", `{"path":"./f","limit":1}`, "one"},
		{"edit_file", `{"path":"f","old_string":"one","new_string":"two"}`, "Edited"},
		{"write_file", `{"path":"f","content":"six"}`, "Wrote"},
		{"write_file", `{"path":"f","content":"x"}`, "stale: the file has changed"},
	} {
		if i == 6 {
			_ = os.WriteFile(b.Files.Workspace+"/f", []byte("ten"), 0o600)
		}
		if got := b.call(step.tool, step.arguments); !strings.Contains(got, step.want) {
			t.Fatalf("step %d: %s", i, got)
		}
	}
}

func TestSchemasAreValidJSON(t *testing.T) {
	for _, tool := range Ordinary(&Services{Search: &fetch.Engine{}}) {
		var schema struct {
			Properties map[string]struct{ Type string }
			Required   []string
		}
		if err := json.Unmarshal(tool.Spec().Schema, &schema); err != nil || len(schema.Properties) != len(tool.Params) {
			t.Errorf("%s: %s, %v", tool.Name, tool.Spec().Schema, err)
		}
	}
}
