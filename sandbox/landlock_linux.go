package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
	// fileAccess is the part of the rights that a rule for a single file may have.
	fileAccess = readAccess | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_IOCTL_DEV | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	fullAccess = ^uint64(unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK)

	scopesSince = 6
	// keptCapabilities let root work on files that others own, as it does in a container.
	keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
)

// rightsSince is the Landlock version that brought each right after the first thirteen.
var rightsSince = map[uint64]int{
	unix.LANDLOCK_ACCESS_FS_REFER:        2,
	unix.LANDLOCK_ACCESS_FS_TRUNCATE:     3,
	unix.LANDLOCK_ACCESS_FS_IOCTL_DEV:    5,
	unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX: 9,
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/shm"}

// confineThread restricts the calling thread, and so whatever it starts. The
// go-landlock library can only restrict a whole process, and the rest of the
// keeper has to stay out of its commands' reach.
func confineThread(limits *confinement) error {
	rules, err := newRuleset()
	if err != nil {
		return err
	}
	defer unix.Close(rules.fd)

	rules.allow("/", unix.LANDLOCK_ACCESS_FS_READ_DIR)
	rules.allowExcept("/", readAccess, append([]string{"/dev"}, limits.Private...))
	rules.allowExcept(limits.Workspace, fullAccess, limits.Private)
	rules.allow(limits.Temp, fullAccess)
	rules.allow(limits.Cache, fullAccess)
	for _, device := range devices {
		rules.allowExcept(device, fullAccess, limits.Private)
	}

	if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), dropCapabilities()); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rules.fd), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// dropCapabilities takes from root what would let it see past Landlock, such
// as reading another process's environment.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & keptCapabilities
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset() (*ruleset, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return nil, fmt.Errorf("it needs Linux 5.13 or later with Landlock switched on: %w", errno)
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1}
	for right, since := range rightsSince {
		if int(version) >= since {
			attr.Handled_access_fs |= right
		}
	}
	if version >= scopesSince {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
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
