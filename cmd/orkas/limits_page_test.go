//go:build linux

package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func (s spate) reader(t testing.TB) io.Reader {
	out, in := io.Pipe()
	t.Cleanup(func() { _ = out.Close() })
	go func() { in.CloseWithError(s.write(in)) }()
	return out
}

// answers makes a request that is written as "METHOD path". It must be refused with those words, or succeed if there are none.
func (a pageAPI) answers(t *testing.T, call string, body spate, refusal string) gjson.Result {
	t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, _ := http.NewRequest(method, a.origin+"/api/"+path, nil)
	request.Header.Set("Orkas-Secret", a.secret)
	for _, cookie := range a.browser.Jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	if request.Close = true; body != (spate{}) {
		request.Body = io.NopCloser(body.reader(t))
	}
	status, answer, _ := strings.Cut(answerToFlood(request), " ")
	if (status == "200") != (refusal == "") || !strings.Contains(answer, refusal) {
		t.Errorf("%.100s: %s, and not %q: %.300s", call, status, refusal, answer)
	}
	return gjson.Parse(answer)
}

func TestLimitOfARequest(t *testing.T) {
	t.Parallel()
	const eight, send = "xxxxxxxx", "POST conversations/ID/send"
	tm := outlasting(t, "")
	id := tm.ids()[0]
	for name, c := range map[string]struct {
		call, want string
		body       spate
	}{
		"endless":     {send, "request is larger than 49 MiB", spate{head: `{"text":"`, piece: eight}},
		"nesting":     {send, "depth", spate{`{"text":`, "[", 100_000, ""}},
		"values":      {"POST schedules", "too many values", spate{`{"grants":[`, "{},{},{},", 5_000_000, "{}]}"}},
		"message":     {send, "larger than 8 MiB", spate{`{"text":"`, eight, 1<<20 + 1, `"}`}},
		"answer":      {"POST conversations/ID/answer", "larger than 8 MiB", spate{`{"ask":1,"text":"`, eight, 1<<20 + 1, `"}`}},
		"title":       {"POST conversations/ID/rename", "larger than 8 MiB", spate{`{"text":"`, eight, 1<<20 + 1, `"}`}},
		"attachments": {send, "at most 100 files", spate{`{"text":"hello","attachments":[`, `"#",`, 100, `"a"]}`}},
		"config":      {"PUT config", "larger than 1 MiB", spate{`{"text":"`, eight, 1 << 18, `"}`}},
		"agent":       {"PUT agents", "larger than 1 MiB", spate{`{"text":"---\nname: a\ndescription: d\n---\n`, eight, 1 << 18, `"}`}},
		"grant":       {"PUT grants", "larger than 1 MiB", spate{`{"path":".","workspace":"`, eight, 1 << 18, `"}`}},
		"key":         {"POST providers", "not one key", spate{`{"provider":"openai","key":"`, eight, 1 << 18, `"}`}},
		"memory":      {"POST memory", "may have 1500", spate{`{"owner":"user","text":"`, eight, 1 << 20, `"}`}},
		"prompt":      {"POST schedules", "larger than 32 KiB", spate{`{"cron":"@daily","prompt":"`, eight, 1 << 18, `"}`}},
		"cron":        {"POST schedules", "longer than 1024 bytes", spate{`{"prompt":"hello","cron":"`, "1,1,1,1,", 1 << 20, `1 * * * *"}`}},
		"query":       {"GET search?q=" + strings.Repeat("x", 10_001), "longer than 10000 bytes", spate{}},
		"address":     {"GET search?q=" + strings.Repeat("x", 2<<20), "431", spate{}},
	} {
		t.Run(name, func(t *testing.T) {
			page := *tm
			page.t = t // so that each has an `orkas ui` of its own
			api := page.signIn()
			api.answers(t, strings.Replace(c.call, "ID", id, 1), c.body, c.want)
			if problem := api.answers(t, "GET settings", spate{}, "").Get("problem").Str; problem != "" {
				t.Error(problem)
			}
		})
	}
}

func TestLimitOfThePagesFiles(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, "")
	api, one := tm.signIn(), " conversations/"+tm.ids()[0]
	api.answers(t, "POST"+one+"/attachments?name=endless", spate{piece: strings.Repeat("x", 4096)}, "endless is larger than 256 MiB")
	if left, _ := filepath.Glob(filepath.Join(tm.home, "attachments/*/*")); len(left) > 0 {
		t.Errorf("the upload left %v", left)
	}
	huge := filepath.Join(tm.dir, "huge.html")
	tm.write(huge, strings.Repeat("<p>Text</p>\n", 200_000))
	if err := os.Truncate(huge, 16<<30); err != nil {
		t.Fatal(err)
	}
	api.answers(t, "POST"+one+"/frame", spate{head: `{"path":"huge.html"}`}, "larger than 16 MiB")
	if preview := api.answers(t, "GET"+one+"/text?path=huge.html", spate{}, ""); !preview.Get("cut").Bool() || len(preview.Get("text").Str) > 1<<20+len("…") {
		t.Errorf("the preview has %d bytes", len(preview.Get("text").Str))
	}
	download := api.open(t, http.MethodGet, api.origin+"/api/"+one[1:]+"/file?path=huge.html", "")
	defer download.Close()
	if _, err := io.CopyN(io.Discard, download, 512<<20); err != nil {
		t.Error(err)
	}
}

func TestLimitOfTheLists(t *testing.T) {
	t.Parallel()
	tm := outlasting(t, "")
	tm.multiply(1010)
	if rows := strings.Count(tm.run("list"), "hello"); rows != 50 {
		t.Errorf("list shows %d conversations", rows)
	}
	api := tm.signIn()
	stream := api.open(t, http.MethodGet, api.origin+"/api/stream?conversation="+tm.ids()[0], "")
	defer stream.Close()
	listed := int64(0)
	for frames := bufio.NewReader(stream); listed == 0; {
		frame, err := frames.ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		listed = gjson.Get(strings.TrimPrefix(frame, "data: "), "conversations.#").Int()
	}
	if listed != 1000 {
		t.Errorf("the page lists %d conversations", listed)
	}
	tm.refuses("from 1 to 200", "search", "hello", "-n", "201")
	if hits := jsonField(tm.run("search", "hello", "-n", "200", "--json"), "seq"); len(hits) != 200 {
		t.Errorf("%d hits", len(hits))
	}
}
