//go:build linux

package replica

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/home"
)

// restored is a backup of the device, with the same keys and the same name in its events.
func (d *device) restored() *device {
	dir := filepath.Join(d.t.TempDir(), "copy")
	must(d.t, d.Home.Backup(dir, d.Journal.CopyTo))
	return deviceAt(d.t, home.Home(dir))
}

func TestACopyOfAHomeLosesNoEdit(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	a, b := all[0], all[1]
	a.write("skills/s/file", "first")
	a.sync()
	twin := a.restored()
	// The twin counts its edit in a sync that is cut off, before it could know of the original's.
	twin.write("skills/s/file", "on the twin")
	_, err := twin.do(func() error {
		_, _, err := twin.refresh("skills/s/file")
		must(t, twin.save())
		return err
	})
	must(t, err)
	for _, content := range []string{"second", "third"} {
		a.write("skills/s/file", content)
		a.sync()
	}
	a.wipeHub()
	a.sync()
	converge(t, []*device{twin, a, b}, "on the twin", "third")
}

func TestAHomeThatIsRolledBackLosesNoEdit(t *testing.T) {
	t.Parallel()
	all := group(t, startHub(t), "a", "b")
	a, b := all[0], all[1]
	a.write("skills/s/file", "first")
	a.sync()
	names, err := a.Journal.NoteNames("")
	must(t, err)
	snapshot := map[string][]byte{}
	for _, name := range names {
		snapshot[name], err = a.Journal.Note(name)
		must(t, err)
	}
	for _, content := range []string{"second", "third"} {
		a.write("skills/s/file", content)
		syncAll(a, b)
	}
	must(t, a.Journal.SetNotes(snapshot, ""))
	a.write("skills/s/file", "after the rollback")
	converge(t, all, "after the rollback", "third")
}

func TestADeletionSparesWhatACopyOfTheHomeAdded(t *testing.T) {
	t.Parallel()
	a, id := group(t, startHub(t), "a")[0], events.NewID()
	a.say(id, text("common"))
	a.sync()
	twin := a.restored()
	twin.say(id, text("on the twin"))
	a.say(id, text("later"), text("and longer"))
	a.delete(id)
	converge(t, []*device{a, twin}, "on the twin")
}

func TestABackupSyncsOnlyOnceItIsAsked(t *testing.T) {
	t.Parallel()
	a, id := group(t, startHub(t), "a")[0], events.NewID()
	a.say(id, text("deleted by mistake"))
	must(t, config.SetLiveSync(a.Home, true))
	backup := a.restored()
	a.delete(id)
	a.sync()
	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watching.Go(func() { backup.Watch(ctx) })
	for range 3 { // the third is taken once the first has been dealt with
		backup.bell <- struct{}{}
	}
	if status, err := backup.Status(); err != nil || !strings.Contains(status.Problem, "backup") || !backup.has("deleted by mistake") {
		t.Fatalf("the backup has %q, and says %q, %v", backup.contents(), status.Problem, err)
	}
	backup.sync()
	for range 3 {
		backup.bell <- struct{}{}
	}
	if !backup.Live() || backup.has("deleted by mistake") {
		t.Errorf("after a sync it has %q, and live is %t", backup.contents(), backup.Live())
	}
}

func TestCopiesWithTwoNamesComeToRest(t *testing.T) {
	t.Parallel()
	url := startHub(t)
	a := group(t, url, "a")[0]
	twin := a.restored()
	_, err := twin.Init(t.Context(), control.Pairing{Way: url, Name: "twin"})
	must(t, err)
	syncAll(a, twin)
	before := twin.tail
	if syncAll(a, twin); twin.tail != before {
		t.Errorf("%d more records were written", twin.tail-before)
	}
}
