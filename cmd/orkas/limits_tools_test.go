//go:build linux

package main

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// toolTrial is a call, as "TOOL JSON", and the lines of text that its result must have.
type toolTrial struct{ call, want string }

// tryTools makes each call in a turn of its own, after prepare has filled the workspace, and then has the same host read a file.
func tryTools(t *testing.T, prepare func(*terminal), trials ...toolTrial) *terminal {
	t.Helper()
	trials = append(trials, toolTrial{`read_file {"path":"alive"}`, "still here"})
	var script strings.Builder
	for i, trial := range trials {
		fmt.Fprintf(&script, "when trial %d.\ncall %s\nthen\nexpect %s\nsay Done.\n", i, trial.call, strings.ReplaceAll(trial.want, "\n", "\nexpect "))
	}
	tm := newTerminal(t, script.String())
	tm.bash("echo still here > alive")
	prepare(tm)
	tm.keepsItsHost()
	for i, trial := range trials {
		if output, err := tm.command("run", "--approve", "all", fmt.Sprintf("trial %d.", i)).CombinedOutput(); err != nil {
			t.Errorf("%.200s: %v\n%s", trial.call, err, output[max(0, len(output)-1000):])
		}
	}
	return tm
}

// bash runs a line in the workspace, outside Orkas, and fails the test if that fails.
func (tm *terminal) bash(line string) {
	tm.t.Helper()
	cmd := exec.Command("bash", "-ec", line)
	cmd.Dir = tm.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		tm.t.Fatalf("%s: %v\n%.2000s", line, err, output)
	}
}

func byBash(line string) func(*terminal) { return func(tm *terminal) { tm.bash(line) } }

func TestLimitsOfReadingAndEditing(t *testing.T) {
	t.Parallel()
	tm := tryTools(t, byBash(`seq 100000 > lines; head -c 1M /dev/zero | tr '\0' a | tee wide > huge; truncate -s 16G huge`),
		toolTrial{`read_file {"path":"lines"}`, "offset=2001"},
		toolTrial{`read_file {"path":"lines","limit":1000000000}`, "offset=23697"},
		toolTrial{`read_file {"path":"huge"}`, "start_char=131072"},
		toolTrial{`read_file {"path":"huge","start_char":1,"end_char":10000000000}`, "start_char=131073"},
		toolTrial{`stat_file {"path":"huge"}`, "17179869184 bytes"},
		toolTrial{`read_file {"path":"huge","end_char":1}` + "\ncall " + `edit_file {"path":"huge","old_string":"a","new_string":"b"}`, "up to 64 MiB"},
		toolTrial{`read_file {"path":"wide","end_char":1}` + "\ncall " + `edit_file {"path":"wide","old_string":"a","new_string":"` + strings.Repeat("b", 16<<10) + `","replace_all":true}`, "up to 64 MiB"},
	)
	tm.bash(`[ $(stat -c %s huge) = 17179869184 ]; cmp -n 1M wide huge; [ "$(ls -A | xargs)" = "alive huge lines wide" ]`)
}

func TestLimitsOfSearches(t *testing.T) {
	t.Parallel()
	grep := func(pattern string) string { return `grep_files {"path":"few","pattern":"` + pattern + `"}` }
	tryTools(t, func(tm *terminal) {
		tm.bash(`mkdir many few rules names; yes a | head -c 4M > names/.gitignore; (cd many; touch $(seq 2000)); seq 1000000 > few/lines
			(head -c 20M /dev/zero | tr '\0' a; echo needle) > few/wide; touch rules/found; truncate -s 16G rules/.gitignore`)
		root, err := os.OpenRoot(tm.dir)
		deep := "deep" + strings.Repeat("/d", 1100)
		if err != nil || errors.Join(root.MkdirAll(deep, 0o700), root.WriteFile(deep+"/bottom", nil, 0o600), root.Close()) != nil {
			t.Fatal("the folders could not be made")
		}
	},
		toolTrial{`search_files {"path":"many","pattern":"*"}`, "1500 more are not shown"},
		toolTrial{grep(`^[0-9]`), "999800 more are not shown"},
		toolTrial{grep("needle"), "wide:1:…" + strings.Repeat("a", 394) + "needle"},
		toolTrial{grep(strings.Repeat("a", 1<<20)), "over 16 KiB"},
		toolTrial{grep(strings.Repeat("a{1,999}", 1500)), "repeats are written out"},
		toolTrial{`search_files {"pattern":"` + strings.Repeat("*", 1<<20) + `"}`, "over 4 KiB"},
		toolTrial{`search_files {"pattern":"` + strings.Repeat("{a,b}", 800) + `"}`, "1000 choices"},
		toolTrial{`search_files {"path":"deep","pattern":"bottom"}`, "Nothing matches.\nmore than 1000 deep"},
		toolTrial{`search_files {"path":"rules","pattern":"*"}`, "rules/found\nat most 4 MiB"},
		toolTrial{`search_files {"path":"names","pattern":"*"}`, "500000 names"},
	)
}

