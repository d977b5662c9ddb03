//go:build unix

package grep

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"orkas/internal/tree"
)

func BenchmarkGoSource(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	for _, pattern := range []string{
		`ErrUnexpectedEOF`, `interest`, `return nil`, `err`, `(?i)deadline exceeded`, `(?i)session`, `(?i)mask`,
		`TODO|FIXME|XXX`, `(?i)alloc|reset|listen|close`, `Reader|Writer|Closer|Seeker|Scanner|Buffer|Context`,
		`\w+Timeout\(`, `func \(\w+ \*\w+\) Close`, `^import`, `^\s*//go:\w+`, `\{\}$`, `[ \t]+$`, `\bint\b`, `if .* != nil`,
		`世界`, `(?i)ПРИВЕТ`, `\p{Greek}+`, `[^\x00-\x7f]`,
		`[A-Z]{3}\d{4}`, `\b\w{25,}\b`, `\d+\.\d+\.\d+\.\d+`, `^.{200,}$`, `[a-z]+_[a-z]+\(`, `[A-Z].{20}\d{5}`,
		`test|rest`, `(?i)the|and|not`, `https?://\S+`, `[0-9a-f]{40}`, `e`,
	} {
		b.Run(pattern, func(b *testing.B) { race(b, filepath.Join(strings.TrimSpace(string(goroot)), "src"), pattern) })
	}
}

func BenchmarkSmallFiles(b *testing.B) {
	dir := b.TempDir()
	for i := range 20_000 {
		text := strings.Repeat(fmt.Sprintf("file %d: the quick brown fox jumps over the lazy dog again\n", i), 32)
		if i%7000 == 0 {
			text += "zebracorn\n"
		}
		write(b, dir, map[string]string{fmt.Sprintf("%02d/%02d/%05d.txt", i/1000, i/50%20, i): text})
	}
	race(b, dir, "zebracorn")
}

// race takes turns with ripgrep, if it is installed. Both produce every matching line with its number.
func race(b *testing.B, dir, pattern string) {
	root := open(b, dir)
	rg, _ := exec.LookPath("rg")
	var ours, theirs spent
	for b.Loop() {
		ours.add(b, syscall.RUSAGE_SELF, func() {
			_, err := Search(b.Context(), root, tree.Options{}, Query{Pattern: pattern, Limit: math.MaxInt})
			must(b, err)
		})
		if rg != "" {
			theirs.add(b, syscall.RUSAGE_CHILDREN, func() {
				cmd := exec.Command(rg, "--no-config", "--hidden", "--line-number", "-e", pattern, ".")
				cmd.Dir, cmd.Stderr = dir, os.Stderr
				if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 { // which means no match
					must(b, err)
				}
			})
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.wall.Seconds()*1000/float64(b.N), "ms")
	if rg != "" {
		b.ReportMetric(theirs.wall.Seconds()*1000/float64(b.N), "rg-ms")
		b.ReportMetric(ours.wall.Seconds()/theirs.wall.Seconds(), "wall/rg")
		b.ReportMetric(ours.cpu.Seconds()/theirs.cpu.Seconds(), "cpu/rg")
	}
}

type spent struct{ wall, cpu time.Duration }

func (s *spent) add(b *testing.B, who int, work func()) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(who, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	began, used := time.Now(), cpu()
	work()
	s.wall += time.Since(began)
	s.cpu += cpu() - used
}
