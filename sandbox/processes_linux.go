package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

type process struct{ pid, parent, session int }

// killTree kills the processes that match and all their descendants. It looks
// again until it finds no new one, since they may have forked meanwhile.
func killTree(match func(process) bool) {
	killed := map[int]bool{}
	for found := true; found; {
		found = false
		var doomed []int
		children := map[int][]int{}
		for _, p := range processes() {
			if match(p) {
				doomed = append(doomed, p.pid)
			} else {
				children[p.parent] = append(children[p.parent], p.pid)
			}
		}
		for i := 0; i < len(doomed); i++ {
			pid := doomed[i]
			doomed = append(doomed, children[pid]...)
			if !killed[pid] {
				killed[pid], found = true, true
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have exited already
			}
		}
	}
}

func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The fields follow the program's name, which may hold any character.
		fields := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		p := process{pid: pid}
		var state string
		var group int
		if _, err := fmt.Sscan(fields, &state, &p.parent, &group, &p.session); err == nil {
			all = append(all, p)
		}
	}
	return all
}
