package gateway

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/internal/secrets"
	"orkas/providers"

	"github.com/rs/zerolog"
)

const picture = "\x89PNG\r\n\x1a\n"

// world is a hub with TLS, a desktop that has logged in to it, and a provider that writes as much as it is allowed to.
type world struct {
	testing.TB
	gateway *Gateway
	user    hub.User
	desktop *config.Services
	// billed is what the provider would charge for.
	billed atomic.Int64
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t testing.TB, quota Amount) *world {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	w, folder, operator, desktop := &world{TB: t}, hub.Folder(t.TempDir()), t.TempDir(), home.Home(t.TempDir())
	provider := httptest.NewServer(http.HandlerFunc(w.provide))
	t.Cleanup(provider.Close)
	w.check(os.WriteFile(filepath.Join(operator, "config.toml"), fmt.Appendf(nil,
		"[providers.up]\nbase_url = %q\nkey_env = ['A', 'B']\n[models.'up/m']\nmax_output = 2000\ncontext_window = 9000\ninput_price = 3.0\noutput_price = 15.0", provider.URL), 0o600))
	models := must(ChooseModels(must(config.Load(operator)).Services([]string{"A=revoked-key", "B=good-key"}, nil), []string{"up/m"}, []string{"up/gone", "up/painter"}))
	h := must(hub.Start(hub.Options{Folder: folder, Listen: "127.0.0.1:0", TLS: true}))
	var err error
	w.gateway, _, err = Offer(h, BooksOf(folder), models, "127.0.0.1:0", zerolog.Nop())
	w.check(err)
	t.Cleanup(func() { h.Close(); w.gateway.Wait() })
	w.user = must(folder.User(hub.Owner))
	w.check(w.gateway.books.SetQuota(w.user.Account, Limits{&quota.Tokens, &quota.Images}))
	must(LogIn(t.Context(), desktop, nil, must(folder.Address(w.user)).URL()))
	w.desktop = must(config.Load(string(desktop))).Services(nil, must(secrets.Open(desktop).Load()))
	return w
}

