package journal

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/rs/zerolog"

	"orkas/events"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, fs vfs.FS, dir string) *Journal {
	j, err := Open(fs, dir, zerolog.Nop())
	must(t, err)
	t.Cleanup(func() { must(t, j.Close()) })
	return j
}

func message(conversation string, seq uint64, text string) []events.Sealed {
	sealed, _ := events.Seal(events.Event{Conversation: conversation, Seq: seq, Kind: events.Message, Data: events.Data{Text: text}})
	return []events.Sealed{sealed}
}

func TestNumbersAreGaplessAndNeverReused(t *testing.T) {
	j := open(t, vfs.NewMem(), "j")
	must(t, j.Append(message("a", 1, "first"), nil))
	must(t, j.Append(message("ab", 1, "other"), nil))
	delta, _ := events.Seal(events.Event{Conversation: "a", Seq: 2, Kind: events.Delta})
	for name, batch := range map[string][]events.Sealed{
		"a repeat":            message("a", 1, "again"),
		"a gap":               message("a", 3, "late"),
		"a gap in the batch":  append(message("a", 2, ""), message("a", 4, "")...),
		"two conversations":   append(message("a", 2, ""), message("ab", 3, "")...),
		"a kind that is live": {delta},
	} {
		if j.Append(batch, nil) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	var texts []string
	must(t, j.Replay("a", func(e *events.Event) { texts = append(texts, e.Data.Text) }))
	if fmt.Sprint(texts) != "[first]" {
		t.Errorf("the conversation holds %q", texts)
	}
}

func TestEventsBlobsAndTheDeviceSurviveAPowerCut(t *testing.T) {
	disk, large := vfs.NewCrashableMem(), strings.Repeat("x", 100_000)
	before := open(t, disk, "j")
	must(t, before.Append(message("a", 1, large), nil))

	after := open(t, disk.CrashClone(vfs.CrashCloneCfg{}), "j")
	var e *events.Event
	must(t, after.Replay("a", func(stored *events.Event) { e = stored }))
	preview := len(e.Data.Text)
	must(t, e.Unseal(after.Blob))
	if preview >= len(large) || e.Data.Text != large || after.Device() != before.Device() || after.Device() == "" {
		t.Errorf("a preview of %d bytes, a text of %d, device %q then %q", preview, len(e.Data.Text), before.Device(), after.Device())
	}
	if _, err := after.Blob("b", e.Blob); !errors.Is(err, ErrNotFound) {
		t.Errorf("another conversation's blob: %v", err)
	}
}

// slowDisk counts syncs of the log, and holds them while it is locked.
type slowDisk struct {
	sync.Mutex
	syncs atomic.Int64
}

func (d *slowDisk) fs() vfs.FS {
	return errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") {
			d.syncs.Add(1)
			d.Lock()
			defer d.Unlock()
		}
		return nil
	}))
}

func TestAppendsShareSyncsAndAreHiddenUntilSynced(t *testing.T) {
	const writers = 20
	var disk slowDisk
	j := open(t, disk.fs(), "j")
	before := disk.syncs.Load()
	disk.Lock()
	var appends sync.WaitGroup
	for i := range writers {
		id := fmt.Sprint(i)
		appends.Go(func() { must(t, j.Append(message(id, 1, "text"), nil)) })
		for _, err := j.get(eventKey(id, 1)); err != nil; _, err = j.get(eventKey(id, 1)) {
			time.Sleep(time.Millisecond)
		}
		head, err := j.Head(id)
		if err = errors.Join(err, j.Scan(id, 0, func([]byte) error { return errors.New("shown") })); head != 0 || err != nil {
			t.Errorf("before its sync, the head is %d and a scan says %v", head, err)
		}
	}
	disk.Unlock()
	appends.Wait()
	if head, _ := j.Head("0"); head != 1 || disk.syncs.Load()-before > 2 {
		t.Errorf("the head is %d after %d syncs", head, disk.syncs.Load()-before)
	}
}

