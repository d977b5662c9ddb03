package nodes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"github.com/zalando/go-keyring"

	"orkas/events"
	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/internal/permissions"
	"orkas/internal/seat"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func desktop(t *testing.T, url string) home.Home {
	keyring.MockInit()
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "mocked")
	desktop := home.Home(t.TempDir())
	must(Connect(desktop, url, maxPatience))
	return desktop
}

func connect(t *testing.T, a hub.Address, options ...nats.Option) *nats.Conn {
	conn := must(hub.Dial(a, options...))
	t.Cleanup(conn.Close)
	return conn
}

const desktopLogin = `{user: desktop, password: secret}`

func stock(t *testing.T) (s *server.Server, url string, setUsers func(string) *server.Options) {
	setUsers = func(users string) *server.Options {
		options := &server.Options{}
		must(0, options.ProcessConfigString(fmt.Sprintf("listen: \"127.0.0.1:-1\"\nmax_payload: 4096\nauthorization {users: [%s]}", users)))
		options.NoSigs = true
		return options
	}
	s = must(server.NewServer(setUsers(desktopLogin)))
	s.Start()
	t.Cleanup(s.Shutdown)
	return s, fmt.Sprint("nats://desktop:secret@", s.Addr()), setUsers
}

func TestPermissionsKeepANodeToItsOwnSubjects(t *testing.T) {
	folder := hub.Folder(t.TempDir())
	t.Cleanup(must(hub.Start(hub.Options{Folder: folder, Listen: "127.0.0.1:0"})).Close)
	onHub := must(Add(desktop(t, must(folder.Address(must(folder.User(hub.Owner)))).URL()), "a", []string{"bäcker"}))
	cluster, url, setUsers := stock(t)
	onStock := must(Add(desktop(t, url), "a", []string{"bäcker"}))
	must(0, cluster.ReloadOptions(setUsers(desktopLogin+"\n"+onStock.Login)))

	own := route{"bäcker", "a", "task", "id"}
	otherNode, otherAgent := route{"bäcker", "b", "task", "id"}, route{"coder", "a", "task", "id"}
	for _, invitation := range []Invitation{onHub, onStock} {
		allowed := func(do func(*nats.Conn) error) bool {
			conn := connect(t, must(ParsePairing(invitation.URL)).Address)
			must(0, errors.Join(do(conn), conn.Flush()))
			return !errors.Is(conn.LastError(), nats.ErrPermissionViolation)
		}
		for _, subject := range []string{
			own.subject(slice), own.subject(say), otherNode.subject(slice), otherNode.subject(say), otherAgent.subject(slice), otherAgent.subject(say),
			"orkas.node.*.slice.a.*.*", "orkas.chat.x.event", "orkas.chat.x.say.user", "orkas.hub.admit", "$JS.API.STREAM.LIST", "_INBOX.x",
		} {
			reads := allowed(func(conn *nats.Conn) error { _, err := conn.SubscribeSync(subject); return err })
			speaks := !strings.Contains(subject, "*") && allowed(func(conn *nats.Conn) error { return conn.Publish(subject, nil) })
			if reads != (subject == own.subject(slice)) || speaks != (subject == own.subject(say)) {
				t.Errorf("on %s a node reads: %t, and speaks: %t", subject, reads, speaks)
			}
		}
	}
}

// bench is a relay for task 1 of the agent builder, on a server that lets anyone do anything. The test plays the nodes and the floor.
type bench struct {
	t         *testing.T
	conn      *nats.Conn
	nodes     map[string]Pairing
	feed      feed
	proposals chan speech
	offers    *nats.Subscription
	// all has whatever passes through the server.
	all *nats.Subscription
}

const conversation = "conversation"

