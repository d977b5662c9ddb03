//go:build linux

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// prose is made of words whose frequencies fall off as a language's do.
func prose(rng *rand.Rand, words int) string {
	var text strings.Builder
	for zipf := rand.NewZipf(rng, 1.1, 2, 30_000); words > 0; words-- {
		fmt.Fprintf(&text, "w%x%c", zipf.Uint64(), " \n"[words%12/11])
	}
	return text.String()
}

// furnished returns a terminal whose home has some of everything, and scale times as much. Its latest turn changed files.
func furnished(b *testing.B, scale int) *terminal {
	rng := rand.New(rand.NewPCG(7, 7))
	tm := newTerminal(b, readsJob(30*scale)+fmt.Sprintf("when Say OK\nsay OK\nwhen change them\ncall bash {\"command\":\"for n in $(seq %d); do echo more >> $n.txt; done\"}\nthen\nsay Changed.\n", 30*scale))
	library, repository := b.TempDir(), b.TempDir()
	for n := range 100 * scale {
		tm.write(filepath.Join(library, fmt.Sprint(n%20), fmt.Sprint(n, ".md")), prose(rng, 1000))
	}
	for n := range 20 * scale {
		for tier, dir := range []string{filepath.Join(tm.home, "skills"), filepath.Join(tm.dir, ".agents", "skills"), repository} {
			tm.write(filepath.Join(dir, fmt.Sprintf("skill-%d-%d", tier, n), "SKILL.md"), fmt.Sprintf("---\ndescription: %q\n---\n%s", prose(rng, 30), prose(rng, 500)))
		}
	}
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=bench -c user.email=bench@example.com commit -qm skills")
	if git.Dir = repository; git.Run() != nil {
		b.Fatal("git cannot make a repository")
	}
	tm.run("run", "hello "+prose(rng, 200))
	tm.multiply(100 * scale)
	tm.read(30 * scale)
	for _, line := range []string{"trust", "memory on", "evolution on", "kb add " + library, "pkg add --name pack " + repository, "market add --name shop " + repository} {
		tm.run(strings.Fields(line)...)
	}
	key := tm.command("key", "add", "openai")
	if key.Stdin = strings.NewReader(testKey); key.Run() != nil {
		b.Fatal("the key was not stored")
	}
	stub, _ := stubAndBrowser(b)
	for n := range 2 * scale {
		tm.run("mcp", "add", fmt.Sprint("server", n), "-e", "LOG="+os.DevNull, "--", stub, "stub", "plain")
		tm.run("grant", "add", b.TempDir())
	}
	for n := range 5 * scale {
		agent := fmt.Sprint("agent", n)
		tm.run("agent", "add", agent, "--description", prose(rng, 20))
		tm.run("memory", "add", "--agent", agent, prose(rng, 20))
		tm.run("schedule", "add", "@yearly", prose(rng, 20), "--name", agent)
	}
	tm.run("run", "--continue", "change them")
	return tm
}

// during makes the terminal's failures those of a sub-benchmark, until the returned function is called.
func (tm *terminal) during(b *testing.B) (end func()) {
	outer := tm.t
	tm.t = b
	return func() { tm.t = outer }
}

// pageAPI is a browser that has signed in to `orkas ui`.
type pageAPI struct {
	browser        *http.Client
	origin, secret string
}

func (tm *terminal) signIn() pageAPI {
	link, _ := tm.start("ui", "--no-open").stdout.ReadString('\n')
	jar, _ := cookiejar.New(nil)
	a := pageAPI{browser: &http.Client{Jar: jar}}
	a.origin, _, _ = strings.Cut(link, "/?")
	shell := a.open(tm.t, http.MethodGet, strings.TrimSpace(link), "")
	defer shell.Close()
	html, _ := io.ReadAll(shell)
	a.secret = string(regexp.MustCompile(`orkas-secret" content="(\w+)`).FindSubmatch(html)[1])
	return a
}

func (a pageAPI) open(tb testing.TB, method, address, body string) io.ReadCloser {
	request, _ := http.NewRequest(method, address, strings.NewReader(body))
	request.Header.Set("Orkas-Secret", a.secret)
	response, err := a.browser.Do(request)
	if err != nil {
		tb.Fatal(err)
	} else if response.StatusCode >= http.StatusMultipleChoices {
		problem, _ := io.ReadAll(response.Body)
		tb.Fatalf("%s: %s", address, problem)
	}
	return response.Body
}

// call makes a request that is written as "METHOD path body", and reads its answer.
func (a pageAPI) call(b *testing.B, request string) {
	parts := strings.SplitN(request+" ", " ", 3)
	answer := a.open(b, parts[0], a.origin+"/api/"+parts[1], strings.TrimSpace(parts[2]))
	defer answer.Close()
	if _, err := io.Copy(io.Discard, answer); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkWide times the commands and the page's API in a home of a usual size, and in one of ten times that.
func BenchmarkWide(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint(scale, "x"), func(b *testing.B) {
			tm := furnished(b, scale)
			id := regexp.MustCompile(`"id":"(\w+)`).FindStringSubmatch(tm.run("status", "--json"))[1]
			exported := filepath.Join(b.TempDir(), "export")
			tm.write(exported, tm.run("export"))
			api := tm.signIn()
			tm.run("evolution", "status") // the first survey folds the conversations that were forked in
			for _, requests := range []string{
				"GET settings", "GET models", "GET folders?path=/", "GET conversations/ID", "GET conversations/ID?until=50&as=commander",
				"GET conversations/ID/events/50", "GET conversations/ID/changes", "GET conversations/ID/export", "GET conversations/ID/text?path=1.txt",
				"GET search?q=w1+w2f", "GET knowledge", "GET knowledge/search?q=w1+w2f", "GET skills", "GET trust", "GET packages", "GET marketplaces/items?search=w1",
				"GET connectors", "GET permissions", "GET memory", "GET memory/search?q=w1", "GET memory/export", "GET evolution", "GET schedules", "GET external",
				"GET phones", "GET nodes", "GET sync", "POST conversations/ID/seen {}", `POST conversations/ID/rename {"text":"Other"}`,
				`POST conversations/ID/undo {"turn":2,"confirmed":true};POST conversations/ID/undo {"turn":2,"redo":true}`,
			} {
				b.Run(strings.ReplaceAll(requests, "/", " "), func(b *testing.B) {
					for b.Loop() {
						for request := range strings.SplitSeq(requests, ";") {
							api.call(b, strings.Replace(request, "ID", id, 1))
						}
					}
				})
			}
			for _, lines := range []string{
				"list --json", "status", "replay", "replay --json", "export", "import FILE", "diff", "undo --all; undo --redo", "search w1 w2f", "kb search w1 w2f", "kb update",
				"skill list", "skill search w1", "trust --show", "pkg update", "market search w1", "agent list", "memory list", "memory search w1",
				"evolution status", "schedule list", "mcp list", "mcp call server0 echo {}", "external list", "grant list", "key list", "models", "doctor",
				"rename ID Other", "run --continue hello", "run hello", "fork ID; delete OUTPUT", "backup NEW",
			} {
				b.Run(lines, func(b *testing.B) {
					defer tm.during(b)()
					output := ""
					for b.Loop() {
						for line := range strings.SplitSeq(lines, ";") {
							words := strings.NewReplacer("ID", id, "OUTPUT", output, "FILE", exported, "NEW", fmt.Sprint(exported, rand.Int())).Replace(line)
							output = tm.run(strings.Fields(words)...)
						}
					}
				})
			}
		})
	}
}
