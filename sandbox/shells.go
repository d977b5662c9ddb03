package sandbox

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// What scratch holds, each with a folder for a workspace.
const (
	tempFolder   = "tmp"
	cacheFolder  = "cache"
	outputFolder = "output"
)

// tempKind starts the name of each temporary folder.
const tempKind = "orkas"

// A workspace's logs are kept this long, and the newest so many.
const (
	logLifetime = 7 * 24 * time.Hour
	keptLogs    = 64
)

// Shells holds all of a host's commands. None outlives the process, however that ends.
type Shells struct {
	scratch string
	// removing is read-locked while temporary files are being removed.
	removing sync.RWMutex

	mu     sync.Mutex
	sites  map[string]*site
	jobs   []*job
	closed bool
}

// NewShells keeps temporary files, build caches and logs under scratch, and
// clears what an earlier host left there. No other Shells may be using it.
func NewShells(scratch string) *Shells {
	s := &Shells{scratch: realPath(scratch), sites: map[string]*site{}}
	stale, _ := fs.Glob(os.DirFS(s.scratch), tempFolder+"/"+tempKind+"-*")
	for _, name := range stale {
		removeTemp(filepath.Join(s.scratch, name))
	}
	folders, _ := os.ReadDir(filepath.Join(s.scratch, outputFolder))
	for _, folder := range folders {
		sweepLogs(filepath.Join(s.scratch, outputFolder, folder.Name()), nil)
	}
	return s
}

// Executor returns one turn's executor, whose commands get the harmless part of
// environ, and lets policy read the workspace's logs. It costs nothing until the first command.
func (s *Shells) Executor(policy *Policy, environ []string, conversation string) *Executor {
	rs := policy.rules.Load().with(readable, s.folder(outputFolder, policy.Workspace))
	policy.rules.Store(&rs)
	return &Executor{shells: s, policy: policy, environ: environ, conversation: conversation}
}

// Close stops the jobs and refuses new ones. Each Executor is closed by its turn.
func (s *Shells) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	for _, job := range s.Jobs() {
		_ = s.Stop(job.ID) // it may have been forgotten meanwhile
	}
	s.removing.Lock()
	defer s.removing.Unlock()
}

func (s *Shells) folder(kind, workspace string) string {
	return filepath.Join(s.scratch, kind, digest(workspace))
}

func digest(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:8])
}

func newName(kind string) string { return kind + "-" + strings.ToLower(rand.Text()[:8]) }

// site is what the turns and jobs of one workspace share, for as long as there are any.
type site struct {
	workspace, temp, cache, outputs string
	// users is guarded by the mutex of Shells.
	users int

	mu sync.Mutex
	// shared holds the namespaces. Any other mechanism has a keeper for each cell.
	shared *keeperLink
}

func (s *Shells) enter(workspace string) (*site, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the host is stopping")
	}
	at := s.sites[workspace]
	if at == nil {
		at = &site{
			workspace: workspace, temp: filepath.Join(s.scratch, tempFolder, newName(tempKind)),
			cache: s.folder(cacheFolder, workspace), outputs: s.folder(outputFolder, workspace),
		}
		for _, dir := range []string{own(at.temp), own(at.cache), at.outputs} {
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return nil, fmt.Errorf("make room for the command's files: %w", err)
			}
		}
		s.sites[workspace] = at
	}
	at.users++
	return at, nil
}

// own is the part of a site's folder that commands write to. The rest is the keeper's.
func own(dir string) string { return filepath.Join(dir, "own") }

func (s *Shells) leave(at *site) {
	s.mu.Lock()
	at.users--
	last := at.users == 0
	if last {
		delete(s.sites, at.workspace)
	}
	var inUse []string
	for _, j := range s.jobs {
		if j.Running {
			inUse = append(inUse, j.Log)
		}
	}
	s.mu.Unlock()
	sweepLogs(at.outputs, inUse)
	if last {
		if at.shared != nil {
			at.shared.close()
		}
		// The end of a turn does not wait for the disk.
		s.removing.RLock()
		go func() {
			defer s.removing.RUnlock()
			removeTemp(at.temp)
		}()
	}
}

// keeper returns a keeper for one more cell.
func (at *site) keeper(environ []string) (*keeperLink, error) {
	at.mu.Lock()
	defer at.mu.Unlock()
	if candidate(environ) == Namespaces {
		if at.shared != nil && at.shared.alive() {
			return at.shared, nil
		}
		keeper, err := startKeeper(Namespaces)
		if at.shared = keeper; err == nil || !namespacesFail.Load() {
			return keeper, err
		}
	}
	return startKeeper(fallback())
}

func sweepLogs(dir string, inUse []string) {
	var logs []fs.FileInfo
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !slices.Contains(inUse, filepath.Join(dir, entry.Name())) {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, log := range logs {
		if i >= keptLogs || time.Since(log.ModTime()) > logLifetime {
			_ = os.Remove(filepath.Join(dir, log.Name()))
		}
	}
}

// removeTemp removes a temporary folder, read-only folders in it too. What stays only takes space.
func removeTemp(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
