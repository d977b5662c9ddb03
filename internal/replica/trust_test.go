//go:build linux

package replica

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"orkas/events"
	"orkas/internal/control"
)

func (d *device) remove(name string) {
	_, err := d.Remove(d.t.Context(), name)
	must(d.t, err)
}

func wantNotice(t *testing.T, synced control.Synced, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(synced.Notices, "\n"), text) {
		t.Fatalf("the notices %q lack %q", synced.Notices, text)
	}
}

func TestTamperingIsDetected(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"body": "altered", "header": "altered", "junk": "altered", "withheld": "withheld", "swapped": "withheld"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			all, id, ctx := group(t, startHub(t), "a", "b"), events.NewID(), t.Context()
			a, b := all[0], all[1]
			for _, word := range []string{"first", "second", "third"} {
				a.say(id, text("%s", word))
				a.sync()
			}
			r, stream := a.stream()
			second, _ := r.get(ctx, a.tail-1)
			third, _ := r.get(ctx, a.tail)
			must(t, errors.Join(stream.DeleteMsg(ctx, a.tail-1), stream.DeleteMsg(ctx, a.tail)))
			served := map[string][][]byte{
				"body":     {append(slices.Clone(second[:len(second)-1]), ^second[len(second)-1]), third},
				"header":   {[]byte(strings.Replace(string(second), `,"last":true`, "", 1)), third},
				"junk":     {[]byte("junk"), second, third},
				"withheld": {third},
				"swapped":  {third, second},
			}
			for i, raw := range served[name] {
				must(t, r.put(ctx, raw, a.tail+uint64(i)))
			}
			_, err := b.Sync(ctx)
			if wantError(t, err, want); !b.has("first") || b.has("second") || b.has("third") {
				t.Fatalf("b has %q", b.contents())
			}
			_, err = b.Refill(ctx)
			must(t, err)
			converge(t, all, "third")
		})
	}
}

func TestReplaysAreIgnored(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	a, b := all[0], all[1]
	a.write("memory/user/m", "old")
	a.sync()
	old := a.tail
	a.write("memory/user/m", "new")
	a.sync()
	r, _ := a.stream()
	for i, seq := range []uint64{old, 1} {
		raw, _ := r.get(t.Context(), seq)
		must(t, r.put(t.Context(), raw, a.tail+uint64(i)))
	}
	wantNotice(t, b.sync(), "replay")
	b.write("memory/user/n", "later")
	if got := converge(t, append(all, a.bring("c"))[1:], "new", "later"); len(got) != 2 {
		t.Errorf("the devices have %q", got)
	}
}

func TestAWipedHubIsRefilledWithoutTheAuthor(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	a, b := all[0], all[1]
	c := a.bring("c") // of which b has not heard
	a.say(events.NewID(), text("by a"))
	syncAll(a, c)
	b.say(events.NewID(), text("by b"))
	for _, first := range []*device{b, c} {
		b.wipeHub()
		first.sync()
		converge(t, []*device{b, c}, "by a", "by b")
	}
	elsewhere := startHub(t)
	for _, d := range []*device{b, c} {
		_, err := d.Init(t.Context(), control.Pairing{Way: elsewhere})
		must(t, err)
	}
	converge(t, []*device{b, c, b.bring("d")}, "by a", "by b")
}

// canRead reports whether any key that d has, or could unseal, opens the log's last record.
func (d *device) canRead() bool {
	r, stream := d.stream()
	keys, opened := slices.Clone(d.state.Log.Keys), false
	must(d.t, r.read(d.t.Context(), 1, stream.CachedInfo().State.LastSeq, func(_ uint64, raw []byte) error {
		rec := parse(raw)
		keys = append(keys, rec.Key)
		opened = slices.ContainsFunc(keys, func(sealed []byte) bool {
			_, err := decrypt(d.unseal(sealed), rec.body, rec.line)
			return err == nil
		})
		return nil
	}))
	return opened
}