func TestCardsAreListedOnceNewestFirst(t *testing.T) {
	j := open(t, vfs.NewMem(), "j")
	for i, card := range []Card{{ID: "aa", Workspace: "/x"}, {ID: "ab", Workspace: "/x"}, {ID: "c", Workspace: "/x/y"}, {ID: "aa", Workspace: "/x/y"}} {
		head, _ := j.Head(card.ID)
		card.Updated = time.Unix(int64(i), 0)
		must(t, j.Append(message(card.ID, head+1, ""), &card))
	}
	ids := func(cards []Card, err error) (ids string) {
		must(t, err)
		for _, card := range cards {
			ids += card.ID + " "
		}
		return ids
	}
	got := strings.Join([]string{ids(j.Recent("", 0)), ids(j.Recent("", 1)), ids(j.Recent("/x", 0)), ids(j.Recent("/x/y", 0)), ids(j.Matching("a", 0))}, "| ")
	if want := "aa c ab | aa | ab | aa c | ab aa "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// filesWith lists the journal's files that hold text.
func filesWith(t testing.TB, dir, text string) (names []string) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		if content, _ := os.ReadFile(filepath.Join(dir, entry.Name())); bytes.Contains(content, []byte(text)) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// fill gives each of some conversations a text that is too random to be compressed.
func fill(t testing.TB, j *Journal, conversations, size int) (texts []string) {
	random := rand.NewChaCha8([32]byte{})
	for i := range conversations {
		id, content := fmt.Sprint(i), make([]byte, size*3/4)
		_, _ = random.Read(content)
		texts = append(texts, base64.StdEncoding.EncodeToString(content))
		must(t, j.Append(message(id, 1, texts[i]), &Card{ID: id, Title: texts[i][:40]}))
	}
	return texts
}

func TestOneScrubErasesAllThatWasDeletedBeforeARestart(t *testing.T) {
	dir := t.TempDir()
	j, err := Open(vfs.Default, dir, zerolog.Nop())
	must(t, err)
	texts := fill(t, j, 60, 100_000)
	for i := 1; i < len(texts); i += 2 {
		must(t, j.Delete(fmt.Sprint(i)))
	}
	must(t, j.Close())

	j = open(t, vfs.Default, dir)
	must(t, j.Scrub())
	flushes := j.db.Metrics().Flush.Count
	must(t, j.Scrub())
	if flushes > 4 || j.db.Metrics().Flush.Count != flushes {
		t.Errorf("%d flushes for one scrub, and %d after another", flushes, j.db.Metrics().Flush.Count)
	}
	j.db.TestOnlyWaitForCleaning()
	for i, text := range texts {
		head, _ := j.Head(fmt.Sprint(i))
		if files, kept := filesWith(t, dir, text[10:30]), i%2 == 0; (len(files) > 0) != kept || (head > 0) != kept {
			t.Errorf("conversation %d has %d events, and its text is in %v", i, head, files)
		}
	}
}

func TestADeletionThatCannotBeWrittenFailsTheJournal(t *testing.T) {
	var broken atomic.Bool
	j, err := Open(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if broken.Load() && op.Kind == errorfs.OpFileSyncData {
			return errorfs.ErrInjected
		}
		return nil
	})), "j", zerolog.Nop())
	must(t, err)
	fill(t, j, 1, 100)
	broken.Store(true)
	if err := j.Delete("0"); err == nil || j.Failure() == nil || !j.cards.TryLock() {
		t.Errorf("the deletion says %v, and the journal %v", err, j.Failure())
	}
}

func TestACopyIsWholeThoughAScrubStartsMeanwhile(t *testing.T) {
	var j *Journal
	scrubbed := make(chan error, 1)
	startScrub := sync.OnceFunc(func() {
		go func() { scrubbed <- errors.Join(j.Delete("0"), j.Scrub()) }()
		select {
		case err := <-scrubbed:
			scrubbed <- err
		case <-time.After(300 * time.Millisecond): // it waits for the copy
		}
	})
	disk := vfs.NewMem()
	j = open(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpMkdirAll && op.Path == "copy" {
			startScrub()
		}
		return nil
	})), "j")
	fill(t, j, 2, 100)
	must(t, j.CopyTo("copy"))
	must(t, <-scrubbed)
	if head, err := open(t, disk, "copy").Head("1"); head != 1 {
		t.Errorf("the copy has %d events of a conversation that was kept: %v", head, err)
	}
}

func TestACopyHasNoBytesOfWhatWasDeletedBeforeIt(t *testing.T) {
	j, copied := open(t, vfs.Default, t.TempDir()), filepath.Join(t.TempDir(), "copy")
	texts := fill(t, j, 2, 1000)
	must(t, j.Delete("0"))
	must(t, j.CopyTo(copied))
	if deleted, kept := filesWith(t, copied, texts[0][10:30]), filesWith(t, copied, texts[1][10:30]); len(deleted) > 0 || len(kept) == 0 {
		t.Errorf("the deleted text is in %v, and the kept one in %v", deleted, kept)
	}
}

func BenchmarkAppend(b *testing.B) {
	j, text := open(b, vfs.Default, b.TempDir()), strings.Repeat("text ", 400)
	for seq := uint64(1); b.Loop(); seq++ {
		must(b, j.Append(message("a", seq, text), nil))
	}
}

func BenchmarkReplay(b *testing.B) {
	const count = 10_000
	j, text := open(b, vfs.Default, b.TempDir()), strings.Repeat("text ", 400)
	for seq := range uint64(count) {
		must(b, j.Append(message("a", seq+1, text), nil))
	}
	for b.Loop() {
		must(b, j.Replay("a", func(*events.Event) {}))
	}
	b.ReportMetric(float64(b.N*count)/b.Elapsed().Seconds(), "events/s")
}
