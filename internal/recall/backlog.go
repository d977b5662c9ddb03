package recall

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/goccy/go-json"
)

const (
	// maxResumes keeps work that itself ends the host from ending every host.
	maxResumes = 3
	// resumeDelay leaves a start to the command that caused it.
	resumeDelay = time.Second
	busyPoll    = 200 * time.Millisecond
)

// Work is what it takes to go on building an index without the terminal that began it.
type Work struct {
	Environ []string `json:"environ"`
	// Model is the embedding model, if those variables and the stored keys reach it.
	Model   string `json:"model,omitempty"`
	Resumes int    `json:"resumes,omitempty"`
}

// Backlog keeps a note on disk while an index is being built, for the next host to find. The next search
// catches up in any case, so a note that cannot be written is done without.
type Backlog struct {
	Path string
	// Life ends when the host leaves.
	Life context.Context
	// Building reports whether work goes on after the call that began it.
	Building func() bool

	mu    sync.Mutex
	calls int
}

// Busy reports whether the note is being kept.
func (b *Backlog) Busy() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.calls > 0
}

// Begin keeps the note until end has been called and the building is over.
func (b *Backlog) Begin(work Work) (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls++
	if text, err := json.Marshal(work); err == nil && os.MkdirAll(filepath.Dir(b.Path), 0o700) == nil {
		_ = os.WriteFile(b.Path, text, 0o600)
	}
	return b.end
}

func (b *Backlog) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.calls == 1 && b.Building() && b.Life.Err() == nil {
		time.AfterFunc(busyPoll, b.end)
	} else if b.calls--; b.calls == 0 && b.Life.Err() == nil {
		_ = os.Remove(b.Path)
	}
}

// Resume has the work that an earlier host left go on in the background. Call it before any Begin.
func (b *Backlog) Resume(build func(Work)) {
	text, err := os.ReadFile(b.Path)
	if err != nil {
		return
	}
	var work Work
	if json.Unmarshal(text, &work) != nil || work.Resumes >= maxResumes {
		_ = os.Remove(b.Path)
		return
	}
	// The count is raised only once the work is about to begin, since many hosts are gone before that.
	time.AfterFunc(resumeDelay, func() {
		if b.Life.Err() == nil && !b.Busy() { // else a terminal has taken it up, with keys of its own
			work.Resumes++
			defer b.Begin(work)()
			build(work)
		}
	})
}
