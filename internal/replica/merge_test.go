//go:build linux

package replica

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/journal"
)

var seeds = flag.Int("seeds", 3, "how many random histories to try")

// TestRandomHistories has three devices edit, delete, sync at once, get cut off and lose the hub.
// Only what a device had before it when it deleted or overwrote something may be missing at the end.
func TestRandomHistories(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			rng, all := mathrand.New(mathrand.NewPCG(uint64(seed), 9)), group(t, startHub(t), "a", "b", "c")
			if seed%2 == 1 {
				all[2] = all[0].restored()
				all[2].sync()
			}
			owed := map[string]bool{}
			giveUp := func(content string) {
				maps.DeleteFunc(owed, func(token string, _ bool) bool { return strings.Contains(content, token) })
			}
			for step := range 90 {
				d, token := all[rng.IntN(3)], fmt.Sprintf("<%d>", step)
				contents, file := d.contents(), fmt.Sprintf("skills/s/%d", rng.IntN(3))
				ids := slices.DeleteFunc(slices.Sorted(maps.Keys(contents)), func(name string) bool { return !events.ValidID(name) })
				id := append(ids, fmt.Sprintf("%.12s", shortID([]byte(token))))[rng.IntN(len(ids)+1)]
				switch n := rng.IntN(40); {
				case n < 12:
					d.say(id, text("%s", token))
					owed[token] = true
				case n < 18:
					giveUp(contents[file])
					d.write(file, token)
					owed[token] = true
				case n < 20:
					giveUp(contents[file])
					must(t, os.RemoveAll(d.path(file)))
				case n < 23:
					giveUp(contents[id])
					d.delete(id)
				case n < 24:
					d.wipeHub()
				case n < 26:
					d.busy[id] = true
					d.sync()
					clear(d.busy)
				case n < 29:
					cut, cancel := context.WithTimeout(t.Context(), time.Duration(rng.IntN(8000))*time.Microsecond)
					_, _ = d.Sync(cut)
					cancel()
				case n < 32:
					var together sync.WaitGroup
					for _, d := range all {
						together.Go(func() {
							if _, err := d.Sync(t.Context()); err != nil {
								t.Error(err)
							}
						})
					}
					together.Wait()
				default:
					d.sync()
				}
			}
			want := converge(t, all, slices.Collect(maps.Keys(owed))...)
			if got := all[0].bring("d").contents(); !maps.Equal(got, want) {
				same := maps.Clone(got)
				maps.DeleteFunc(got, func(name, content string) bool { return want[name] == content })
				maps.DeleteFunc(want, func(name, content string) bool { return same[name] == content })
				t.Errorf("a new device has\n%q\nwhere the others have\n%q", got, want)
			}
		})
	}
}

func TestHistoriesThatPartAreBothKept(t *testing.T) {
	t.Parallel()
	all, id := group(t, startHub(t), "a", "b", "c"), events.NewID()
	a, b, c := all[0], all[1], all[2]
	a.say(id, text("common"))
	syncAll(all...)
	dropped := filepath.Join("attachments", id, "upload", "plan.txt")
	b.write(dropped, "the plan")
	b.say(id, events.Data{Text: "from b", Attachments: []string{b.path(dropped)}})
	syncAll(b, c)
	// Two devices have the history that will lose, and one of them is in a turn.
	a.wipeHub()
	a.say(id, text("from a"))
	a.sync()
	c.busy[id] = true
	if c.sync(); c.has("from a") {
		t.Fatal("a conversation was changed under its turn")
	}
	clear(c.busy)
	got := converge(t, all, "from a", "from b")
	cards, _ := c.Journal.Recent("", 0)
	fork := slices.DeleteFunc(cards, func(card journal.Card) bool { return card.ID == id })
	if len(fork) != 1 || !strings.Contains(got[id], "from a") || got["attachments/"+fork[0].ID+"/upload/plan.txt"] != "the plan" {
		t.Errorf("the devices have %q", got)
	}
}

