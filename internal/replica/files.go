package replica

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"orkas/internal/stamp"
)

const maxPathBytes = 1024

// folders are those of the home whose files travel.
var folders = []string{"agents", "skills", "memory"}

// version is a file at some point in its history. One without a Hash has been deleted.
type version struct {
	// Edits counts each editor's changes up to this point.
	Edits      map[string]int `json:"edits"`
	Hash       string         `json:"hash,omitempty"`
	Executable bool           `json:"executable,omitempty"`
	Modified   int64          `json:"modified,omitempty"`
	// Replaced is the hash of what the file held where this was written.
	Replaced string `json:"replaced,omitempty"`
}

func (v version) same(other version) bool {
	return v.Hash == other.Hash && v.Executable == other.Executable
}

// replaces reports whether v was written over the very content that other has, and not the other way round too.
func (v version) replaces(other version) bool {
	return v.Replaced == other.Hash && (v.Hash == "" || other.Replaced != v.Hash)
}

// follows reports whether v was made with knowledge of other, and is not other itself.
func (v version) follows(other version) bool {
	for device, edits := range other.Edits {
		if v.Edits[device] < edits {
			return false
		}
	}
	return !maps.Equal(v.Edits, other.Edits)
}

// file is the version that this device has. Stamp is zero until the file can be known by it.
type file struct {
	version
	Stamp stamp.Stamp `json:"stamp,omitzero"`
}

// travels reports whether a slashed path in the home is one that is sent and taken in. What is hidden or installed is not.
func travels(path string) bool { return len(path) <= maxPathBytes && shared(path) }

// shared is travels, for a path of any length.
func shared(path string) bool {
	names := strings.Split(path, "/")
	return fs.ValidPath(path) && len(names) > 1 && slices.Contains(folders, names[0]) &&
		!strings.ContainsAny(path, "\\\x00") && !slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(name, ".") || name == "node_modules" || name == "__pycache__"
	})
}

func (r *Replica) locate(path string) (folder, name string) {
	top, name, _ := strings.Cut(path, "/")
	return filepath.Join(string(r.Home), top), name
}

// editor is the name under which this home counts its edits. Were a copy of the home to count under the same, the edits
// of one would pass for those that the other has followed. So it changes when the home's files are copied, and with its Alias.
func (r *Replica) editor() string {
	var copied stamp.Stamp
	if info, err := os.Stat(r.secret().Path()); err == nil {
		copied = stamp.Of(info)
	}
	return shortID(fmt.Append(r.me.Member.keys(), copied, r.state.Alias))
}

// refresh reads a file, and counts an edit if it is not as it was.
func (r *Replica) refresh(path string) (f file, content []byte, err error) {
	if f, err = note[file](r, fileNotes+path); err != nil {
		return f, nil, err
	}
	began := time.Now()
	content, info, err := readFile(r.locate(path))
	var now file
	if err == nil {
		now.version = version{Hash: digest(content), Executable: info.Mode()&0o100 != 0 || runtime.GOOS == "windows" && f.Executable, Modified: info.ModTime().UnixMilli()}
		if stamp.Of(info).Settled(began) {
			now.Stamp = stamp.Of(info)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return f, nil, err
	}
	if f.Stamp = now.Stamp; !now.same(f.version) {
		now.Edits, now.Replaced = map[string]int{}, f.Hash
		maps.Copy(now.Edits, f.Edits)
		now.Edits[r.editor()]++
		f = now
	}
	r.unsaved[fileNotes+path] = encode(f)
	return f, content, nil
}

// stamps lists the files that travel, the links among them, and each file or folder at which a path gets too long.
func (r *Replica) stamps() map[string]stamp.Stamp {
	found := map[string]stamp.Stamp{}
	for _, top := range folders {
		// What cannot be listed is not taken for deleted, since each file that is missed is looked for by name.
		_ = fs.WalkDir(os.DirFS(filepath.Join(string(r.Home), top)), ".", func(name string, entry fs.DirEntry, err error) error {
			switch path := top + "/" + name; {
			case err != nil || name == ".":
			case entry.IsDir() && !travels(path):
				if shared(path) {
					found[path] = stamp.Stamp{}
				}
				return fs.SkipDir
			case !entry.IsDir() && shared(path):
				if info, err := entry.Info(); err == nil {
					found[path] = stamp.Of(info)
				}
			}
			return nil
		})
	}
	return found
}

// offerFiles sends the files that are not as the log has them. Deletions go first, to make room for what was renamed.
func (r *Replica) offerFiles(out *outbox) error {
	found := r.stamps()
	known, err := r.Journal.NoteNames(fileNotes)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(known, func(path string) bool { _, ok := found[path]; return ok })
	for _, path := range append(missing, slices.Sorted(maps.Keys(found))...) {
		if !travels(path) {
			r.notify("%s stays on this device: its path is longer than %d bytes.", path, maxPathBytes)
			continue
		}
		f, err := note[file](r, fileNotes+path)
		logged, markErr := note[version](r, fileMarks+path)
		if err := errors.Join(err, markErr); err != nil {
			return err
		}
		sent := func() bool { return f.same(logged) && maps.Equal(f.Edits, logged.Edits) || logged.follows(f.version) }
		it := item{Path: path}
		if f.Stamp == found[path] && (f.Stamp != stamp.Stamp{} || f.Hash == "") && sent() || r.waits(it) {
			continue
		} else if f, it.body, err = r.refresh(path); err != nil {
			r.notify("%s stays on this device: %v.", path, err)
		} else if it.Version = f.version; !sent() {
			if err := out.put(it); err != nil {
				return err
			}
		}
	}
	return nil
}
