package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
	// fileAccess is the part of the rights that a rule for a single file may have.
	fileAccess = readAccess | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_IOCTL_DEV | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	writeAccess = ^uint64(unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)

	// keptCapabilities let root work on files that others own, as it does in a container.
	keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
)

// landlockVersion is 0 without Landlock.
var landlockVersion = sync.OnceValue(func() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
})

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// restrictThread applies Landlock to the calling thread, and so to whatever it
// starts. The go-landlock library can only restrict a whole process.
func restrictThread(spec *cellSpec) error {
	set, err := newRuleset(spec)
	if err != nil {
		return err
	}
	defer unix.Close(set.fd)

	set.allow("/", unix.LANDLOCK_ACCESS_FS_READ_DIR)
	if spec.Mechanism == Namespaces {
		// Mounts keep commands from files. This keeps them from the sockets and named pipes that a read-only mount leaves open.
		set.allow("/", readAccess)
		for _, path := range append(spec.Rules.paths(writable), "/dev", "/tmp") {
			set.allow(path, writeAccess)
		}
		for _, c := range spec.Caches {
			if c.layer != "" {
				set.allow(c.Path, writeAccess)
			}
		}
	} else {
		closed := append(spec.Rules.paths(private), "/dev")
		for _, path := range append(spec.Rules.paths(readable), "/") {
			set.allowExcept(path, readAccess, under(path, closed))
		}
		closed = spec.Rules.paths(private, system)
		for _, path := range slices.Concat(spec.Rules.paths(writable), devices, []string{"/dev/shm"}) {
			set.allowExcept(path, writeAccess, under(path, closed))
		}
	}
	set.allow(own(spec.Cache), writeAccess)
	// A command may always use the sockets of its own cell. Those of the workspace's other cells
	// are open to it in the temporary folder, unless real folders are mounted in that.
	if spec.Mechanism == Landlock {
		set.allow(own(spec.Temp), writeAccess|unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
	} else if spec.hasOwnTmp() && len(under("/tmp", spec.Rules.paths(readable, writable))) == 0 {
		set.allow("/tmp", unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
	}

	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(set.fd), 0, 0); errno != 0 {
		return fmt.Errorf("apply Landlock: %w", errno)
	}
	return nil
}

func under(dir string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !within(dir, path) })
}

// dropCapabilities takes away what would let a command see past its
// confinement, such as unmounting or reading another process's environment.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & keptCapabilities
	if os.Geteuid() != 0 {
		kept = 0
	}
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset(spec *cellSpec) (*ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1}
	for right, since := range map[uint64]int{
		unix.LANDLOCK_ACCESS_FS_REFER:        2,
		unix.LANDLOCK_ACCESS_FS_TRUNCATE:     truncateSince,
		unix.LANDLOCK_ACCESS_FS_IOCTL_DEV:    5,
		unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX: unixSocketsSince,
	} {
		if spec.Landlock >= since {
			attr.Handled_access_fs |= right
		}
	}
	switch {
	case spec.Landlock < scopesSince:
	case spec.Mechanism == Landlock:
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	case spec.Access.Network:
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, errno
	}
	return &ruleset{fd: int(fd), handled: attr.Handled_access_fs}, nil
}

// allowExcept allows a tree but for some paths in it. Landlock has no rule
// that denies, so a folder on the way to one is allowed entry by entry.
func (r *ruleset) allowExcept(path string, access uint64, except []string) {
	switch {
	case slices.ContainsFunc(except, func(denied string) bool { return within(denied, path) }):
	case slices.ContainsFunc(except, func(denied string) bool { return within(path, denied) }):
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type() != os.ModeSymlink {
				r.allowExcept(filepath.Join(path, entry.Name()), access, except)
			}
		}
	default:
		r.allow(path, access)
	}
}

// allow grants access beneath path. A rule that cannot be made only leaves that path closed.
func (r *ruleset) allow(path string, access uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}