func newBench(t *testing.T, past ...*events.Event) *bench {
	_, url, _ := stock(t)
	dir := desktop(t, url)
	b := &bench{t: t, conn: connect(t, must(hub.ParseAddress(url))), nodes: map[string]Pairing{}, feed: feed{past: past}, proposals: make(chan speech, 100)}
	for name, agent := range map[string]string{"a": "builder", "b": "builder", "c": "coder"} {
		b.nodes[name] = must(ParsePairing(must(Add(dir, name, []string{agent})).URL))
	}
	b.offers, b.all = must(b.conn.SubscribeSync(subject("builder", offers))), must(b.conn.SubscribeSync(">"))
	must(0, b.conn.Flush())
	desk, system := NewDesk(must(LoadRoster(dir))), actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	go desk.Run(t.Context(), dir)
	chat := seat.Chat{Conn: b, Feed: &b.feed, Conversation: conversation}
	relay := system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor {
		return seat.New(chat, seat.Place{Name: "builder", Turn: 1, Task: 1}, NewRelay(&Post{Desk: desk, Chat: chat, Sees: func(*events.Event) bool { return true }}))
	}))
	t.Cleanup(func() { _ = system.Root.StopFuture(relay).Wait() })
	return b
}

func (b *bench) Publish(subject string, data []byte) error {
	said := speech{From: events.SenderOf(subject)}
	if must(0, json.Unmarshal(data, &said)); said.Drafts[0].Kind != events.Notice {
		b.proposals <- said
	}
	return nil
}

// claim answers the latest offer on behalf of a node, with the key of another if as is not name.
func (b *bench) claim(name, as, after string) (r route, c *cursor, heard *nats.Subscription) {
	var o offer
	for o.Nonce == "" || strings.HasPrefix(after, o.Nonce) {
		must(0, json.Unmarshal(must(b.offers.NextMsg(time.Minute)).Data, &o))
	}
	r = route{"builder", name, o.Task, o.Nonce + events.NewID()}
	heard, c = must(b.conn.SubscribeSync(r.subject(slice))), newCursor(b.conn, b.nodes[as].Key, r.subject(say))
	c.beat()
	return r, c, heard
}

func report(text string) []byte {
	return line(speech{From: "builder", Drafts: []events.Event{{ID: "reply", Kind: events.Message, Turn: 1, Task: 1, Data: events.Data{Text: text}}}})
}

func (b *bench) next() events.Event {
	ctx, cancel := context.WithTimeout(b.t.Context(), time.Minute)
	defer cancel()
	select {
	case said := <-b.proposals:
		return said.Drafts[0]
	case <-ctx.Done():
		panic("nothing was proposed")
	}
}

func TestOnALooseServerOnlyATrustedNodeIsHeardAndTheSliceIsSealed(t *testing.T) {
	b := newBench(t, &events.Event{Conversation: conversation, Device: "the-device", Seq: 1, Kind: events.Message, Task: 1, Data: events.Data{Text: "the request"}})
	for name, as := range map[string]string{"a": "b", "c": "c", "stranger": "stranger"} {
		_, c, _ := b.claim(name, as, "")
		c.send(report("from an impostor"))
	}
	_, c, heard := b.claim("a", "a", "")
	var lines [][]byte
	for len(lines) < 2 {
		f, _ := b.nodes["a"].Key.frame(must(heard.NextMsg(time.Minute)))
		lines = append(lines, must(c.receive(f))...)
	}
	if sent := string(lines[1]); !strings.Contains(sent, "the request") || strings.Contains(sent, "the-device") || strings.Contains(sent, conversation) {
		t.Errorf("the node was sent %s", sent)
	}
	c.send(report("the report"))
	if draft := b.next(); draft.Data.Text != "the report" || draft.Data.Node != "a" || draft.ID != "node.1.reply" {
		t.Errorf("the floor got %+v", draft)
	}
	for pending, _, _ := b.all.Pending(); pending > 0; pending-- {
		m := must(b.all.NextMsg(time.Minute))
		if to, kind := routeOf(m.Subject); bytes.Contains(m.Data, []byte("the re")) || strings.Contains(m.Subject, conversation) || kind == slice && to.node != "a" {
			t.Errorf("the server saw %s %q", m.Subject, m.Data)
		}
	}
}

func TestALateResultIsRefused(t *testing.T) {
	b := newBench(t)
	old, late, heard := b.claim("a", "a", "")
	b.nodes["a"].Key.end(b.conn, old.subject(say), "was stopped")
	_, current, _ := b.claim("b", "b", old.id)
	late.send(report("late"))
	current.send(report("current"))
	if draft := b.next(); draft.Data.Text != "current" {
		t.Errorf("the floor got %+v", draft)
	}
	for ends := 0; ends < 2; { // one as it is given up, and one for the result
		if f, _ := b.nodes["a"].Key.frame(must(heard.NextMsg(time.Minute))); f.signal == over {
			ends++
		}
	}
}

