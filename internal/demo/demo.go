// Package demo is a throwaway home and workspace, in which a scripted model
// drives the real actors and tools through a short story.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/sandbox"
)

// Opening is a first message that suits the story. Any other starts it too.
const Opening = "The till's checks are failing. Find out why, and fix them."

// The window is so wide that the story is never asked for a summary.
const settings = `model = "demo/scripted"

[providers.demo]
wire = "chat"
base_url = "%s/demo"

[models."demo/scripted"]
context_window = 10_000_000
input_price = 0.0
output_price = 0.0
`

const (
	wordTime  = 45 * time.Millisecond
	closeTime = 30 * time.Second
)

//go:embed bakery
var sample embed.FS

// Demo is a running demo.
type Demo struct {
	Home      home.Home
	Workspace string
	// Environ is for its turns, and has none of the user's keys or settings.
	Environ []string

	root  string
	model *http.Server
}

// Start makes the home and the workspace, and serves the model on loopback.
func Start() (*Demo, error) {
	return start(func(ctx context.Context, _ string) {
		select {
		case <-ctx.Done():
		case <-time.After(wordTime):
		}
	})
}

func start(pause func(ctx context.Context, word string)) (*Demo, error) {
	root, err := os.MkdirTemp("", "orkas-demo-")
	if err != nil {
		return nil, fmt.Errorf("cannot make the demo's folder (%w): set TMPDIR to one that you can write", err)
	}
	d := &Demo{root: root}
	if err := d.setUp(pause); err != nil {
		return nil, errors.Join(fmt.Errorf("set up the demo: %w", err), os.RemoveAll(root))
	}
	return d, nil
}

func (d *Demo) setUp(pause func(ctx context.Context, word string)) error {
	root, err := filepath.Abs(d.root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return err
	}
	d.Home, d.Workspace = home.Home(filepath.Join(root, "home")), filepath.Join(root, "bakery")
	if err := errors.Join(d.Home.Create(), os.CopyFS(root, sample)); err != nil {
		return err
	}
	team, err := config.LoadTeam(string(d.Home))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	url := "http://" + listener.Addr().String()
	if err := os.WriteFile(filepath.Join(string(d.Home), "config.toml"), fmt.Appendf(nil, settings, url), 0o600); err != nil {
		return errors.Join(err, listener.Close())
	}
	// HOME stays the user's, since it tells the sandbox what to keep private. Ollama is looked for here, and not found.
	d.Environ = append(sandbox.Inherit(os.Environ()), "ORKAS_HOME="+string(d.Home), "OLLAMA_HOST="+url)
	d.model = &http.Server{Handler: model{team, pause}.handler(), ReadHeaderTimeout: time.Minute}
	go func() { _ = d.model.Serve(listener) }() // it ends with Close
	return nil
}

// Close stops the home's host and the model, and removes both folders. Close the home's other clients first, or they start another host.
func (d *Demo) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	return errors.Join(d.stopHost(ctx), d.model.Close(), removeAll(d.root))
}

func (d *Demo) stopHost(ctx context.Context) error {
	c := client.New(d.Home, nil)
	defer c.Close()
	if err := c.StopHost(ctx); err != nil && !errors.Is(err, client.ErrNoHost) {
		return err
	}
	// The host may write for as long as it holds its lock.
	lock := flock.New(d.Home.HostLock())
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// removeAll first opens the folders that the sandbox's overlays leave closed.
func removeAll(root string) error {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what this costs
		}
		return nil
	})
	return os.RemoveAll(root)
}
