package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const hasNamespaces = true

func fallback() Mechanism {
	if landlockVersion() > 0 && canFilter() {
		return Landlock
	}
	return None
}

func keeperCommand(mechanism Mechanism) *exec.Cmd {
	attr := &syscall.SysProcAttr{Setsid: true}
	if mechanism == Namespaces {
		attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
		attr.UidMappings, attr.GidMappings = sameIDs("uid_map", os.Geteuid()), sameIDs("gid_map", os.Getegid())
		attr.AmbientCaps = []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
		}
	}
	return &exec.Cmd{Path: "/proc/self/exe", Dir: "/", SysProcAttr: attr}
}

// sameIDs maps ids to themselves: the user's own or, for root, all that there are.
func sameIDs(file string, id int) (ids []syscall.SysProcIDMap) {
	if os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	for line := range strings.Lines(readSettings("/proc/self/" + file)) {
		var first, outer, size int
		if _, err := fmt.Sscan(line, &first, &outer, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

type platform struct {
	// network is the namespace with the workspace's own loopback.
	network *os.File
	// layers holds where each of the user's caches has its layer, or nothing if it can have none.
	layers map[string]string

	mu sync.Mutex
	// exits are the running commands, by process id.
	exits   map[int]chan int
	spawned chan struct{}
}

// prepare tries every kind of step that a cell will need, so that its failure means that the mechanism is not to be had.
func (k *keeper) prepare() error {
	k.layers, k.exits, k.spawned = map[string]string{}, map[int]chan int{}, make(chan struct{}, 1)
	go k.reap()
	// Orphans come to the keeper, and no command can trace it.
	err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	if err != nil || k.mechanism != Namespaces {
		return err
	}
	if !canFilter() {
		return errors.New("seccomp is not available")
	}
	made := make(chan error)
	go func() {
		runtime.LockOSThread()
		made <- k.makeNetwork()
	}()
	return errors.Join(mountProc(), <-made)
}

// makeNetwork leaves the calling thread in the new namespace.
func (k *keeper) makeNetwork() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return err
	}
	namespace, err := unix.IoctlRetInt(socket, unix.SIOCGSKNS)
	k.network = os.NewFile(uintptr(namespace), "network")
	return err
}

func (k *keeper) confineThread(c *cell) (err error) {
	if k.mechanism == None {
		return nil
	}
	if k.mechanism == Namespaces {
		if !c.Access.Network {
			if err := unix.Setns(int(k.network.Fd()), unix.CLONE_NEWNET); err != nil {
				return err
			}
		}
		if err := mountCell(c.cellSpec); err != nil {
			return err
		}
		if c.mark, err = os.Readlink("/proc/thread-self/ns/mnt"); err != nil {
			return err
		}
	}
	err = errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), dropCapabilities(), filterThread(c.cellSpec))
	if err != nil || c.Landlock == 0 {
		return err
	}
	return restrictThread(c.cellSpec)
}

func (k *keeper) spawn(argv, environ []string, dir string, input, sink *os.File) (int, <-chan int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	pid, err := syscall.ForkExec(argv[0], append([]string{"bash"}, argv[1:]...), &syscall.ProcAttr{
		Dir: dir, Env: environ, Files: []uintptr{input.Fd(), sink.Fd(), sink.Fd()},
		Sys: &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err != nil {
		return 0, nil, err
	}
	k.exits[pid] = make(chan int, 1)
	select {
	case k.spawned <- struct{}{}:
	default:
	}
	return pid, k.exits[pid], nil
}

// reap collects every child, adopted ones too.
func (k *keeper) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			<-k.spawned
		}
		k.mu.Lock()
		if exit := k.exits[pid]; exit != nil {
			exit <- exitCode(status)
			delete(k.exits, pid)
		}
		k.mu.Unlock()
	}
}

func unread(pipe *os.File) (waiting bool) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			n, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
			waiting = n > 0
		})
	}
	return waiting
}