func TestRemoval(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b", "c", "d")
	a, b, c, d := all[0], all[1], all[2], all[3]
	pending := c.invite()
	var together sync.WaitGroup
	together.Go(func() { a.remove("C") })
	together.Go(func() { b.remove(d.me.Member.ID()[:6]) })
	together.Wait()
	a.say(events.NewID(), text("afterwards"))
	converge(t, all[:2], "afterwards")
	if c.canRead() || d.canRead() || !b.canRead() {
		t.Fatal("the wrong devices can read what follows")
	}
	_, err := newDevice(t).Join(t.Context(), control.Pairing{Way: pending})
	wantError(t, err, "no longer good")
	_, err = d.Sync(t.Context())
	wantError(t, err, "has been removed")

	// c goes on writing, at the log's very end.
	r, _ := c.stream()
	c.state.Log.Head = a.state.Log.Head
	raw, err := c.compose(header{Remove: a.me.Member.ID()}, nil)
	must(t, errors.Join(err, r.put(t.Context(), raw, a.tail)))
	wantNotice(t, b.sync(), "removed device c")

	// Then it is the first to refill a wiped hub.
	a.wipeHub()
	c.say(events.NewID(), text("by the removed"))
	c.sync()
	if converge(t, all[:2]); a.has("by the removed") || c.canRead() {
		t.Fatal("a wipe undid a removal")
	}
	_, err = c.Sync(t.Context())
	wantError(t, err, "has been removed")
	_, err = c.Join(t.Context(), control.Pairing{Way: a.invite()})
	must(t, err)
	converge(t, all[:3], "afterwards", "by the removed")
}

func TestRemovalsOnEitherSideOfAWipe(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b", "c", "d")
	all[0].remove("c")
	all[0].wipeHub()
	all[1].remove("d")
	all[0].say(events.NewID(), text("afterwards"))
	if converge(t, all[:2], "afterwards"); all[2].canRead() || all[3].canRead() {
		t.Error("a removed device can read what follows")
	}
}

func TestLeaving(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	a, b := all[0], all[1]
	b.say(events.NewID(), text("last words"))
	was := b.me
	_, err := b.Leave(t.Context())
	must(t, err)
	a.say(events.NewID(), text("afterwards"))
	a.sync()
	if b.me = was; b.Paired() || b.canRead() || !a.has("last words") || !b.has("last words") {
		t.Errorf("a has %q, and b %q", a.contents(), b.contents())
	}
}

func TestInvitations(t *testing.T) {
	t.Parallel()
	a := group(t, startHub(t), "a")[0]
	join := func(code string) error {
		d := newDevice(t)
		_, err := d.Join(t.Context(), control.Pairing{Way: code})
		if d.Paired() != (err == nil) {
			t.Errorf("paired is %v after %v", d.Paired(), err)
		}
		return err
	}
	code := a.invite()
	for _, bad := range []string{"", "orkas1-", code[:len(code)-3], code[:60] + strings.ToUpper(code[60:]), code + "AAAA"} {
		wantError(t, join(bad), "not a whole invitation")
	}
	c, _ := parseCode(code)
	r, _ := a.stream()
	invitations, err := r.stream(t.Context(), r.invitationStream())
	must(t, err)
	kept, err := invitations.GetMsg(t.Context(), 1)
	must(t, err)
	must(t, join("\ufeff '"+code[:70]+"\r\n"+code[70:]+"'\r\n"))
	wantError(t, join(code), "has been used")
	// A hub that has kept the parcel cannot make it work again.
	_, err = r.js.Publish(t.Context(), r.subject(c.subject()), kept.Data)
	must(t, err)
	wantError(t, join(code), "no longer good")

	brief, err := a.Invite(t.Context(), time.Nanosecond)
	must(t, err)
	wantError(t, join(brief.Code), "expired")
}
