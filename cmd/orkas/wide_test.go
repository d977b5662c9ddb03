//go:build linux

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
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
	tm := newTerminal(b, readsJob(30*scale)+fmt.Sprintf("when change them\ncall bash {\"command\":\"for n in $(seq %d); do echo more >> $n.txt; done\"}\nthen\nsay Changed.\n", 30*scale))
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
	for n := range 5 * scale {
		agent := fmt.Sprint("agent", n)
		tm.run("agent", "add", agent, "--description", prose(rng, 20))
		tm.run("memory", "add", "--agent", agent, prose(rng, 20))
		tm.run("schedule", "add", "@yearly", prose(rng, 20), "--name", agent)
	}
	tm.run("run", "--continue", "change them")
	return tm
}

// signIn returns a function that gets a path of the page's API.
func (tm *terminal) signIn() func(b *testing.B, path string) {
	link, _ := tm.start("ui", "--no-open").stdout.ReadString('\n')
	jar, _ := cookiejar.New(nil)
	browser, secret := http.Client{Jar: jar}, ""
	get := func(tb testing.TB, address string) []byte {
		request, _ := http.NewRequest(http.MethodGet, address, nil)
		request.Header.Set("Orkas-Secret", secret)
		response, err := browser.Do(request)
		if err != nil {
			tb.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			tb.Fatalf("%s: %s, %v", address, body, err)
		}
		return body
	}
	secret = string(regexp.MustCompile(`orkas-secret" content="(\w+)`).FindSubmatch(get(tm.t, strings.TrimSpace(link)))[1])
	origin, _, _ := strings.Cut(link, "/?")
	return func(b *testing.B, path string) { get(b, origin+"/api/"+path) }
}

// BenchmarkWide times the commands and the page's API in a home of a usual size, and in one of ten times that.
func BenchmarkWide(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint(scale, "x"), func(b *testing.B) {
			tm := furnished(b, scale)
			id := regexp.MustCompile(`"id":"(\w+)`).FindStringSubmatch(tm.run("status", "--json"))[1]
			exported := filepath.Join(b.TempDir(), "export")
			tm.write(exported, tm.run("export"))
			get := tm.signIn()
			for _, path := range []string{
				"settings", "models", "conversations/ID", "conversations/ID?until=50&as=commander", "conversations/ID/changes", "conversations/ID/export",
				"search?q=w1+w2f", "knowledge", "knowledge/search?q=w1+w2f", "skills", "trust", "packages", "marketplaces/items?search=w1",
				"memory", "memory/search?q=w1", "evolution", "schedules", "external",
			} {
				b.Run("GET "+strings.ReplaceAll(path, "/", " "), func(b *testing.B) {
					for b.Loop() {
						get(b, strings.Replace(path, "ID", id, 1))
					}
				})
			}
			for _, lines := range []string{
				"list --json", "status", "replay", "replay --json", "export", "import FILE", "diff", "undo --all; undo --redo", "search w1 w2f", "kb search w1 w2f", "kb update",
				"skill list", "skill search w1", "trust --show", "pkg update", "market search w1", "agent list", "memory list", "memory search w1",
				"evolution status", "schedule list", "run --continue hello", "run hello", "fork ID; delete OUTPUT", "backup NEW",
			} {
				b.Run(lines, func(b *testing.B) {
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
