package launcher

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// self works even after the binary has been replaced.
func self() (string, error) { return "/proc/self/exe", nil }

// killMarked kills the processes with an entry in their environment that begins with mark, and their
// descendants. It looks again until it finds no new one, since they may have forked meanwhile.
func killMarked(mark string) {
	for killed := map[int]bool{}; ; {
		doomed, children := survey(mark)
		known := len(killed)
		for i := 0; i < len(doomed); i++ {
			pid := doomed[i]
			doomed, killed[pid] = append(doomed, children[pid]...), true
			delete(children, pid)
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have exited already
		}
		if len(killed) == known {
			return
		}
	}
}

func survey(mark string) (marked []int, children map[int][]int) {
	children = map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if bytes.HasPrefix(environ, []byte(mark)) || bytes.Contains(environ, []byte("\x00"+mark)) {
			marked = append(marked, pid)
			continue
		}
		// The state and the parent follow the program's name, which may hold any character.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	return marked, children
}
