package hub

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"orkas/events"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, o Options) (*Hub, Folder) {
	t.Helper()
	if o.Folder == "" {
		o.Folder = Folder(t.TempDir())
	}
	if o.Listen == "" {
		o.Listen = "127.0.0.1:0"
	}
	h := must(Start(o))
	t.Cleanup(h.Close)
	return h, o.Folder
}

// addressOf goes through the URL, as a user does.
func addressOf(f Folder, name string) Address {
	return must(ParseAddress(must(f.Address(must(f.User(name)))).URL()))
}

func dial(t *testing.T, a Address, options ...nats.Option) *nats.Conn {
	t.Helper()
	conn := must(Dial(a, options...))
	t.Cleanup(conn.Close)
	return conn
}

func stream(t *testing.T, conn *nats.Conn) jetstream.JetStream {
	js := must(jetstream.New(conn))
	must(js.CreateOrUpdateStream(t.Context(), jetstream.StreamConfig{Name: "S", Subjects: []string{"s"}}))
	return js
}

func TestUsersCannotReachEachOther(t *testing.T) {
	h, f := start(t, Options{})
	owner := dial(t, addressOf(f, Owner))
	js := stream(t, owner)
	must(f.AddUser("Second", 1<<20))
	second := dial(t, addressOf(f, "second"))
	everything := must(second.SubscribeSync(">"))
	must(0, second.Flush())
	must(js.Publish(t.Context(), "s", []byte("the owner's")))
	must(0, second.Publish("s", []byte("the second's")))
	if m := must(everything.NextMsg(time.Minute)); string(m.Data) != "the second's" {
		t.Errorf("the second user read %q", m.Data)
	}
	if _, err := must(jetstream.New(second)).Stream(t.Context(), "S"); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("the owner's stream, to the second user: %v", err)
	}
	if held := must(js.Stream(t.Context(), "S")).CachedInfo().State.Msgs; held != 1 || owner.Stats().Reconnects != 0 {
		t.Errorf("the owner's stream holds %d messages, after %d reconnects", held, owner.Stats().Reconnects)
	}

	must(0, Answer(h, "who", func(u User, _ struct{}) (string, error) { return u.Name, nil }))
	if who := must(Ask[string](second, "who", struct{}{})); who != "second" {
		t.Errorf("the hub took the second user for %q", who)
	}
	must(0, everything.Unsubscribe())
	if _, err := Ask[string](second, reloadService, struct{}{}); !errors.Is(err, ErrNoService) {
		t.Errorf("a user asked for a reload: %v", err)
	}
}

func TestStorageIsLimited(t *testing.T) {
	_, f := start(t, Options{})
	must(f.AddUser("small", 1<<20))
	js, piece := stream(t, dial(t, addressOf(f, "small"))), make([]byte, 600<<10)
	must(js.Publish(t.Context(), "s", piece))
	if _, err := js.Publish(t.Context(), "s", piece); err == nil {
		t.Fatal("the limit was passed")
	}
	must(0, f.SetStorage("small", 2<<20))
	must(js.Publish(t.Context(), "s", piece))
}

func TestRemovingAUser(t *testing.T) {
	_, f := start(t, Options{})
	user := must(f.AddUser("leaver", 1<<20))
	address, gone := addressOf(f, "leaver"), make(chan struct{})
	js := stream(t, dial(t, address, nats.NoReconnect(), nats.ClosedHandler(func(*nats.Conn) { close(gone) })))
	must(js.Publish(t.Context(), "s", []byte("kept")))
	must(0, f.RemoveUser("leaver"))
	<-gone
	if _, err := Dial(address); !errors.Is(err, ErrRefused) || strings.Contains(err.Error(), address.Password) || f.Stored(user) != 0 {
		t.Errorf("after the removal: %v, with %d bytes stored", err, f.Stored(user))
	}
}

func TestUsersAndTheCertificateOutliveTheStreams(t *testing.T) {
	h, f := start(t, Options{TLS: true})
	must(f.AddUser("stayer", 1<<20))
	address := addressOf(f, "stayer")
	must(stream(t, dial(t, address)).Publish(t.Context(), "s", nil))
	if _, err := Start(Options{Folder: f, Listen: "127.0.0.1:0"}); err == nil {
		t.Error("two hubs share a folder")
	}
	for _, want := range []uint64{2, 1} {
		h.Close()
		if want == 1 {
			must(0, os.RemoveAll(f.path("jetstream")))
		}
		h, _ = start(t, Options{Folder: f, Listen: address.Servers[0], TLS: true})
		if ack := must(stream(t, dial(t, address)).Publish(t.Context(), "s", nil)); ack.Sequence != want {
			t.Errorf("message %d, want %d", ack.Sequence, want)
		}
	}
}

