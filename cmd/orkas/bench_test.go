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

// BenchmarkColdStart times a run of one request that has to start its host: bare, and with 500 skills and 20 servers of 30 tools.
func BenchmarkColdStart(b *testing.B) {
	stub, _ := stubAndBrowser(b)
	for _, size := range []struct{ skills, servers int }{{0, 0}, {500, 20}} {
		b.Run(fmt.Sprint(size.skills, " skills ", size.servers, " servers"), func(b *testing.B) {
			tm := newTerminal(b, "when go\nsay Done.")
			for i := range size.skills {
				tm.write(filepath.Join(tm.home, "skills", fmt.Sprint("skill-", i), "SKILL.md"),
					"---\ndescription: "+strings.Repeat("a long description ", 15)+"\n---\n"+strings.Repeat("A line of the body.\n", 400))
			}
			for i := range size.servers {
				tm.run("mcp", "add", fmt.Sprint("server", i), "-e", "LOG="+b.TempDir()+"/log", "-e", fmt.Sprint("API_KEY=secret-value-", i), "--", stub, "stub", "30")
			}
			for b.Loop() {
				b.StopTimer()
				tm.run("host", "stop")
				b.StartTimer()
				tm.run("run", "go")
			}
		})
	}
}
