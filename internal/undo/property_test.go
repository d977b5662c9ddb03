package undo

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var seed = flag.Uint64("seed", 1, "seed of the property tests")

func randomName(random *rand.Rand) string {
	parts := make([]string, 1+random.IntN(3))
	for i := range parts {
		parts[i] = string(rune('a' + random.IntN(3)))
	}
	return filepath.Join(parts...)
}

// randomEdit makes a call that does something at random, or fails to, as real ones do.
func (w *world) randomEdit(random *rand.Rand, alwaysNamed bool) {
	one, two := randomName(random), randomName(random)
	path, content := w.path(one), fmt.Appendln(nil, random.IntN(20))
	kind := random.IntN(10)
	if alwaysNamed {
		defer w.start(random.IntN(2) == 0, one)()
		kind %= 4
	} else if kind < 3 && random.IntN(2) == 0 {
		defer w.start(false, one)()
	} else {
		defer w.start(true, []string{one, two}[:random.IntN(3)]...)()
	}
	switch kind {
	case 0, 1:
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, content, 0o644)
	case 2:
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, _ = file.Write(content)
			_ = file.Close()
		}
	case 3:
		_ = os.Chmod(path, 0o700|os.FileMode(random.IntN(64)))
	case 4:
		_ = os.RemoveAll(path)
	case 5, 6:
		_ = os.Rename(path, w.path(two))
	case 7:
		_ = os.Symlink(two, path)
	case 8:
		_ = os.MkdirAll(path, 0o755)
	case 9:
		_ = os.Link(path, w.path(two))
	}
}

func TestRandomTurnsAreUndoneExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 1))
	w := newWorld(t, "")
	trees := map[int][2]string{}
	var turns []int
	for ; w.key.Turn <= 40; w.key.Turn++ {
		before := w.tree()
		for range 1 + random.IntN(10) {
			if w.randomEdit(random, false); random.IntN(10) == 0 {
				w.restart()
			}
		}
		changes, after := w.seal(), w.tree()
		if (changes == "") != (before == after) {
			t.Fatalf("%q for\n%s\nand\n%s", changes, before, after)
		} else if changes != "" {
			turns, trees[w.key.Turn] = append(turns, w.key.Turn), [2]string{before, after}
		}
	}
	for _, w.key.Turn = range slices.Backward(turns) {
		w.equal(fmt.Sprint("left by undo ", w.key.Turn), w.undo(true), "")
		w.equal(fmt.Sprint("undone ", w.key.Turn), w.tree(), trees[w.key.Turn][0])
	}
	for _, w.key.Turn = range turns {
		w.equal(fmt.Sprint("left by redo ", w.key.Turn), w.redo(), "")
		w.equal(fmt.Sprint("redone ", w.key.Turn), w.tree(), trees[w.key.Turn][1])
	}
}

func TestRandomUserEditsAreNeverLost(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 2))
	w := newWorld(t, "")
	for ; w.key.Turn <= 15; w.key.Turn++ {
		// saves maps the text of each save to its file, for as long as the turn leaves it there.
		saves := map[string]string{}
		save := func() {
			name, text := randomName(random), fmt.Sprint("mine", random.Uint64())
			tick()
			if os.WriteFile(w.path(name), []byte(text), 0o644) == nil {
				saves[text] = name
			}
			tick()
		}
		for range 8 {
			if w.randomEdit(random, true); random.IntN(3) == 0 {
				save()
			}
		}
		changes := w.seal()
		save()
		after := w.files()
		if changes != "" {
			w.undo(false)
		}
		undone := w.files()
		for text, name := range saves {
			if strings.Contains(after[name], text) && !strings.Contains(undone[name], text) {
				t.Fatalf("turn %d lost the save of %s: %s", w.key.Turn, name, changes)
			}
		}
	}
}
