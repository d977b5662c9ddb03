package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const sealed = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOSUID

// mount puts at target a copy of the tree at source, or a new file system of the given kind.
type mount struct {
	target, source string
	kind, options  string
	// attributes are set once all is mounted, so that mount points can be made first.
	attributes uint64
	// mask marks what is needed only if target can be seen.
	mask bool
	tree int
}

// mountProc cuts the keeper's mounts off from the machine's, and shows it only its own processes.
func mountProc() error {
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Propagation: unix.MS_PRIVATE}); err != nil {
		return err
	}
	return unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
}

// layCaches gives each of the user's caches a layer that takes the workspace's
// changes, once for all cells. Not every file system can hold one.
func (k *keeper) layCaches(spec *cellSpec) {
	for i := range spec.Caches {
		c := &spec.Caches[i]
		if k.mechanism != Namespaces || c.Path == "" || spec.canWrite(*c) || strings.ContainsAny(c.Path+spec.Cache, `,:\`) {
			continue
		}
		if _, tried := k.layers[c.Path]; !tried {
			upper, work := filepath.Join(spec.Cache, digest(c.Path)), filepath.Join(spec.Temp, newName("work"))
			_, _ = os.Mkdir(upper, 0o700), os.Mkdir(work, 0o700)
			// Without volatile, unmounting would wait for the whole disk to be synced.
			options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,index=off,volatile", c.Path, upper, work)
			if k.layers[c.Path] = ""; unix.Mount("overlay", upper, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options) == nil {
				k.layers[c.Path] = upper
			}
		}
		c.layer = k.layers[c.Path]
	}
}

// hasOwnTmp is false when the machine's /tmp is in the workspace or a grant.
func (s *cellSpec) hasOwnTmp() bool { return s.Rules.at("/tmp").Reach != writable }

func plan(spec *cellSpec) (mounts []mount) {
	for _, r := range spec.Rules {
		m := mount{target: r.Path, source: r.Path, attributes: sealed}
		switch {
		case r.Reach == writable:
			m.attributes &^= unix.MOUNT_ATTR_RDONLY
		case r.Reach == private && isFolder(r.Path):
			m = mount{target: r.Path, kind: "tmpfs", options: "mode=111", attributes: sealed, mask: true}
		case r.Reach == private:
			m.source, m.mask = os.DevNull, true // a device on a sealed mount cannot be opened
		}
		if info, err := os.Lstat(r.Path); err == nil && info.Mode()&fs.ModeSymlink == 0 && r.Path != "/" {
			mounts = append(mounts, m)
		}
	}
	for _, c := range spec.Caches {
		if c.layer != "" {
			mounts = append(mounts, mount{target: c.Path, source: c.layer})
		}
	}
	if spec.hasOwnTmp() {
		mounts = append(mounts, mount{target: realPath("/tmp"), source: own(spec.Temp)})
	}
	mounts = append(mounts,
		mount{target: own(spec.Cache), source: own(spec.Cache)},
		mount{target: "/dev", kind: "tmpfs", options: "mode=755", attributes: sealed},
		mount{target: "/dev/pts", kind: "devpts", options: "ptmxmode=666"},
		mount{target: "/dev/shm", kind: "tmpfs", options: "mode=1777"})
	for _, device := range devices {
		// Read-only keeps root from changing the device's mode, and nobody from writing to it.
		mounts = append(mounts, mount{target: device, source: device, attributes: unix.MOUNT_ATTR_RDONLY})
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return strings.Compare(a.target, b.target) })
	return mounts
}

// mountCell gives the calling thread a view of the files of its own: read-only but for what the rules say.
func mountCell(spec *cellSpec) (err error) {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	mounts := plan(spec)
	for i := range mounts {
		if m := &mounts[i]; m.source != "" {
			if m.tree, err = copyTree(m.source, m.attributes); err != nil {
				return about(m.source, err)
			}
			defer unix.Close(m.tree)
		}
	}
	// A folder with a mount on it cannot be renamed or removed, even when that mount is covered. The
	// copies taken above cover these, so files can still be moved in and out of such a folder.
	for _, dir := range slices.DeleteFunc(spec.Rules.pinned(), func(dir string) bool { return !isFolder(dir) }) {
		tree, err := copyTree(dir, 0)
		if err == nil {
			err = errors.Join(attach(tree, dir), unix.Close(tree))
		}
		if err != nil {
			return about(dir, err)
		}
	}
	if spec.Rules.at("/").Reach != writable {
		if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: sealed}); err != nil {
			return err
		}
	}
	var fresh []mount
	for _, m := range mounts {
		if _, err := os.Lstat(m.target); err != nil && m.mask {
			continue
		} else if err != nil {
			makeMountPoint(m)
		}
		if m.source != "" {
			err = attach(m.tree, m.target)
		} else {
			err, fresh = unix.Mount(m.kind, m.target, m.kind, unix.MS_NOSUID, m.options), append(fresh, m)
		}
		if err != nil {
			return about(m.target, err)
		}
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		err = errors.Join(err, os.Symlink(target, "/dev/"+name))
	}
	for _, m := range fresh {
		err = errors.Join(err, unix.MountSetattr(unix.AT_FDCWD, m.target, 0, &unix.MountAttr{Attr_set: m.attributes}))
	}
	return err
}

// locate follows no link, which a command of another cell may have swapped in.
func locate(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func copyTree(path string, attributes uint64) (int, error) {
	place, err := locate(path)
	if err != nil {
		return 0, err
	}
	defer unix.Close(place)
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(place, "", whole|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err == nil && attributes != 0 {
		if err = unix.MountSetattr(tree, "", whole, &unix.MountAttr{Attr_set: attributes}); err != nil {
			_ = unix.Close(tree)
		}
	}
	return tree, err
}

func attach(tree int, path string) error {
	place, err := locate(path)
	if err != nil {
		return err
	}
	defer unix.Close(place)
	return unix.MoveMount(tree, "", place, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// makeMountPoint makes a target that an earlier mount has covered. If it cannot, mounting fails and says so.
func makeMountPoint(m mount) {
	mode := uint32(unix.S_IFDIR)
	if stat := (unix.Stat_t{}); m.source != "" && unix.Fstat(m.tree, &stat) == nil {
		mode = stat.Mode & unix.S_IFMT
	}
	for _, path := range slices.Backward(ancestors(m.target)) {
		parent, err := locate(filepath.Dir(path))
		if err != nil {
			return
		}
		if path != m.target || mode == unix.S_IFDIR {
			_ = unix.Mkdirat(parent, filepath.Base(path), 0o755)
		} else {
			_ = unix.Mknodat(parent, filepath.Base(path), unix.S_IFREG|0o600, 0)
		}
		_ = unix.Close(parent)
	}
}
