//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"orkas/events"
)

// wideJobs are the model's part in a turn for each kind of work, all of which grow with scale.
func wideJobs(scale int, site string) [][2]string {
	calls := func(count int, call string) string {
		steps := make([]string, count)
		for n := range steps {
			steps[n] = "call " + strings.ReplaceAll(call, "{n}", fmt.Sprint(n+1))
		}
		return strings.Join(steps, "\nthen\n")
	}
	step := `{"title":"Part","assignee":"coder","input":"a part"}`
	return [][2]string{
		{"long reply", fmt.Sprint("pad ", 10_000*scale, "\n", `call stat_file {"path":"long.md"}`)},
		{"reads", calls(20*scale, `read_file {"path":"tree/{n}/{n}0.md"}`)},
		{"writes", calls(10*scale, `write_file {"path":"out/{n}.txt","content":"Text."}`)},
		{"edit", `call read_file {"path":"long.md","limit":1}` + "\nthen\n" +
			`call edit_file {"path":"long.md","old_string":"w1 ","new_string":"changed ","replace_all":true}` + "\n" +
			`call edit_file {"path":"long.md","old_string":"changed ","new_string":"w1 ","replace_all":true}`},
		{"glob", `call search_files {"pattern":"**/*7.md"}`},
		{"grep", `call grep_files {"pattern":"w1f\\d w2"}`},
		{"commands", calls(10*scale, `bash {"command":"ls tree/{n} | wc -l"}`)},
		{"loud command", fmt.Sprintf(`call bash {"command":"seq %d"}`, 100_000*scale)},
		{"fetch", fmt.Sprintf(`call web_fetch {"url":%q}`, site)},
		{"skills", calls(2*scale, `skill {"name":"skill-{n}"}`)},
		{"knowledge", calls(4, `kb_search {"query":"w{n}a w2f"}`)},
		{"connector", calls(10*scale, `mcp__custom_stub__echo {"n":{n}}`)},
		{"workers", strings.Repeat(`call run_worker {"task":"a part"}`+"\n", 4*scale)},
		{"plan", `call plan_set {"steps":[` + strings.Repeat(step+",", 5*scale) + step + "]}"},
	}
}

// BenchmarkWideTurns times a turn of each kind of work from the command line, the page's API and an editor,
// at a usual size and at ten times that.
func BenchmarkWideTurns(b *testing.B) {
	stub, _ := stubAndBrowser(b)
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint(scale, "x"), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(8, 8))
			page := "<html><body><p>" + strings.ReplaceAll(prose(rng, 10_000*scale), "\n", " <a href=/more>more</a></p><p>")
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
			defer site.Close()
			script, jobs := "when a part\nsay Did it.\n", wideJobs(scale, site.URL)
			for _, job := range jobs {
				script += fmt.Sprintf("when Job: %s.\n%s\nthen\nnever Error:\nsay Finished.\n", job[0], job[1])
			}
			tm := newTerminal(b, script)
			tm.write(filepath.Join(tm.home, "config.toml"), "web.allow_hosts = [\"127.0.0.1\"]\n[models.\"openai/scripted\"]\ncontext_window = 1_000_000\n")
			tm.write(filepath.Join(tm.dir, "long.md"), prose(rng, 20_000*scale))
			for n := range 1000 * scale {
				tm.write(filepath.Join(tm.dir, "tree", fmt.Sprint(n/10), fmt.Sprint(n, ".md")), prose(rng, 300))
			}
			for n := range 20 * scale {
				tm.write(filepath.Join(tm.home, "skills", fmt.Sprint("skill-", n), "SKILL.md"), fmt.Sprintf("---\ndescription: %q\n---\n%s", prose(rng, 30), prose(rng, 500)))
			}
			tm.run("kb", "add", "tree")
			tm.run("mcp", "add", "stub", "-e", "LOG="+os.DevNull, "--", stub, "stub", "plain")
			_ = tm.command("run", "--approve", "ask", "Job: connector.").Run() // it ends at the request
			tm.run("approve", "--always")
			api := tm.signIn()
			for _, job := range jobs {
				prompt := "Job: " + job[0] + "."
				each := func(through string, turn func(b *testing.B)) {
					b.Run(job[0]+" by "+through, func(b *testing.B) {
						defer tm.during(b)()
						before := tm.hostCPU()
						for b.Loop() {
							turn(b)
							tm.model.ForgetRequests()
							_ = os.RemoveAll(filepath.Join(tm.dir, "out"))
						}
						b.ReportMetric(float64(tm.hostCPU()-before)/float64(b.N), "host-ns/op")
					})
				}
				each("run", func(*testing.B) { tm.run("run", prompt) })
				each("the API", func(b *testing.B) { api.turn(b, prompt, tm.dir) })
				e := startEditor(tm)
				each("an editor", func(*testing.B) {
					e.heard = nil
					e.ends(e.open("").prompt(prompt), "end_turn")
				})
				_ = e.input.Close()
			}
		})
	}
}

// hostCPU tells Orkas's work from that of the scripted model, which reads the whole history at each step.
func (tm *terminal) hostCPU() time.Duration {
	const schedulerClock = 2
	pid := int32(tm.hostPID())
	var used unix.Timespec
	if err := unix.ClockGettime(^pid<<3|schedulerClock, &used); err != nil { // as clock_getcpuclockid names it
		tm.t.Fatal(err)
	}
	return time.Duration(used.Nano())
}

// turn sends a prompt to a new conversation, and follows its stream to the answer.
func (a pageAPI) turn(b *testing.B, prompt, workspace string) {
	id := events.NewID()
	stream := a.open(b, http.MethodGet, a.origin+"/api/stream?conversation="+id, "")
	defer stream.Close()
	a.call(b, fmt.Sprintf(`POST conversations/%s/send {"text":%q,"workspace":%q}`, id, prompt, workspace))
	for frames := bufio.NewReader(stream); ; {
		frame, err := frames.ReadString('\n')
		if err != nil {
			b.Fatal(err)
		} else if strings.Contains(gjson.Get(frame, "items").Raw, "Finished.") {
			return
		}
	}
}
