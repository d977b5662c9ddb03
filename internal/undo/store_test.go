package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func (w *world) latest() string {
	key, err := w.store.Latest(w.Context(), w.key.Conversation)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(key.Turn)
}

func (w *world) listed() string {
	w.Helper()
	changes, err := w.store.Diff(w.Context(), w.key, io.Discard)
	w.must(err)
	return list(changes)
}

func TestATurnThatOnlyReadsStoresNothing(t *testing.T) {
	w := newWorld(t, project)
	w.equal("changes", w.seal(), "")
	w.equal("latest", w.latest(), ErrNothing.Error())
	w.must(w.store.Forget("one"))
	w.equal("folders", w.bash("ls .."), "work\n")
}

func TestARestartKeepsTheSnapshot(t *testing.T) {
	w := newWorld(t, project+"; echo .env >.gitignore; echo key >.env")
	before := w.tree()
	w.tool("echo z >a; echo z >.env", "a", ".env")
	w.start(true)
	w.user("echo z >b; printf '\\77torn' >>../undo/turns/one.1/log")
	w.restart()
	w.shell("echo more >>a; echo more >>.env; echo z >c")
	w.restart()
	w.equal("changes", w.seal(), "M .env, M a, M b?, A c")
	w.equal("left", w.undo(true), "")
	w.equal("undone", w.tree(), before)
}

func TestAnAbandonedTurn(t *testing.T) {
	w := newWorld(t, project)
	before := w.tree()
	w.shell("echo z >a")
	w.restart()
	w.user("echo mine >b")
	w.equal("latest", w.latest(), "1")
	w.equal("changes", w.listed(), "M a, M b?")
	w.shell("echo more >>a; echo z >c")
	w.restart()
	tick()
	w.key.Turn++
	w.shell("echo z >d")
	w.equal("the next turn", w.seal()+w.undo(false), "A d")
	w.key.Turn--
	w.equal("after resuming", w.listed(), "M a, M b?, A c")
	w.equal("left", w.undo(true), "")
	w.equal("undone", w.tree(), before)
}

func TestAWritingTurnIsNotUndone(t *testing.T) {
	w := newWorld(t, project)
	defer w.start(true)()
	w.equal("latest", w.latest(), ErrRunning.Error())
}

func TestLatestPassesOverTurnsWithNothingToUndo(t *testing.T) {
	w := newWorld(t, "echo log >.gitignore")
	for i, step := range [][2]string{{"echo z >log", "1"}, {"echo z >a", "2"}, {"true", "2"}, {"echo z >>log", "2"}} {
		w.key.Turn = i + 1
		w.shell(step[0])
		w.seal()
		w.equal(step[0], w.latest(), step[1])
	}
}

// cut is a context that ends after it has been asked a number of times.
type cut struct {
	context.Context
	asked atomic.Int64
	times int64
}

func (c *cut) Err() error {
	if c.asked.Add(1) > c.times {
		return context.Canceled
	}
	return nil
}

func TestAnUndoThatIsCutShort(t *testing.T) {
	w := newWorld(t, project)
	before := w.tree()
	w.shell("rm a; mkdir a; echo z >a/z; chmod 500 a; rm -r src/deep; echo z >src/deep; echo z >b")
	after := w.tree()
	w.seal()
	for steps, err := int64(0), context.Canceled; err != nil; steps++ {
		for _, finish := range []bool{true, false} {
			if _, err = w.store.Undo(&cut{Context: t.Context(), times: steps}, w.key, false); !errors.Is(err, context.Canceled) {
				w.must(err)
			}
			if w.restart(); finish {
				w.equal("left by undo", w.undo(false), "")
				w.equal("undone", w.tree(), before)
			}
			w.equal("left by redo", w.redo(), "")
			w.equal("redone", w.tree(), after)
		}
	}
	w.bash("chmod -R u+w .")
}

func TestAWriteThatIsCutShort(t *testing.T) {
	w := newWorld(t, "echo 11111111 >a; ln a ../twin; echo b >b")
	before := w.tree()
	w.shell("echo 2222 >a; echo z >b")
	w.seal()
	if _, err := w.store.Undo(&cut{Context: t.Context()}, w.key, false); err == nil {
		t.Fatal("the undo was not cut")
	}
	w.user("printf 11 1<>a; echo half >" + tempName("b"))
	w.equal("left", w.undo(false), "")
	w.equal("undone", w.tree(), before)
}

func TestADamagedCopyIsNeverWritten(t *testing.T) {
	w := newWorld(t, project)
	w.shell("echo z >a; echo new >c")
	w.seal()
	w.user("echo rubbish, all of it >../undo/turns/one.1/pack")
	w.equal("left", w.undo(true), "kept a, kept c")
}

