//go:build !linux

package sandbox

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

const hasNamespaces = false

func landlockVersion() int { return 0 }

// fallback tries Seatbelt out, since a process that is already in a sandbox cannot enter another.
var fallback = sync.OnceValue(func() Mechanism {
	if runtime.GOOS == "darwin" && exec.Command(seatbeltProgram, "-p", seatbeltBase+seatbeltNetwork, "/usr/bin/true").Run() == nil {
		return Seatbelt
	}
	return None
})

func keeperCommand(Mechanism) *exec.Cmd {
	self, err := os.Executable()
	return &exec.Cmd{Path: self, Err: err, SysProcAttr: detached()}
}

// platform serves a keeper with one cell.
type platform struct {
	mu sync.Mutex
	// shells are the process ids of the commands that may have processes left.
	shells []int
}

func (k *keeper) layCaches(*cellSpec) {}

func (k *keeper) confineThread(*cell) error { return nil }

func (k *keeper) killCell(*cell) { k.killAll() }

func (k *keeper) spawn(argv, environ []string, dir string, input, sink *os.File) (int, <-chan int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	cmd := &exec.Cmd{Path: argv[0], Args: argv, Env: environ, Dir: dir, Stdin: input, Stdout: sink, Stderr: sink, SysProcAttr: detached()}
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	k.shells = append(k.shells, cmd.Process.Pid)
	exited := make(chan int, 1)
	go func() {
		_ = cmd.Wait()
		k.inhabited(nil) // forgets the id before another process can get it
		exited <- exitCode(cmd.ProcessState.Sys().(syscall.WaitStatus))
	}()
	return cmd.Process.Pid, exited, nil
}

func unread(*os.File) bool { return false }