func TestDeletions(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b", "c")
	a, b, c := all[0], all[1], all[2]
	gone, sent, unsent, back := events.NewID(), events.NewID(), events.NewID(), events.NewID()
	for _, id := range []string{gone, sent, unsent, back} {
		a.say(id, text("start of %s", id))
	}
	syncAll(all...)
	a.say(gone, text("more"))
	b.say(sent, text("sent work"))
	b.sync()
	b.say(unsent, text("unsent work"))
	var exported []events.Sealed
	must(t, a.Journal.Replay(back, func(e *events.Event) {
		sealed, _ := events.Seal(*e)
		exported = append(exported, sealed)
	}))
	for _, id := range []string{gone, sent, unsent, back} {
		a.delete(id)
	}
	if a.sync(); !a.has("sent work") || !a.has("start of "+sent) {
		t.Fatal("work that was on the hub lost to a deletion")
	}
	b.sync()
	must(t, a.Journal.Append(exported, &journal.Card{ID: back}))
	// The device that has not heard of the deletions refills the hub.
	a.wipeHub()
	c.sync()
	if got := converge(t, all, "sent work", "unsent work", "start of "+unsent, "start of "+back); got[gone] != "" || len(got) != 3 {
		t.Errorf("the devices have %q", got)
	}
}

func TestLargeThingsTravelWhileOthersWrite(t *testing.T) {
	t.Parallel()
	all, id := group(t, startHub(t), "a", "b"), events.NewID()
	var noise strings.Builder
	for noise.Len() < batchBytes+partBytes {
		noise.WriteString(rand.Text())
	}
	all[0].say(id, text("%s", noise.String()), text("after"))
	all[0].write("skills/big/data", noise.String()[1:])
	done := make(chan error)
	go func() { _, err := all[0].Sync(t.Context()); done <- err }()
	for i := range 10 {
		all[1].write("memory/user/note", fmt.Sprint(i))
		all[1].sync()
	}
	must(t, <-done)
	if got := converge(t, all, noise.String(), "after"); len(got) != 3 {
		t.Errorf("there are %d things, want 3", len(got))
	}
}

func TestOnlyWhatChangedIsLookedAt(t *testing.T) {
	t.Parallel()
	all, id := group(t, startHub(t), "a", "b"), events.NewID()
	for range 20 {
		all[0].say(events.NewID(), text("old"))
	}
	converge(t, all)
	all[0].say(id, text("new"))
	for i, d := range all {
		if touched, _ := d.Journal.NoteNames(journal.Touched); len(touched) != 1-i {
			t.Errorf("device %d would look at %d conversations", i, len(touched))
		}
	}
	if sent, received := all[0].sync().Sent.Events, all[1].sync().Received.Events; sent != 2 || received != 2 {
		t.Errorf("%d events were sent and %d received, want 2", sent, received)
	}
}

func TestFiles(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	a, b, outside := all[0], all[1], t.TempDir()
	agent := func(name, prompt string) string { return "---\nname: " + name + "\ndescription: d\n---\n" + prompt }
	a.write("agents/poet.md", agent("poet", "Rhyme."))
	a.write("skills/tidy/run.sh", "echo tidy")
	must(t, os.Chmod(a.path("skills/tidy/run.sh"), 0o755))
	a.write("skills/linked/SKILL.md", "into a link")
	for _, name := range []string{"skills/tidy/.env", "skills/tidy/node_modules/x", "packages/p/file", "grants.json"} {
		a.write(name, "stays")
	}
	must(t, os.WriteFile(filepath.Join(outside, "secret"), []byte("stays"), 0o600))
	must(t, os.Symlink(filepath.Join(outside, "secret"), a.path("skills/tidy/link")))
	must(t, os.MkdirAll(b.path("skills"), 0o700))
	must(t, os.Symlink(outside, b.path("skills/linked")))
	syncAll(a, b, a)
	if info, err := os.Stat(b.path("skills/tidy/run.sh")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the script is %v, %v", info, err)
	} else if b.has("stays") || exists(b.path("packages")) || exists(filepath.Join(outside, "SKILL.md")) || !a.has("into a link") {
		t.Errorf("b has %q", b.contents())
	}
	must(t, os.Remove(b.path("skills/linked")))
	must(t, os.RemoveAll(a.path("skills/tidy")))
	a.write("agents/poet.md", agent("poet", "Rhyme twice."))
	b.write("agents/poet.md", agent("poet", "Never rhyme."))
	a.write("agents/critic.md", agent("critic", "Be kind."))
	b.write("agents/harsh.md", agent("Critic", "Be harsh."))
	for _, d := range []*device{a, b, a, b} {
		d.sync()
		_, err := config.LoadTeam(string(d.Home))
		must(t, err)
	}
	if converge(t, all, "Rhyme twice.", "Never rhyme.", "Be kind.", "Be harsh.", "into a link"); exists(b.path("skills/tidy")) {
		t.Error("a deleted skill's folder is left")
	}
}

