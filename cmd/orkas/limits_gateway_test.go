//go:build linux

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"orkas/internal/hub"
)

// managedHub is a hub that serves the scripted model, and its owner's way to the endpoint.
type managedHub struct {
	*terminal
	url, endpoint, token string
}

func newManagedHub(t *testing.T, script string) *managedHub {
	h := &managedHub{terminal: newTerminal(t, script+"\nwhen hello\nsay Hello.")}
	h.write(filepath.Join(h.home, "config.toml"), "[models.'openai/long']\nmax_output = 500_000")
	h.url = h.runsHub("--model", "openai/scripted", "--model", "long=openai/long", "--image-model", "openai/painter")
	welcome := gjson.ParseBytes(surely(hub.Ask[json.RawMessage](hubClient(t, h.url), "login", struct{}{})))
	h.endpoint, h.token = welcome.Get("base_url").Str, welcome.Get("token").Str
	return h
}

func managedRequest(fields, said string) io.Reader {
	return strings.NewReader(`{"model":"default",` + fields + `"messages":[{"role":"user","content":"` + said + `"}]}`)
}

// posts wants an answer whose status and body together have want. A length of 0 is the body's own.
func (h *managedHub) posts(want, path string, body io.Reader, length int64) {
	h.t.Helper()
	r := surely(http.NewRequest(http.MethodPost, h.endpoint+path, body))
	r.Header.Set("Authorization", "Bearer "+h.token)
	r.ContentLength = max(r.ContentLength, length)
	if got := answerToFlood(r); !strings.Contains(got, want) {
		h.t.Errorf("want %q, got %.500s", want, got)
	}
}

func (h *managedHub) chats(want string, body io.Reader) {
	h.t.Helper()
	h.posts(want, "/chat/completions", body, 0)
}

func TestLimitGatewayRequestSize(t *testing.T) {
	t.Parallel()
	h := newManagedHub(t, "")
	const large = `413 {"error":{"message":"a request may have 32 MiB"`
	var all sync.WaitGroup
	for i := range 24 {
		all.Go(func() { h.posts(large, "/chat/completions", floodOf(" "), int64(i%2)<<34) })
	}
	all.Wait()
	h.chats("exceeded max depth", strings.NewReader(strings.Repeat("[", 50_000)))
	h.posts("may have 128 KiB", "/images/generations", strings.NewReader(`{"prompt":"`+strings.Repeat("a", 1<<20)+`"}`), 0)
	h.expect(`"used":\{"tokens":0,"images":0`, "hub", "quota", "list", "--json")
	h.chats("Hello.", managedRequest("", "hello"))
}

func TestLimitGatewayListItems(t *testing.T) {
	t.Parallel()
	h := newManagedHub(t, "")
	for start, item := range map[string]string{`"messages":[`: "{}", `"Tools":[`: "{}", `"messages":[{"tool_calls":[`: "{}", `"messages":[{"role":"user","content":[`: `""`} {
		end := "]}" + strings.Repeat("]}", strings.Count(start, "{"))
		h.chats("may have 100000 items", strings.NewReader(`{"model":"default",`+start+strings.Repeat(item+",", 4<<20)+item+end))
	}
	h.chats("Hello.", managedRequest("", "hello"+strings.Repeat(`\",[`, 200_000)))
}

func TestLimitGatewayReplies(t *testing.T) {
	t.Parallel()
	h := newManagedHub(t, "when never end\npad 6000000")
	for fields, want := range map[string]int64{"": 16_000, `"max_tokens":9000000000000000000,`: 64_000, `"model":"long",`: 64_000} {
		h.chats("Hello.", managedRequest(fields, "hello"))
		asked := h.model.Requests()
		if got := gjson.GetManyBytes(asked[len(asked)-1].Body, "max_tokens", "max_completion_tokens"); got[0].Int()+got[1].Int() != want {
			t.Errorf("with %s the provider was allowed %v tokens", fields, got)
		}
	}
	h.chats("past the limit of 4 MiB", managedRequest("", "never end"))
	h.chats("Hello.", managedRequest("", "hello"))
}

func TestLimitGatewayRequestsUnderWay(t *testing.T) {
	t.Parallel()
	h := newManagedHub(t, "when wait\nhold gate\nsay Waited.")
	var all sync.WaitGroup
	for range 32 {
		all.Go(func() { h.chats("Waited.", managedRequest("", "wait")) })
	}
	if !eventually(func() bool { return h.model.Holding("gate") == 32 }) {
		t.Errorf("%d requests are under way", h.model.Holding("gate"))
	}
	h.chats(`429 {"error":{"message":"a user may have 32 requests under way"`, managedRequest("", "hello"))
	newTerminal(t, "").run("login", h.run("hub", "user", "add", "other"))
	h.model.Release("gate")
	all.Wait()
	h.chats("Hello.", managedRequest("", "hello"))
}

func TestLimitGatewayQuotas(t *testing.T) {
	t.Parallel()
	h, desktop := newManagedHub(t, ""), newTerminal(t, "")
	desktop.expect(`(?s)0 of 10000000\n.*0 of 100\n`, "login", h.url)
	h.chats("0 of 10000000 tokens are used", managedRequest("", strings.Repeat("word ", 3<<20)))
	h.run("hub", "quota", "set", "owner", "--tokens", "100", "--images", "0")
	desktop.keepsItsHost()
	desktop.refuses("quota on the hub is spent", "run", "--model", "managed/default", "hello")
	h.posts("0 of 0 images are used", "/images/generations", strings.NewReader(`{"prompt":"a cat"}`), 0)
	if len(h.model.Requests()) > 0 {
		t.Error("a request was passed on")
	}
	h.run("hub", "quota", "unset", "owner")
	desktop.expect("Hello.", "run", "--model", "managed/default", "hello")
}
