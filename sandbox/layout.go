package sandbox

import (
	"io/fs"
	"os"
	"slices"
	"unicode/utf8"
)

// layout is what a turn found on disk to keep its commands from.
type layout struct {
	// open are the rules for a command that may touch guarded files, and closed for any other.
	open, closed rules
	watch        *watch
	// mounted holds each closed path as it was, or nil. A mount lasts only as long as the file under it.
	mounted map[string]fs.FileInfo
}

// commandRules are the policy's, and the repository around the workspace, so that git can commit.
func (x *Executor) commandRules() rules {
	rs := x.policy.rules.Load().with(private, x.shells.scratch)
	top, store := x.policy.outerRepository()
	if store != "" && rs.at(store).Reach == outside {
		rs = rs.with(writable, store)
	}
	// The private /tmp would cover these.
	for _, dir := range []string{top, x.policy.userHome} {
		if within("/tmp", dir) && dir != "/tmp" && rs.at(dir).Reach == outside {
			rs = rs.with(readable, dir)
		}
	}
	return rs
}

func (x *Executor) survey(git *gitFiles, mechanism Mechanism) *layout {
	open := x.commandRules()
	l := &layout{open: open, watch: &watch{policy: x.policy, rules: open}}
	var held []string
	for _, path := range slices.Concat(git.guarded, x.policy.startup) {
		if r := open.at(path); r.Reach != writable || r.Path == path {
			continue
		}
		info, err := os.Lstat(path)
		mountable := err == nil && info.Mode()&fs.ModeSymlink == 0 && utf8.ValidString(path)
		if mountable || mechanism == Seatbelt {
			held = append(held, path)
		}
		if !mountable || mechanism != Namespaces {
			l.watch.paths = append(l.watch.paths, path)
		}
	}
	for _, dir := range git.folders {
		if open.at(dir).Reach == writable {
			l.watch.folders = append(l.watch.folders, dir)
		}
	}
	l.watch.changes()
	l.closed = open.with(private, x.policy.startup...).with(guarded, held...)
	if mechanism == Namespaces {
		l.mounted = map[string]fs.FileInfo{}
		for _, path := range l.closed.paths(private, guarded) {
			l.mounted[path], _ = os.Lstat(path)
		}
	}
	return l
}

// stale reports whether a closed path has come, gone or been replaced, as git replaces its settings.
func (l *layout) stale() bool {
	for path, was := range l.mounted {
		now, _ := os.Lstat(path)
		// A new file often gets the number of an old one, so its time counts too.
		if (now == nil) != (was == nil) || now != nil && (!os.SameFile(now, was) || !now.IsDir() && !now.ModTime().Equal(was.ModTime())) {
			return true
		}
	}
	return false
}