func TestAWriteThatACrashCutShortLeavesNothing(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	all[0].write("skills/s/file", "whole")
	all[1].write("skills/s/"+incoming, "who")
	syncAll(all...)
	if left, err := os.ReadDir(all[1].path("skills/s")); len(left) != 1 || left[0].Name() != "file" {
		t.Errorf("the folder has %v: %v", left, err)
	}
}

func TestARunOfEditsLeavesOneCopy(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	for i := range 4 {
		all[0].write("skills/s/file", fmt.Sprint("draft ", i))
		all[0].sync()
	}
	all[1].write("skills/s/file", "apart")
	if notices := all[1].sync().Notices; len(notices) != 1 {
		t.Errorf("it said %q", notices)
	}
	if got := converge(t, all, "draft 3", "apart"); len(got) != 2 {
		t.Errorf("the devices have %q", got)
	}
}

func TestADeletedCopyOfAConflictStaysDeleted(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	copied, _ := beside("skills/s/file", digest([]byte("lost")))
	all[0].write(copied, "lost")
	all[0].sync()
	must(t, os.Remove(all[0].path(copied)))
	all[0].sync()
	all[1].write(copied, "lost") // as it would on reading of the conflict
	if got := converge(t, all); len(got) != 0 {
		t.Errorf("the devices have %q", got)
	}
}

func TestAnAgentThatTwoDevicesSetAsideIsKept(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b", "c")
	a, b, c := all[0], all[1], all[2]
	c.write("agents/critic.md", "---\nname: critic\ndescription: d\n---\nBe kind.")
	c.write("agents/harsh.md", "---\nname: critic\ndescription: d\n---\nBe harsh.")
	c.sync()
	// b gets as far as sending, and a is quicker.
	_, err := b.do(func() error { return errors.Join(b.connect(), b.pull(t.Context()), b.offerFiles(&outbox{}), b.save()) })
	must(t, err)
	a.sync()
	converge(t, all, "Be kind.", "Be harsh.")
}

func TestADeviceThatJoinsAgainBringsNoOldTextBack(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	a, b := all[0], all[1]
	for i := range 3 {
		a.write("memory/user/entry", fmt.Sprint("text ", i))
		syncAll(all...)
	}
	_, err := b.Leave(t.Context())
	must(t, err)
	a.write("memory/user/entry", "latest")
	_, err = b.Join(t.Context(), control.Pairing{Way: a.invite()})
	must(t, err)
	if got := converge(t, all, "latest"); len(got) != 1 {
		t.Errorf("the devices have %q", got)
	}
}

func TestWhatArrivesIsChecked(t *testing.T) {
	t.Parallel()
	all, id := group(t, startHub(t), "a", "b"), events.NewID()
	a, b, body := all[0], all[1], []byte("misplaced")
	_, err := a.do(func() error {
		out := &outbox{send: func(batch []byte) error { return a.send(t.Context(), batch) }}
		for _, path := range []string{"grants.json", "agents/../config.toml", "/agents/x.md", `agents/..\x`, "keys/x", "skills/s/.git/config", "agents"} {
			out.add(item{Path: path, Version: version{Edits: map[string]int{"x": 1}, Hash: digest(body)}, body: body})
		}
		out.add(item{Conversation: id, Dropped: "../../config.toml", body: body})
		out.add(item{Conversation: id, Count: 1, body: appendFrame(appendFrame(nil, []byte(`{"conversation":"other","seq":1,"kind":"message"}`)), nil)})
		must(t, a.round(t.Context()))
		return out.flush()
	})
	must(t, err)
	if synced := b.sync(); len(synced.Notices) != 8 || len(b.contents()) > 0 || exists(b.path("config.toml")) || exists(b.path("grants.json")) {
		t.Errorf("b has %q, and said %q", b.contents(), synced.Notices)
	}
}