func TestANodeThatSpeaksAsAnotherIsCutOff(t *testing.T) {
	b := newBench(t)
	_, c, _ := b.claim("a", "a", "")
	c.send(line(speech{From: events.User, Drafts: []events.Event{{ID: "yes", Kind: events.Approval, Turn: 1, Task: 1}}}))
	if draft := b.next(); draft.Kind != events.Failure || !strings.Contains(draft.Data.Text, "the node a was cut off") {
		t.Errorf("the floor got %+v", draft)
	}
}

func TestTheBorderAdmitsOnlyAWorkersPart(t *testing.T) {
	b := border{agent: "builder", node: "a", turn: 1, task: 2}
	for from, drafts := range map[string][]events.Event{
		events.Commander: {{Kind: events.Message, Turn: 1, Task: 2}},
		events.Host:      {{Kind: events.Failure, Turn: 1, Task: 2}},
		events.Tools:     {{Kind: events.ToolResult, Turn: 1}, {Kind: events.ToolResult, Turn: 1, Task: 3}, {Kind: events.ApprovalRequest, Turn: 1, Task: 2}},
		"builder":        {{Kind: events.Plan, Turn: 1, Task: 2}, {Kind: events.Message, Turn: 1, Task: 2, Data: events.Data{Usage: &events.Usage{InputTokens: -1}}}},
	} {
		for _, draft := range drafts {
			if _, err := b.admit(from, draft); err == nil {
				t.Errorf("%s may propose %+v", from, draft)
			}
		}
	}
	notice := must(b.admit("builder", events.Event{Kind: events.Notice, To: []string{"coder"}, Turn: 1, Task: 2, Data: events.Data{Answers: 7, Status: events.AllowedForRun}}))
	if notice.Data.Answers != 0 || notice.Data.Status != "" || notice.To != nil {
		t.Errorf("a notice would answer for the user: %+v", notice)
	}
	concern := events.Concern{Category: "deletion", Pattern: "rm", Reason: "it deletes"}
	request := must(b.admit(events.Tools, events.Event{ID: "id", Kind: events.ApprovalRequest, Turn: 1, Task: 2, Data: events.Data{Concerns: []events.Concern{concern}}}))
	if back := b.export(&request); request.Data.Concerns[0].Pattern == concern.Pattern || back.Data.Concerns[0] != concern || back.ID != "id" {
		t.Errorf("%+v goes back as %+v", request, back)
	}
}

func TestWhatANodeIsAlwaysAllowedEndsWithIt(t *testing.T) {
	_, url, _ := stock(t)
	dir := desktop(t, url)
	store := permissions.Open(dir)
	for _, name := range []string{"a", "ab"} {
		must(Add(dir, name, []string{"builder"}))
	}
	for _, mark := range []string{"", reasonMark("a"), reasonMark("ab")} {
		must(0, store.Add(events.Concern{Pattern: mark + "send mail", Lasting: true}))
	}
	if must(Remove(dir, "A")); store.Has(reasonMark("a")+"send mail") || len(must(store.List())) != 2 {
		t.Errorf("a removal leaves %v", must(store.List()))
	}
	if must(0, Disconnect(dir)); !store.Has("send mail") || len(must(store.List())) != 1 {
		t.Errorf("disconnecting leaves %v", must(store.List()))
	}
}

func TestANodeHoldsOneAttemptAtATask(t *testing.T) {
	_, url, _ := stock(t)
	node := &Node{Pairing: Pairing{Address: must(hub.ParseAddress(url)), Name: "a", Agents: []string{"builder"}}, Slots: 4, Lost: func(error) {}}
	s := must(node.Serve(t.Context(), nil, nil, zerolog.Nop()))
	defer s.Close()
	task := events.NewID()
	for _, task := range []string{task, task, events.NewID()} {
		s.consider(&nats.Msg{Subject: subject("builder", offers), Data: line(offer{task, events.NewID(), maxPatience})})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jobs) > 2 {
		t.Errorf("it holds %d attempts at two tasks", len(s.jobs))
	}
}
