package undo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"orkas/internal/child"
)

// Diff writes a turn's changes to w as a patch in git's format, and returns
// them. Folders are left out of it, and binary or very large files only named.
// For io.Discard no patch is made.
func (s *Store) Diff(ctx context.Context, key Key, w io.Writer) (Changes, error) {
	c, err := s.lock(key.Conversation)
	if err != nil {
		return Changes{}, err
	}
	r, err := s.sealed(ctx, c, key)
	s.unlock(c)
	if err != nil {
		return Changes{}, err
	} else if w == io.Discard {
		return r.summary(), nil
	}
	for _, changed := range r.Changes {
		before, after := changed.Before, changed.After
		sides := [][2]entry{{before, after}}
		if before.Exists && after.Exists && before.Mode.Type() != after.Mode.Type() {
			sides = [][2]entry{{before, {}}, {{}, after}}
		}
		for _, side := range sides {
			text, err := patch(ctx, s.turnDir(key), name(r.Workspace, changed.Path), side[0], side[1])
			if err = errors.Join(err, ctx.Err()); err == nil {
				_, err = io.WriteString(w, text)
			}
			if err != nil {
				return Changes{}, fmt.Errorf("%s: %w", changed.Path, err)
			}
		}
	}
	return r.summary(), nil
}

// patch returns the difference between two entries of one type, of which one may be missing.
func patch(ctx context.Context, dir, path string, before, after entry) (string, error) {
	if !before.hasContent() && !after.hasContent() {
		return "", nil
	}
	from, to := quote("a/"+path), quote("b/"+path)
	header := "diff --git " + from + " " + to + "\n"
	switch {
	case !before.Exists:
		// The index line is how patch knows that an empty file is meant.
		header, from = header+"new file mode "+gitMode(after)+"\n"+emptyIndex(after, "0000000..e69de29"), "/dev/null"
	case !after.Exists:
		header, to = header+"deleted file mode "+gitMode(before)+"\n"+emptyIndex(before, "e69de29..0000000"), "/dev/null"
	case gitMode(before) != gitMode(after):
		header += "old mode " + gitMode(before) + "\nnew mode " + gitMode(after) + "\n"
	case before.Sum == after.Sum:
		return "", nil
	case before.isLink():
		header += "index 1111111..2222222 120000\n"
	}
	large := "Large files " + from + " and " + to + " differ\n"
	if before.Sum == after.Sum || before.Size+after.Size == 0 {
		return header, nil
	} else if max(before.Size, after.Size) > maxDiffBytes {
		return large, nil
	}
	old, err := saved(dir, before)
	if err != nil {
		return "", err
	}
	now, err := saved(dir, after)
	if err != nil {
		return "", err
	}
	// With no header, such a line is a remark, and the rest of the patch still applies.
	if bytes.IndexByte(old, 0) >= 0 || bytes.IndexByte(now, 0) >= 0 {
		return "Binary files " + from + " and " + to + " differ\n", nil
	}
	if bytes.Count(old, []byte("\n"))+bytes.Count(now, []byte("\n")) <= maxLinesInProcess {
		return header + hunks(from, old, to, now), nil
	}
	both := slices.Concat(old, now)
	result, err := comparison.Run(ctx, bytes.NewReader(both), int64(len(both)), from, to, strconv.Itoa(len(old)))
	if errors.Is(err, child.ErrMemory) {
		return large, nil
	}
	return header + result.Body, err
}

// maxLinesInProcess is as many as the host compares itself, since a line takes some hundred bytes however short it is.
const maxLinesInProcess = 200_000

var comparison = child.Job{Name: "orkas-diff", Time: 3 * time.Minute}

func init() {
	comparison.Serve(func(both []byte, labels []string) (child.Result, error) {
		split, err := strconv.Atoi(labels[2])
		return child.Result{Body: hunks(labels[0], both[:split], labels[1], both[split:])}, err
	})
}

func hunks(from string, old []byte, to string, now []byte) string {
	_, text, _ := bytes.Cut(diff.Diff(from, old, to, now), []byte("\n"))
	return string(text)
}

func emptyIndex(e entry, hashes string) string {
	if e.Size > 0 {
		return ""
	}
	return "index " + hashes + "\n"
}

func gitMode(e entry) string {
	if e.isLink() {
		return "120000"
	} else if e.Mode&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

// quote writes a name as a C string if it would not read as one word.
func quote(path string) string {
	var quoted strings.Builder
	for _, b := range []byte(path) {
		if b < ' ' || b == '"' || b == '\\' || b == 0x7f {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.Len() == len(path) && !strings.Contains(path, " ") {
		return path
	}
	return `"` + quoted.String() + `"`
}
