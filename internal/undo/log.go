package undo

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"orkas/internal/home"
)

// history is what a turn's log holds: a header, and each call as it starts and as it ends.
type history struct {
	header
	calls []*call
}

type header struct {
	Workspace string
	// Taken is when the snapshot was complete.
	Taken int64
}

// call is a writing call. It can have caused the file times from Start to End.
type call struct {
	Number     int
	Start, End int64
	Scope      Scope
	Seen       []sight
	// Left says which of the paths seen existed at the end.
	Left []bool
	// running tells a call that has yet to end from one that a crash cut short.
	running bool
}

// sight is the state of a path as a call started.
type sight struct {
	Path  string
	Entry entry
	// First means that the snapshot lacks the path, and this is its state before the turn.
	First bool
	// Whole means that the entry has its content, if any.
	Whole bool
	// Folder is the nearest one above the path, and FolderTime its ctime.
	Folder     string
	FolderTime int64
}

func (c *call) spans(when int64) bool { return c.Start <= when && (when <= c.End || c.running) }

// reaches reports whether the call may write a path, if only by making the folders above one that it names.
func (c *call) reaches(path string) bool { return c.Scope.Opaque || c.names(path) }

func (c *call) names(path string) bool {
	return slices.ContainsFunc(c.Scope.Paths, func(named string) bool { return within(named, path) || within(path, named) })
}

// briefCall is too short for a person to be likely to save a file during it.
const briefCall = 1500 * time.Millisecond

// accountsFor reports whether a change to path during the call can be taken for its own.
func (c *call) accountsFor(path string) bool {
	return c.names(path) || c.Scope.Opaque && !c.Scope.Crowded && time.Duration(c.End-c.Start) <= briefCall
}

// during reports whether any call was under way at a time.
func (h *history) during(when int64) bool {
	return slices.ContainsFunc(h.calls, func(c *call) bool { return c.spans(when) })
}

// couldWrite reports whether a call that may write path was under way at a time.
func (h *history) couldWrite(path string, when int64) bool {
	for _, c := range slices.Backward(h.calls) {
		if c.spans(when) && c.reaches(path) {
			return true
		}
	}
	return false
}

// readLog reads as much of a log as is whole.
func readLog(dir string) (h history, err error) {
	file, err := os.Open(filepath.Join(dir, logFile))
	if err != nil {
		return h, err
	}
	defer file.Close()
	decoder := gob.NewDecoder(file)
	if err := decoder.Decode(&h.header); err != nil {
		return h, fmt.Errorf("%s is damaged (%w): delete its folder", file.Name(), err)
	}
	for {
		c := new(call)
		if decoder.Decode(c) != nil || c.Number < 0 || c.Number > len(h.calls) {
			return h, nil
		} else if c.Number == len(h.calls) {
			h.calls = append(h.calls, c)
		} else {
			h.calls[c.Number].End, h.calls[c.Number].Left = c.End, c.Left
		}
	}
}

// startLog writes the log afresh, which drops a torn end, and opens it for more.
func (t *turn) startLog() (err error) {
	var data bytes.Buffer
	out := &struct{ io.Writer }{&data}
	t.encoder = gob.NewEncoder(out)
	err = t.encoder.Encode(t.header)
	for _, c := range t.calls {
		err = errors.Join(err, t.encoder.Encode(c))
	}
	path := filepath.Join(t.dir, logFile)
	if err := errors.Join(err, home.Replace(path, data.Bytes())); err != nil {
		return err
	}
	t.log, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	out.Writer = t.log
	return err
}

// rivals returns the calls of other conversations that may have run since a turn's snapshot.
func (s *Store) rivals(t *turn) (rivals []*call) {
	const margin = 2e9 // The log's own mtime may be coarse.
	for _, key := range s.turns() {
		dir := s.turnDir(key)
		log := describe(os.Stat(filepath.Join(dir, logFile)))
		if key.Conversation == t.key.Conversation || log.Mtime < t.Taken-margin && !exists(filepath.Join(dir, snapshotFile)) {
			continue
		}
		other, _ := readLog(dir)
		for _, c := range other.calls {
			if c.End == 0 && c.Start < s.opened {
				c.End = s.opened
			} else if c.End == 0 {
				c.End = math.MaxInt64
			}
			// A command is confined to its workspace, and to what it was granted and names.
			if c.Scope.Opaque {
				c.Scope = Scope{Paths: append(c.Scope.Paths, other.Workspace)}
			}
			if c.End >= t.Taken {
				rivals = append(rivals, c)
			}
		}
	}
	return rivals
}
