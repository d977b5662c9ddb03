//go:build linux

package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestLimitOfACall(t *testing.T) {
	t.Parallel()
	const plan, step = "1 to 200 steps, and at most 256 KiB", `{"title":"t","assignee":"coder"}`
	for name, c := range map[string]struct {
		want string
		call spate
	}{
		"steps":            {plan, spate{`plan_set {"steps":[`, step + ",", 200, step + "]}"}},
		"a million steps":  {plan, spate{`plan_set {"steps":[`, "{},", 1_300_000, "{}]}"}},
		"plan":             {plan, spate{`plan_set {"steps":[{"assignee":"coder","title":"`, "x", 257 << 10, `"}]}`}},
		"fields":           {"at most 30 fields", spate{`ask_user {"question":"q","fields":[`, `"f#",`, 30, `"f"]}`}},
		"a million fields": {"far too long", spate{`ask_user {"question":"q","fields":[`, `{},`, 1_300_000, `{}]}`}},
		"agent":            {"larger than 1 MiB", spate{`save_agent {"name":"big","description":"d","prompt":"`, "x", 2 << 20, `"}`}},
		"memory":           {"may have 1500", spate{`memory {"action":"add","target":"profile","text":"`, "x ", 1 << 20, `"}`}},
		"nesting":          {"not a whole, valid JSON", spate{`read_file {"path":`, "[", 3 << 20, ""}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := outlasting(t, fmt.Sprintf("when try\ncall %s\nthen\nexpect %s\nsay Refused.", c.call, c.want))
			tm.write(filepath.Join(tm.home, "config.toml"), "memory.enabled = true\n[models.\"openai/scripted\"]\ncontext_window = 100_000_000\n")
			tm.run("run", "--approve", "all", "try")
		})
	}
}

func TestLimitOfTasksAndSteps(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, "when delegate\n"+spate{"", `call run_worker {"task":"hello #"}` + "\n", 501, ""}.String()+`then
expect at most 500 tasks
say Enough.
when wander
times 2000
call stat_file {"path":"{n}"}
when circle
times 2000
call stat_file {"path":"same"}`)
	tm.run("run", "delegate")
	if tasks := gjson.Get(tm.run("status", "--json"), `tasks.#(status=="done")#|#`).Int(); tasks != 500 {
		t.Errorf("%d tasks were done", tasks)
	}
	if board := tm.signIn().answers(t, "GET conversations/"+tm.ids()[0], spate{}, ""); board.Get("board.tasks.#").Int() != 200 || board.Get("items.#").Int() > 30 {
		t.Errorf("the page has %s tasks and %s items", board.Get("board.tasks.#"), board.Get("items.#"))
	}
	tm.refuses("same stat_file call 5 times", "run", "circle")
	tm.refuses("budget", "run", "--budget-tokens", "1000", "wander")
	steps := 20
	if *slowLimits {
		steps = 1000
	} else {
		tm.write(filepath.Join(tm.home, "config.toml"), "team.max_steps = 20")
	}
	tm.refuses(fmt.Sprint(steps, " steps"), "run", "wander")
	tm.run("run", "--continue", "hello")
}

func TestLimitOfAttachments(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, "")
	args := []string{"run", "hello"}
	for n := range 101 {
		tm.write(filepath.Join(tm.dir, fmt.Sprint(n)), "")
		args = append(args, "--attach", fmt.Sprint(n))
	}
	tm.refuses("at most 100 files", args...)
	tm.run(args[:len(args)-2]...)
}

func TestLimitOfSettings(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, "")
	const agent = "---\ndescription: d\n"
	for _, c := range []struct {
		file, want string
		text       spate
	}{
		{"config.toml", "config.toml:1: ", spate{"model = ", "[", 1_000_000, ""}},
		{"config.toml", "config.toml:1: ", spate{"model = ", "{a=", 300_000, ""}},
		{"config.toml", "more than 20000 keys", spate{"", "a.", 500_000, "a = 1"}},
		{"config.toml", "more than 20000 keys", spate{"", "a#=1\n", 100_000, ""}},
		{"config.toml", "more than 20000 keys", spate{"models = {", "a#={},", 90_000, "a={}}"}},
		{"config.toml", "config.toml:20000: max_steps", spate{"", "[models.m#]\nmax_output = 1\n\n", 6666, "[team]\nmax_steps = 0"}},
		{"agents/a.md", "not valid YAML", spate{agent + "tools: ", "[", 1_000_000, "\n---\n"}},
		{"agents/a.md", "not valid YAML", spate{agent, "x\n", 500_000, "tools: [\n---\n"}},
		{"agents/a.md", "64", spate{agent + "name: ", "a", 65, "\n---\n"}},
		{"grants.json", "larger than 1 MiB", spate{"", "        ", 1 << 18, ""}},
	} {
		path := filepath.Join(tm.home, c.file)
		tm.write(path, c.text.String())
		tm.refuses(c.want, "run", "hello")
		_ = os.Remove(path)
	}
}

