package undo

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// world is a workspace, a store and the turn under way.
type world struct {
	testing.TB
	dir     string
	store   *Store
	key     Key
	options Options
}

func newWorld(t testing.TB, setup string) *world {
	top, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{TB: t, dir: filepath.Join(top, "work"), store: Open(filepath.Join(top, "undo")), key: Key{"one", 1}}
	w.must(err)
	w.must(os.Mkdir(w.dir, 0o755))
	w.user(setup)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what, got, want string) {
	w.Helper()
	if got != want {
		w.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) recorder() *Recorder { return w.store.Turn(w.key, w.dir, w.options) }

// other is a second conversation, in a folder of this workspace.
func (w *world) other(folder string) *world {
	return &world{TB: w.TB, dir: w.path(folder), store: w.store, key: Key{"two", 1}}
}

func (w *world) restart() { w.store = Open(w.store.dir) }

func (w *world) bash(script string) string {
	w.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// tick waits until file times can tell what follows from what went before.
func tick() {
	for now := time.Now().UnixNano(); fileClock() <= now; {
		time.Sleep(500 * time.Microsecond)
	}
}

func (w *world) user(script string) {
	w.Helper()
	tick()
	w.bash(script)
	tick()
}

func (w *world) start(opaque bool, names ...string) (done func()) {
	w.Helper()
	scope := Scope{Opaque: opaque}
	for _, name := range names {
		scope.Paths = append(scope.Paths, w.path(name))
	}
	done, err := w.recorder().Writing(w.Context(), scope)
	w.must(err)
	return done
}

// shell runs a command that may write anywhere.
func (w *world) shell(script string, names ...string) {
	w.Helper()
	defer w.start(true, names...)()
	w.bash(script)
}

// tool runs a command that writes only what it names.
func (w *world) tool(script string, names ...string) {
	w.Helper()
	defer w.start(false, names...)()
	w.bash(script)
}

// seal lists the changes as "M path", with "?" after a doubtful one and "!" for a gap.
func (w *world) seal() string {
	w.Helper()
	changes, err := w.recorder().Seal(w.Context())
	w.must(err)
	return list(changes)
}

func list(changes Changes) string {
	var items []string
	for _, c := range changes.Files {
		items = append(items, strings.ToUpper(string(c.Kind[:1]))+" "+c.Path+map[bool]string{true: "?"}[c.Doubtful])
	}
	for _, gap := range changes.Uncovered {
		items = append(items, "! "+gap.Path)
	}
	return strings.Join(items, ", ")
}

// undo lists what was not restored.
func (w *world) undo(confirmed bool) string {
	w.Helper()
	return w.left(w.store.Undo(w.Context(), w.key, confirmed))
}

func (w *world) redo() string {
	w.Helper()
	return w.left(w.store.Redo(w.Context(), w.key))
}

func (w *world) left(outcomes []Outcome, err error) string {
	w.Helper()
	w.must(err)
	var items []string
	for _, o := range outcomes {
		if o.Status != Restored {
			items = append(items, string(o.Status)+" "+o.Path)
		}
	}
	return strings.Join(items, ", ")
}

// files maps each path in the workspace to its mode and content.
func (w *world) files() map[string]string {
	files := map[string]string{}
	w.must(filepath.WalkDir(w.dir, func(path string, d fs.DirEntry, err error) error {
		w.must(err)
		info, err := d.Info()
		w.must(err)
		content, _ := os.Readlink(path)
		if info.Size() > maxFileBytes {
			content = fmt.Sprint(info.Size())
		} else if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			w.must(err)
			content = string(data)
		}
		files[name(w.dir, path)] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return files
}

func (w *world) tree() string {
	var text strings.Builder
	files := w.files()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&text, "%q %s\n", path, files[path])
	}
	return text.String()
}