func TestLimitsOfCommands(t *testing.T) {
	t.Parallel()
	bash := func(line string) string { return `bash {"command":"` + line + `"}` }
	tm := tryTools(t, func(*terminal) {},
		toolTrial{bash("echo first; head -c 500M /dev/zero | tr -c a b; echo last"), "first\nlast\n524238859 of 524288011 bytes left out; the first 8388608 are in"},
		toolTrial{`bash {"command":"sleep 1000 & yes","timeout_s":0.2}`, "timed out after 200ms and was killed"},
		toolTrial{`bash {"command":"touch ran","timeout_s":1e300}`, "up to 86400"},
		toolTrial{bash("touch ran;" + strings.Repeat("a;", 1<<20)), "too long: write it to a file"},
		toolTrial{bash("touch ran;" + strings.Repeat("a;", 500_000)), "too long: write it to a file"},
		toolTrial{bash("echo parsed;exit\\n" + strings.Repeat("$(", 60_000)), "parsed"},
	)
	tm.bash("[ ! -e ran ]")
}

func TestLimitsOfBackgroundCommandsAndLogs(t *testing.T) {
	t.Parallel()
	calls := func(n int, format string) string {
		var all []string
		for i := range n {
			all = append(all, fmt.Sprintf(format, i))
		}
		return strings.Join(all, "\ncall ")
	}
	tm := tryTools(t, func(*terminal) {},
		toolTrial{calls(70, `bash {"command":"head -c 50K /dev/zero | tr -c a b # %d"}`), "bytes left out"},
		toolTrial{`bash {"command":"yes | head -c 100M; echo last; sleep 1000","background":true}`, "Started as"},
		toolTrial{calls(20, `bash {"command":"sleep 1000 # %d","background":true}`), "16 background commands are running, which is the limit"},
	)
	jobs := strings.Split(tm.run("job", "list", "--json"), "\n")
	log := gjson.Get(jobs[0], "log").Str
	var text []byte
	if !eventually(func() bool { text, _ = os.ReadFile(log); return strings.HasSuffix(string(text), "last\n") }) ||
		len(jobs) != 16 || len(text) > 8<<20 || !strings.HasPrefix(string(text), "[earlier output was dropped") {
		t.Errorf("%d jobs, and a log of %d bytes: %.80q", len(jobs), len(text), text)
	}
	var kept []string
	if !eventually(func() bool {
		kept, _ = filepath.Glob(filepath.Join(filepath.Dir(log), "*.txt"))
		return len(kept) == 64
	}) {
		t.Errorf("%d logs are kept", len(kept))
	}
}

// unrulySite answers with the query's start, and then its unit n times or without end.
func unrulySite(w http.ResponseWriter, r *http.Request) {
	query, body := r.URL.Query(), io.Writer(w)
	w.Header().Set("Content-Type", cmp.Or(query.Get("type"), "text/html"))
	switch r.URL.Path {
	case "/hop":
		if left, _ := strconv.Atoi(query.Get("left")); left != 0 {
			http.Redirect(w, r, fmt.Sprint("/hop?start=arrived&n=0&left=", left-1), http.StatusFound)
			return
		}
	case "/header":
		w.Header().Set("Filler", strings.Repeat("a", 16<<20))
	case "/declared":
		w.Header().Set("Content-Length", fmt.Sprint(16<<30))
	case "/gzip":
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		body = packed
	}
	n, endless := strconv.Atoi(query.Get("n"))
	_, err := io.WriteString(body, query.Get("start")+strings.Repeat(query.Get("unit"), n))
	for piece := strings.Repeat("endless ", 8<<10); endless != nil && err == nil; {
		_, err = io.WriteString(body, piece)
	}
}

func TestLimitsOfFetching(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(unrulySite))
	t.Cleanup(site.Close)
	fetch := func(path string) string { return `web_fetch {"url":"` + site.URL + path + `"}` }
	var unclosed string
	for i := range 400 {
		unclosed += fmt.Sprintf("<b+id=%d>", i)
	}
	tryTools(t, func(*terminal) {},
		toolTrial{fetch("/"), "limit of 10 MiB"},
		toolTrial{fetch("/gzip"), "limit of 10 MiB"},
		toolTrial{fetch("/declared"), "limit of 10 MiB"},
		toolTrial{fetch("/gzip?type=application/pdf"), "limit of 50 MiB"},
		toolTrial{fetch("/header"), "headers exceeded 1048576 bytes"},
		toolTrial{fetch("/hop?left=10"), "arrived"},
		toolTrial{fetch("/hop?left=-1"), "redirects more than 10 times"},
		toolTrial{fetch("/" + strings.Repeat("a", 1<<20)), "longer than 16 KiB"},
		toolTrial{fetch("/?type=text/plain&unit=word+&n=2000000"), "The page goes on"},
		toolTrial{fetch("/?unit=<div>&n=1000000"), "nested 512 deep"},
		toolTrial{fetch("/?unit=<p>x&n=2000000"), "a million nodes"},
		toolTrial{fetch("/?start=<p>" + unclosed + "&unit=<p>x&n=200000"), "1 GiB of memory"},
	)
}