func TestLimitOfAnImport(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, "")
	before := tm.ids()
	for want, line := range map[string]spate{
		"line 1: this is not a whole JSON object": {`{"data":`, "[[[[[[[[", 1 << 20, ""},
		"line 1: the event is larger":             {`{"data":"`, "xxxxxxxx", 1 << 18, `"}`},
	} {
		tm.write(filepath.Join(tm.dir, "file"), line.String())
		tm.refuses(want, "import", "file")
	}
	if *slowLimits {
		event := strings.Replace(strings.Split(tm.run("export"), "\n")[1], `"seq":2`, `"seq":#`, 1)
		cmd := tm.command("import", "-")
		cmd.Stdin = spate{piece: event + "\n"}.reader(t)
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), "larger than 1024 MiB") {
			t.Errorf("%s", output)
		}
	}
	if staged, _ := filepath.Glob(filepath.Join(tm.home, "import*")); len(staged) > 0 || !slices.Equal(tm.ids(), before) {
		t.Errorf("something was left: %v %v", staged, tm.ids())
	}
}

func TestLimitOfTheChat(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, "when change\n"+`call bash {"command":"for n in $(seq 60); do yes $(printf %050d $n) | head -c 1M > $n; done"}`+"\nthen\nsay Changed.")
	id, _ := tm.repeat(150)
	tm.run("run", "--conversation", id, "change")
	w := tm.chat("--conversation", id)
	if w.sees(`^Changed\.`); strings.Count(w.text(), "Hello.") > 100 || !strings.Contains(w.text(), "orkas replay") {
		t.Errorf("not only the last 200 entries were printed:\n%s", w.text())
	}
	if changes := tm.signIn().answers(t, "GET conversations/"+id+"/changes", spate{}, ""); !changes.Get("cut").Bool() ||
		changes.Get("files.#").Int() != 60 || len(changes.Get("patch").Str) > 2<<20+len("…") {
		t.Errorf("the page has %d bytes of the patch", len(changes.Get("patch").Str))
	}
	w.types("/diff\r")
	w.sees("orkas diff \\w+` has the rest")
}

func TestLimitOfAPaste(t *testing.T) {
	slowLimit(t)
	t.Parallel()
	w := outlasting(t, "").chat()
	w.types("hello" + pasted(strings.Repeat("A line of a paste that is far too long.\n", 250_000)))
	w.sees("(?s)at most 8 MiB.*^> hello$")
}

func TestLimitOfAReflection(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, fmt.Sprintf(`when Reflect on the agent coder
call create_skill {"name":"long","description":"d","body":"%s"}
call set_competence {"strengths":["%[1]s"],"weaknesses":[]}
%sthen
expect may have 4000
expect may have 1500
expect may have 12 private skills
say No more.`, strings.Repeat("x", 4001), spate{"", `call create_skill {"name":"s#","description":"d","body":"Body"}` + "\n", 13, ""}))
	tm.run("evolution", "on")
	tm.run("run", "--agent", "coder", "hello")
	tm.run("reflect", "--agent", "coder")
	if changes := jsonField(tm.run("evolution", "list", "--json"), "id"); len(changes) != 12 {
		t.Errorf("%d changes", len(changes))
	}
	tm.write(filepath.Join(tm.home, "config.toml"), "[evolution]\nenabled = true\nmax_tokens = 1500")
	tm.run("run", "--agent", "coder", "hello")
	tm.expect("token", "reflect", "--agent", "coder")
	if err := os.Truncate(filepath.Join(tm.home, "evolution/coder/skills/s0/SKILL.md"), 16<<30); err != nil {
		t.Fatal(err)
	}
	tm.refuses("SKILL.md is larger than", "evolution", "show", "coder")
	tm.run("run", "--agent", "coder", "hello")
}

func TestLimitOfAnEventAndItsObservers(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, "when loud\npad 1000000\nwhen read\n"+`call read_file {"path":"long"}`+"\nthen\nexpect characters left out\nsay Cut.")
	tm.write(filepath.Join(tm.dir, "long"), strings.Repeat(strings.Repeat("1 ", 100)+"\n", 1000))
	tm.write(filepath.Join(tm.home, "config.toml"), `models."openai/scripted".context_window = 20_000`)
	tm.run("run", "read")
	events := tm.run("run", "--json", "loud")
	if blob := tm.run("blob", tm.ids()[0], gjson.Get(events, "..#(blob).blob").Str); len(events) > 64<<10 || len(blob) < 1_000_000 {
		t.Errorf("the events have %d bytes, and the blob %d", len(events), len(blob))
	}

	address, err := url.Parse(firstLine(t, tm.start("observe")))
	if err != nil {
		t.Fatal(err)
	}
	stalled, talkative := stall(t, address), stall(t, address)
	defer stalled.Close()
	defer talkative.Close()
	_ = spate{piece: "xxxxxxxx"}.write(talkative) // which ends once it is cut off
	if !eventually(func() bool {
		tm.run("run", "loud")
		_, err := fmt.Fprint(stalled, "SUB orkas.chat.*.live 2\r\n")
		return err != nil
	}) {
		t.Error("an observer that reads nothing was never cut off")
	}
}
