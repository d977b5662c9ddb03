//go:build linux

package replica

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/journal"
	"orkas/projections"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

// device is a real journal and home, with the least of a host around them.
type device struct {
	*Replica
	t    testing.TB
	busy map[string]bool
}

func TestMain(m *testing.M) {
	user, err := os.MkdirTemp("", "orkas")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(user)
	os.Clearenv() // so that no keyring of the user's is found
	_ = os.Setenv("HOME", user)
	_ = os.Setenv("TMPDIR", user)
	m.Run()
}

func newDevice(t testing.TB) *device { return deviceAt(t, home.Home(t.TempDir())) }

func deviceAt(t testing.TB, dir home.Home) *device {
	store, err := journal.Open(vfs.Default, dir.Journal(), zerolog.Nop())
	must(t, err)
	d := &device{t: t, busy: map[string]bool{}}
	d.Replica = Open(Keeper{
		Home: dir, Journal: store, Still: new(sync.Mutex), Forget: func(string) error { return nil }, Arrived: func([]events.Sealed, bool) {},
		Busy: func(id string) bool { return d.busy[id] },
		Card: func(id string, state *projections.State) *journal.Card {
			return &journal.Card{ID: id, Updated: state.Updated}
		},
		Delete: func(id string) error {
			must(t, os.RemoveAll(dir.Attachments(id)))
			return store.Delete(id)
		},
	})
	t.Cleanup(func() { d.Close(); must(t, store.Close()) })
	return d
}

func startHub(t testing.TB) (url string) {
	folder := hub.Folder(t.TempDir())
	h, err := hub.Start(hub.Options{Folder: folder, Listen: "127.0.0.1:0"})
	must(t, err)
	t.Cleanup(h.Close)
	owner, err := folder.User(hub.Owner)
	must(t, err)
	address, err := folder.Address(owner)
	must(t, err)
	return address.URL()
}

// group returns devices with these names, which know of each other.
func group(t testing.TB, url string, names ...string) []*device {
	all := []*device{newDevice(t)}
	_, err := all[0].Init(t.Context(), control.Pairing{Way: url, Name: names[0]})
	must(t, err)
	for _, name := range names[1:] {
		all = append(all, all[0].bring(name))
	}
	syncAll(all...)
	return all
}

func (d *device) invite() string {
	invitation, err := d.Invite(d.t.Context(), control.InvitationLife)
	must(d.t, err)
	return invitation.Code
}

func (d *device) bring(name string) *device {
	other := newDevice(d.t)
	_, err := other.Join(d.t.Context(), control.Pairing{Way: d.invite(), Name: name})
	must(d.t, err)
	return other
}

func (d *device) sync() control.Synced {
	d.t.Helper()
	synced, err := d.Sync(d.t.Context())
	must(d.t, err)
	return synced
}

func syncAll(all ...*device) {
	for _, d := range all {
		d.t.Helper()
		d.sync()
	}
}

// stream is the log as the hub's operator can reach it.
func (d *device) stream() (*relay, jetstream.Stream) {
	r, err := dial(d.me.Hub, d.me.Group, func() {})
	must(d.t, err)
	d.t.Cleanup(r.conn.Close)
	_, _, err = r.span(context.Background())
	must(d.t, err)
	return r, r.log
}

func (d *device) wipeHub() {
	r, _ := d.stream()
	must(d.t, r.drop(d.t.Context(), r.logStream()))
}

// say adds messages to a conversation, which need not exist.
func (d *device) say(id string, messages ...events.Data) {
	head, err := d.Journal.Head(id)
	must(d.t, err)
	var batch []events.Sealed
	add := func(kind events.Kind, data events.Data) {
		head++
		sealed, err := events.Seal(events.Event{
			Version: events.Version, Conversation: id, Seq: head, Time: events.Now(), Kind: kind, Turn: 1, Device: d.Journal.Device(), Data: data,
		})
		must(d.t, err)
		batch = append(batch, sealed)
	}
	if head == 0 {
		add(events.TurnStarted, events.Data{})
	}
	for _, data := range messages {
		add(events.Message, data)
	}
	must(d.t, d.Journal.Append(batch, &journal.Card{ID: id}))
}

func text(format string, args ...any) events.Data {
	return events.Data{Text: fmt.Sprintf(format, args...)}
}

func (d *device) delete(id string) {
	must(d.t, d.Bury(id))
	must(d.t, d.Delete(id))
}

func (d *device) path(name string) string { return filepath.Join(string(d.Home), name) }

func (d *device) write(name, content string) { must(d.t, home.Put(d.path(name), []byte(content))) }

// contents has each conversation's events and each file, by id or path.
func (d *device) contents() map[string]string {
	all := map[string]string{}
	cards, err := d.Journal.Recent("", 0)
	must(d.t, err)
	for _, card := range cards {
		var history strings.Builder
		must(d.t, d.Journal.Replay(card.ID, func(e *events.Event) {
			must(d.t, e.Unseal(d.Journal.Blob))
			fmt.Fprintln(&history, e.Seq, e.Device, e.Data.Text)
		}))
		all[card.ID] = history.String()
	}
	for _, top := range append([]string{"attachments"}, folders...) {
		_ = fs.WalkDir(os.DirFS(string(d.Home)), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(d.path(name))
				all[name] = string(content)
			}
			return nil
		})
	}
	return all
}

func (d *device) has(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(d.contents())), func(content string) bool { return strings.Contains(content, text) })
}

// converge syncs until a round moves nothing, and then wants the devices equal and with each of the texts.
func converge(t testing.TB, all []*device, texts ...string) map[string]string {
	t.Helper()
	for round, moved := 0, true; moved; round++ {
		if moved = false; round == 8 {
			t.Fatal("the devices never come to rest")
		}
		for _, d := range all {
			synced := d.sync()
			moved = moved || synced.Sent != control.Traffic{} || synced.Received != control.Traffic{} || len(synced.Notices) > 0
		}
	}
	want := all[0].contents()
	for i, d := range all[1:] {
		if got := d.contents(); !maps.Equal(got, want) {
			t.Fatalf("device %d has\n%.300q\nand the first has\n%.300q", i+1, got, want)
		}
	}
	whole := strings.Join(slices.Collect(maps.Values(want)), "\n")
	for _, text := range texts {
		if !strings.Contains(whole, text) {
			t.Fatalf("%.100q is lost", text)
		}
	}
	return want
}