func TestPastTheLimitsOnlyNamedPathsAreCovered(t *testing.T) {
	for name, lower := range map[string]func(*limits){"files": func(l *limits) { l.entries = 3 }, "bytes": func(l *limits) { l.bytes = 7 }} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, project)
			lower(&w.store.limits)
			w.shell("echo z >a; echo z >b; mkdir d; echo z >d/n", "a", "d/n")
			w.equal("changes", w.seal(), "M a, A d/, A d/n, ! ./")
			w.equal("left", w.undo(false), "")
			w.equal("files", w.bash("cat a b; test ! -e d"), "a\nz\n")
		})
	}
	w := newWorld(t, project)
	w.store.limits.entries = 10
	w.shell("touch n{1..9}; echo z >a; rm b", "n1")
	w.equal("changes when it grows", w.seal(), "M a, D b, A n1, ! ./")
}

func TestContentIsStoredOnce(t *testing.T) {
	w := newWorld(t, "head -c 100000 /dev/urandom >a; cp a b")
	for _, w.key = range []Key{{"one", 1}, {"one", 2}, {"two", 1}} {
		w.shell("touch a")
		w.equal("changes", w.seal(), "")
	}
	w.equal("stored", w.bash("cat ../undo/caches/*/base ../undo/turns/*/pack | wc -c"), "100000\n")
}

func TestDiskUseIsBounded(t *testing.T) {
	w := newWorld(t, "")
	turn := func() string {
		w.shell("head -c 600000 /dev/urandom >a")
		w.seal()
		w.key.Turn++
		return w.bash("cd ../undo/turns; echo *")
	}
	w.store.limits.turns = 2
	for range 7 {
		turn()
		w.equal("large caches", w.bash("find ../undo/caches -size +3000k"), "")
	}
	w.equal("by count", turn(), "one.7 one.8\n")
	w.store.limits = defaultLimits()
	old := time.Now().Add(-w.store.limits.age - time.Hour)
	w.must(os.Chtimes(filepath.Join(w.store.turnDir(Key{"one", 7}), logFile), old, old))
	w.equal("by age", turn(), "one.8 one.9\n")
	w.store.limits.storeBytes = 100
	w.equal("by size", turn(), "*\n")
}

func TestForget(t *testing.T) {
	w := newWorld(t, "echo secret >a; echo b >b")
	w.shell("rm a")
	w.seal()
	other := w.other(".")
	other.shell("echo z >b")
	other.seal()
	w.key.Turn++
	w.tool("echo secret >c", "c")
	w.must(w.store.Forget("one"))
	w.equal("traces", w.bash("grep -rl secret ../undo || find ../undo/ -mindepth 1 -name '*one*'"), "")
	w.equal("left of the other conversation", other.undo(true), "")
}

func TestOtherFormatsAreRefused(t *testing.T) {
	w := newWorld(t, "mkdir ../undo; echo 2 >../undo/FORMAT")
	if _, err := w.recorder().Writing(t.Context(), Scope{}); err == nil || !strings.Contains(err.Error(), "upgrade Orkas") {
		t.Fatal(err)
	}
	w.equal("the store", w.bash("ls ../undo"), "FORMAT\n")
}

func TestWorkersOfManyConversations(t *testing.T) {
	w := newWorld(t, "")
	var workers sync.WaitGroup
	for i := range 16 {
		workers.Go(func() {
			path := w.path(fmt.Sprint(i))
			done, err := w.store.Turn(Key{fmt.Sprint("c", i%4), 1}, w.dir, Options{}).Writing(t.Context(), Scope{Paths: []string{path}})
			if err == nil {
				err = os.WriteFile(path, []byte(path), 0o644)
				done()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	for i := range 4 {
		w.key = Key{fmt.Sprint("c", i), 1}
		w.undo(false)
		w.equal("files left", fmt.Sprint(len(w.files())-1), fmt.Sprint(12-4*i))
	}
}

func TestIdleConversationsAreNotKeptInMemory(t *testing.T) {
	w := newWorld(t, "echo old > a; echo old > b")
	before := w.tree()
	kept := func(when, want string) {
		w.Helper()
		w.equal("kept "+when, fmt.Sprint(len(w.store.conversations)), want)
	}
	done := w.start(false, "a")
	w.store.Rest(w.key.Conversation)
	kept("during a call", "1")
	w.bash("echo new > a")
	done()
	w.store.Rest(w.key.Conversation)
	kept("while the turn waits", "0")

	w.shell("echo new > b")
	w.equal("changes", w.seal(), "M a, M b")
	w.equal("left", w.undo(false), "")
	w.equal("files", w.tree(), before)
	kept("after the turn", "0")
}