func (w *world) check(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) provide(out http.ResponseWriter, r *http.Request) {
	request := gjson.ParseBytes(must(io.ReadAll(r.Body)))
	switch said := request.Get("messages.0.content").String(); {
	case r.Header.Get("Authorization") != "Bearer good-key" || said == "refuse":
		http.Error(out, "key ...1234 is not valid", http.StatusUnauthorized)
	case request.Get("model").Str == "gone":
		http.NotFound(out, r)
	case request.Get("prompt").Exists():
		fmt.Fprintf(out, `{"data":[{"b64_json":%q}]}`, base64.StdEncoding.EncodeToString([]byte(picture)))
	case said == "overflow":
		http.Error(out, "maximum context length is 4321 tokens", http.StatusBadRequest)
	case said == "call":
		fmt.Fprint(out, `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"write_file","arguments":"{"}}]}}]}`+"\n\n")
		out.(http.Flusher).Flush()
		<-r.Context().Done()
	case said == "stall":
		fmt.Fprintf(out, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", strings.Repeat("word ", 500))
		out.(http.Flusher).Flush()
		<-r.Context().Done()
	default:
		limit := request.Get("max_tokens").Int()
		w.billed.Add(100 + limit)
		fmt.Fprintf(out, `data: {"choices":[{"delta":{"content":"%d parts"},"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":%d}}`+"\n\ndata: [DONE]\n\n",
			request.Get("messages.0.content.#").Int(), limit)
	}
}

func (w *world) ask(ctx context.Context, message providers.Message, onDelta func()) (providers.Reply, *providers.Error) {
	c := must(w.desktop.Candidate("managed/default"))
	message.Role = providers.User
	reply, err := providers.NewWire(c.Endpoint).Stream(ctx, c.Keys[0].Secret, providers.Request{Messages: []*providers.Message{&message}}, func(providers.Delta) { onDelta() })
	fault, _ := errors.AsType[*providers.Error](err)
	return reply, fault
}

func (w *world) used() Amount { return must(w.gateway.books.Standing(w.user)).Used }

func TestParallelRequestsStayWithinTheQuota(t *testing.T) {
	w := newWorld(t, Amount{Tokens: 21_300})
	var all sync.WaitGroup
	for range 24 {
		all.Go(func() {
			if _, fault := w.ask(t.Context(), providers.Message{Text: "hello"}, func() {}); fault != nil && fault.Class != providers.Quota {
				t.Error(fault)
			}
		})
	}
	all.Wait()
	if used := w.used().Tokens; used != w.billed.Load() || used > 21_300 || used < 19_000 {
		t.Errorf("%d tokens are recorded, and %d billed", used, w.billed.Load())
	}
	w.gateway = must(newGateway(w.gateway.books, Models{}, nil, zerolog.Nop()))
	if w.gateway.token(w.user) != must(w.desktop.Provider(config.Managed)).Keys[0].Secret || w.used().Tokens != w.billed.Load() {
		t.Error("a restart loses the token or the usage")
	}
}

func TestAnAbandonedRequestIsCharged(t *testing.T) {
	w := newWorld(t, Amount{Tokens: 20_000})
	ctx, abandon := context.WithCancel(t.Context())
	var held int64
	_, _ = w.ask(ctx, providers.Message{Text: "stall"}, func() { held = w.used().Tokens; abandon() })
	w.gateway.Wait()
	if used := w.used().Tokens; held < 3000 || used < 500 || used >= held {
		t.Errorf("a crash would have left %d tokens charged, and %d are", held, used)
	}
}

func TestAStreamIsNotSilentWhileACallIsWritten(t *testing.T) {
	w := newWorld(t, Amount{Tokens: 20_000})
	ctx, end := context.WithTimeout(t.Context(), time.Minute)
	defer end()
	login := w.desktop.Login()
	r := must(http.NewRequestWithContext(ctx, http.MethodPost, login.BaseURL+"/chat/completions",
		strings.NewReader(`{"model":"default","stream":true,"messages":[{"role":"user","content":"call"}]}`)))
	r.Header.Set("Authorization", "Bearer "+w.gateway.token(w.user))
	response, err := (&http.Transport{TLSClientConfig: login.TLSConfig()}).RoundTrip(r)
	w.check(err)
	defer response.Body.Close()
	if first := must(bufio.NewReader(response.Body).ReadString('\n')); first != ": working\n" {
		t.Errorf("the stream starts with %q", first)
	}
}

func TestFailuresCostNothingAndTellOnlyWhatIsTheUsers(t *testing.T) {
	w := newWorld(t, Amount{Tokens: 20_000})
	if _, fault := w.ask(t.Context(), providers.Message{Text: "overflow"}, nil); fault.Class != providers.Overflow || fault.Window != 4321 {
		t.Errorf("an overflow: %+v", fault)
	}
	if _, fault := w.ask(t.Context(), providers.Message{Text: "refuse"}, nil); fault.Class == providers.Auth || strings.Contains(fault.Message, "1234") {
		t.Errorf("the operator's keys failing: %+v", fault)
	}
	if used := w.used(); used != (Amount{}) {
		t.Errorf("%+v is used", used)
	}
}

func TestImagesAndFacts(t *testing.T) {
	w := newWorld(t, Amount{Tokens: 20_000, Images: 1})
	if reply, fault := w.ask(t.Context(), providers.Message{Text: "look", Images: []events.Image{{MediaType: "image/png", Content: []byte(picture)}}}, func() {}); reply.Text != "2 parts" {
		t.Errorf("%q, %v", reply.Text, fault)
	}
	if facts := must(w.desktop.Candidate("managed/default")).Facts(); facts.Window != 9000 || !facts.Priced() {
		t.Errorf("%+v", facts)
	}
	c := must(w.desktop.Candidate(w.desktop.ImageModel()))
	if image := must(providers.GenerateImage(t.Context(), c.Endpoint, c.Keys[0].Secret, "a cat")); string(image.Content) != picture {
		t.Errorf("%+v", image)
	}
	if _, err := providers.GenerateImage(t.Context(), c.Endpoint, c.Keys[0].Secret, "a dog"); err == nil || !strings.Contains(err.Error(), "1 of 1 images") {
		t.Errorf("past the quota: %v", err)
	}
}

func TestPlainRequests(t *testing.T) {
	w := newWorld(t, Amount{Tokens: 20_000})
	const hello = `{"model":"default","messages":[{"role":"user","content":[{"type":"text","text":"hello"}]}]}`
	for _, c := range []struct {
		token, body, want string
		status            int
	}{
		{"", hello, `"message":{"role":"assistant","content":"0 parts"}`, 200},
		{w.user.Account + ".00", hello, "token", 401},
		{"", strings.Replace(hello, "default", "up/m", 1), "models are default", 404},
		{"", strings.Replace(hello, `"type":"text"`, `"type":"file"`, 1), "content is text", 400},
		{"", strings.Replace(hello, `{"model"`, `{"max_tokens":-1,"model"`, 1), "below 0", 400},
		{"", "{", "cannot be read", 400},
		{"", strings.Repeat(" ", maxRequestBytes+1), "32 MiB", 413},
	} {
		r, out := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(c.body)), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+cmp.Or(c.token, w.gateway.token(w.user)))
		if w.gateway.ServeHTTP(out, r); out.Code != c.status || !strings.Contains(out.Body.String(), c.want) {
			t.Errorf("%.100s: %d %s", c.body, out.Code, out.Body)
		}
	}
	if sealed := w.gateway.seal("one", &events.Reasoning{Text: "hm"}); w.gateway.unseal("other", sealed) != nil || w.gateway.unseal("one", sealed).Text != "hm" {
		t.Error("reasoning is not sealed to its user")
	}
}

func TestAQuotaRenewsEachMonth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, all := &meter{books: Books(t.TempDir()), user: hub.User{Account: "a"}, freed: make(chan struct{})}, Amount{Images: 100}
		if err := m.settle(must(m.reserve(t.Context(), all, all)), all); err != nil {
			t.Fatal(err)
		}
		for _, renewed := range []bool{false, true} {
			time.Sleep(20 * 24 * time.Hour)
			if _, err := m.reserve(t.Context(), all, all); (err == nil) != renewed {
				t.Errorf("on %s: %v", time.Now(), err)
			}
		}
	})
}

func TestOnlyLoopbackDoesWithoutTLS(t *testing.T) {
	if private("http://hub.test/v1", true) || private("http://127.0.0.1:1/v1", false) || !private("http://[::1]:1/v1", true) || !private("https://hub.test/v1", false) {
		t.Error("the wrong endpoint passes")
	}
}

// BenchmarkRequest times a request through the gateway, its books included, to a provider that answers at once.
func BenchmarkRequest(b *testing.B) {
	for _, kilobytes := range []int{2, 20} {
		b.Run(fmt.Sprint(kilobytes, " KB"), func(b *testing.B) {
			w, message := newWorld(b, Amount{Tokens: 1 << 40}), providers.Message{Text: strings.Repeat("word ", kilobytes*200)}
			for b.Loop() {
				if _, fault := w.ask(b.Context(), message, func() {}); fault != nil {
					b.Fatal(fault)
				}
			}
		})
	}
}
