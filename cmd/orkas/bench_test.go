//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkParallelWorkers times a whole run in which each worker reads a file, with a model that takes 200 ms a call.
func BenchmarkParallelWorkers(b *testing.B) {
	for _, workers := range []int{1, 64} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			tm := newTerminal(b, "when go\nwait 200ms\n"+strings.Repeat(`call dispatch_to {"to":"coder","message":"work"}`+"\n", workers)+
				"then\nwait 200ms\nsay Done.\nwhen work\nwait 200ms\n"+`call read_file {"path":"file"}`+"\nthen\nwait 200ms\nsay Read.")
			tm.run("list")
			for path, content := range map[string]string{filepath.Join(tm.dir, "file"): "text", filepath.Join(tm.home, "config.toml"): "team.max_parallel = 64"} {
				if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				tm.run("run", "go")
			}
		})
	}
}
