package undo

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"
)

// BenchmarkTurn works on 20,000 files of 4 KB in 1,000 folders.
func BenchmarkTurn(b *testing.B) {
	w := newWorld(b, "mkdir -p d{0..49}/e{0..19}")
	write := func(i, version int) {
		content := bytes.Repeat(fmt.Appendf(nil, "%7d %7d\n", i, version), 256)
		w.must(os.WriteFile(w.path(fmt.Sprintf("d%d/e%d/f%d", i%50, i/50%20, i)), content, 0o644))
	}
	for i := range 20_000 {
		write(i, 0)
	}
	time.Sleep(50 * time.Millisecond)
	turns := func(name string, prepare, measure func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				w.seal()
				w.key.Turn++
				prepare()
				b.StartTimer()
				measure()
			}
		})
	}
	edit := func() {
		for i := range 10 {
			write(i, w.key.Turn)
		}
	}
	snapshot := func() { w.start(true)() }
	turns("first snapshot", func() { w.must(w.store.Forget("one")) }, snapshot)
	turns("later snapshot", edit, snapshot)
	turns("seal", func() { done := w.start(true); edit(); done() }, func() { w.seal() })
	for _, names := range [][]string{nil, {"d7/e7/f357"}} {
		b.Run(fmt.Sprintf("call naming %d", len(names)), func(b *testing.B) {
			snapshot()
			for b.Loop() {
				w.start(true, names...)()
			}
		})
	}
}

// BenchmarkUndo puts back 2,000 deleted files.
func BenchmarkUndo(b *testing.B) {
	w := newWorld(b, "mkdir -p p/{1..40}; for f in p/{1..40}/{1..50}; do echo $f >$f; done")
	w.shell("rm -r p")
	for b.Loop() {
		w.equal("left", w.undo(false), "")
		b.StopTimer()
		w.redo()
		b.StartTimer()
	}
}
