package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

type process struct{ pid, parent, session int }

func (p process) file(name string) string { return "/proc/" + strconv.Itoa(p.pid) + "/" + name }

// ours reports whether the keeper started the process or has adopted it.
func (p process) ours() bool { return p.parent == os.Getpid() }

// holds reports whether the process heads a tree in the cell. Without a mark, the cell is its keeper's only one.
func (c *cell) holds(p process) bool {
	if !p.ours() || c.mark == "" {
		return p.ours()
	}
	namespace, _ := os.Readlink(p.file("ns/mnt"))
	return namespace == c.mark
}

func (k *keeper) inhabited(c *cell) bool { return slices.ContainsFunc(processes(), c.holds) }

func (k *keeper) killCell(c *cell) { killTrees(c.holds) }

// killAll keeps the lock, so that nothing more can start.
func (k *keeper) killAll() {
	k.mu.Lock()
	killTrees(process.ours)
}

func (k *keeper) killCommand(shell int, mark string) {
	killTrees(func(p process) bool {
		if p.session == shell || !p.ours() {
			return p.session == shell
		}
		environ, _ := os.ReadFile(p.file("environ"))
		return slices.Contains(strings.Split(string(environ), "\x00"), mark)
	})
}

// killTrees kills the processes that match and all their descendants. It looks
// again until they are gone and it finds no new one, since they may have forked meanwhile.
func killTrees(match func(process) bool) {
	killed := map[int]bool{}
	for lastKill := time.Now(); time.Since(lastKill) < killTime; time.Sleep(200 * time.Microsecond) {
		var doomed []int
		children := map[int][]int{}
		for _, p := range processes() {
			if killed[p.pid] || match(p) {
				doomed = append(doomed, p.pid)
			} else {
				children[p.parent] = append(children[p.parent], p.pid)
			}
		}
		if len(doomed) == 0 {
			return
		}
		for i := 0; i < len(doomed); i++ {
			pid := doomed[i]
			doomed = append(doomed, children[pid]...)
			if !killed[pid] {
				killed[pid], lastKill = true, time.Now()
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have exited already
			}
		}
	}
}

// processes returns the living processes, or none if the keeper has no descendants among them.
func processes() (all []process) {
	if errors.Is(unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD) {
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		p := process{pid: pid}
		stat, _ := os.ReadFile(p.file("stat"))
		// The fields follow the program's name, which may hold any character.
		fields := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		var state string
		var group int
		if _, err := fmt.Sscan(fields, &state, &p.parent, &group, &p.session); err == nil && (state != "Z" || hasThreads(p)) {
			all = append(all, p)
		}
	}
	return all
}

// hasThreads tells a process whose first thread has ended from a dead one.
func hasThreads(p process) bool { return len(list(p.file("task"), 2)) > 1 }

// childless reports whether nothing that a command started is left, since orphans come to the keeper.
func childless() bool {
	return errors.Is(unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}