func TestCredentialsAndTLS(t *testing.T) {
	_, f := start(t, Options{Advertise: "hub.invalid"})
	address := addressOf(f, Owner)
	address.Servers = must(f.serving()).Operator.Servers
	dial(t, address)
	for want, change := range map[string]func(*Address){
		"refuses the credentials":    func(a *Address) { a.User, a.Password = "", "" },
		"not the one that the URL":   func(a *Address) { a.Pin = strings.Repeat("A", 43) },
		"the whole URL that the hub": func(a *Address) { a.Pin = "" },
	} {
		changed := address
		change(&changed)
		if _, err := Dial(changed); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), address.Password) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	all := &Hub{options: Options{Folder: f}}
	if must(0, all.secure(net.IPv4zero)); all.certificate == nil {
		t.Error("a hub on every interface would have no TLS")
	}
}

type dialerFunc func() (net.Conn, error)

func (d dialerFunc) Dial(string, string) (net.Conn, error) { return d() }
func (dialerFunc) SkipTLSHandshake() bool                  { return false }

func TestNothingIsSentInTheClearOffLoopback(t *testing.T) {
	near, far := net.Pipe()
	heard := make(chan []byte)
	go func() {
		_, _ = io.WriteString(far, "INFO {\"max_payload\":1024}\r\n")
		heard <- must(io.ReadAll(bufio.NewReader(far)))
	}()
	_, err := Dial(must(ParseAddress("nats://me:hush@hub.invalid")), nats.SkipHostLookup(), nats.SetCustomDialer(dialerFunc(func() (net.Conn, error) { return near, nil })))
	if sent := <-heard; len(sent) > 0 || err == nil || !strings.Contains(err.Error(), "offers no TLS") {
		t.Errorf("sent %q: %v", sent, err)
	}
	if keepToLoopback("tcp", "192.0.2.1:4222", nil) == nil {
		t.Error("a server announced off loopback would be dialled without TLS")
	}
}

func TestParseAddress(t *testing.T) {
	const want = "nats://me:p%40ss@127.0.0.1:4222,nats://me:p%40ss@localhost:5"
	for _, text := range []string{want, "\ufeffNATS://me:p%40ss@127.0.0.1/, localhost:5\r\n", `"127.0.0.1:4222,nats://me:p%40ss@localhost:5"`} {
		if got := must(ParseAddress(text)).URL(); got != want {
			t.Errorf("%q is read as %q", text, got)
		}
	}
	for _, text := range []string{"", "http://me:hush@host", "nats://me:hush%zz@host", "nats://me:hush/x@host", "nats://me:hush@host?pin=x", "nats://me:hush@a,nats://you:hush@b"} {
		if _, err := ParseAddress(text); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: %v", text, err)
		}
	}
	folder := Folder(t.TempDir())
	must(Options{Folder: folder}.certificate())
	file := folder.path("certificate.pem")
	if ca := must(ParseAddress("localhost?ca=" + file)).CA; !strings.Contains(ca, "CERTIFICATE") || strings.Contains(ca, "PRIVATE") {
		t.Errorf("the CA is %q", ca)
	}
}

func TestGuestsGetOnlyPlainSubjectsAndChangeAtALimitedRate(t *testing.T) {
	_, f := start(t, Options{})
	address := addressOf(f, Owner)
	conn := dial(t, address)
	for _, subjects := range [][]string{nil, {"a b"}, {`a"`}, {"a.{{name()}}"}, {"a..b"}} {
		if _, err := Admit(conn, address, Guest{Name: "guest", Publish: subjects, Subscribe: []string{"a"}}); err == nil {
			t.Errorf("a guest may publish to %q", subjects)
		}
	}
	for changes := 0; Dismiss(conn, "guest") == nil; changes++ {
		if changes > 2*guestBurst {
			t.Fatal("there is no limit")
		}
	}
}

func TestHTTPHasTheHubsCertificate(t *testing.T) {
	h, _ := start(t, Options{TLS: true})
	url := must(h.ServeHTTP("127.0.0.1:0", http.NotFoundHandler()))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: Address{Pin: h.public.Pin}.TLSConfig()}}
	response, err := client.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.TLS == nil || response.StatusCode != http.StatusNotFound {
		t.Errorf("%s answers %s", url, response.Status)
	}
}

// BenchmarkAddUser times adding one to a running hub that has a thousand.
func BenchmarkAddUser(b *testing.B) {
	f := Folder(b.TempDir())
	must(0, f.update(func(users []User) ([]User, error) {
		for i := range 1000 {
			users = append(users, newUser(fmt.Sprint("user", i), DefaultStorage))
		}
		return users, nil
	}))
	defer must(Start(Options{Folder: f, Listen: "127.0.0.1:0"})).Close()
	for b.Loop() {
		must(f.AddUser(events.NewID(), DefaultStorage))
	}
}
