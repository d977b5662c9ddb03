package repo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"orkas/internal/launcher"
)

const (
	fetchTime = 15 * time.Minute

	maxJSONBytes = 16 << 20
	maxTOMLBytes = 256 << 10
)

// verbatim overrides the repository's attributes, which could change files or run the user's filters on them.
const verbatim = "* -text -filter -ident -working-tree-encoding\n"

// Clone is one commit of a repository, fetched and not yet checked out.
type Clone struct {
	Commit string
	// Links and Submodules are paths in it.
	Links, Submodules []string

	dir     string
	environ []string
}

// Fetch makes dir a repository with the source's one commit.
func Fetch(ctx context.Context, source Source, dir string, environ []string) (*Clone, error) {
	source, err := source.checked()
	if err != nil {
		return nil, err
	} else if err := os.MkdirAll(filepath.Join(dir, ".git", "info"), 0o700); err != nil {
		return nil, err
	} else if err := os.WriteFile(filepath.Join(dir, ".git", "info", "attributes"), []byte(verbatim), 0o600); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTime, fmt.Errorf("it took more than %s", fetchTime))
	defer cancel()
	c := &Clone{dir: dir, environ: environ}
	if _, err := c.git(ctx, "", "init", "--quiet", "--template="); err != nil {
		return nil, err
	}
	protocols, remedy := "https:ssh", "check the address, and that git's credential helper or your ssh agent gets in without asking"
	if source.Local() {
		protocols, remedy = "file", "give the top folder of a git repository that has a commit"
	}
	if source.Ref != "" {
		remedy += fmt.Sprintf("; %q must be a branch, a tag or a commit's whole hash", source.Ref)
	}
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	go c.watchDownload(ctx, refuse)
	if _, err := c.git(ctx, protocols, "-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", source.URL, cmp.Or(source.Ref, "HEAD")); errors.Is(err, errTooLarge) {
		return nil, errTooLarge
	} else if err != nil {
		return nil, fmt.Errorf("%s could not be cloned: %s (%w)", source.URL, remedy, err)
	}
	commit, err := c.git(ctx, "", "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	if c.Commit = strings.TrimSpace(commit); err != nil {
		return nil, err
	}
	return c, c.survey(ctx)
}

// Checkout writes the files. Of links it keeps those that lead to something inside the clone.
func (c *Clone) Checkout(ctx context.Context) error {
	if _, err := c.git(ctx, "", "checkout", "--quiet", "--detach", "--no-recurse-submodules", c.Commit, "--"); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, link := range c.Links {
		if _, broken := root.Stat(link); broken != nil {
			err = errors.Join(err, root.Remove(link))
		}
	}
	return err
}

func (c *Clone) git(ctx context.Context, protocols string, args ...string) (string, error) {
	output, err := launcher.Run(ctx, c.program(protocols, args...))
	return string(output), err
}

func (c *Clone) program(protocols string, args ...string) launcher.Program {
	return launcher.Program{
		Argv: append([]string{"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...),
		Dir:  c.dir, Environ: c.environ,
		Extra: append(Passed(c.environ, "SSH_AUTH_SOCK=", "GIT_SSH", "GIT_ASKPASS=", "GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=", "XDG_", "DBUS_SESSION_BUS_ADDRESS="),
			"GIT_ALLOW_PROTOCOL="+cmp.Or(protocols, "none"), "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1"),
	}
}

// Passed returns the user's proxies, and the entries of environ with one of the prefixes, in any letter case.
func Passed(environ []string, prefixes ...string) []string {
	prefixes = append(prefixes, "HTTPS_PROXY=", "HTTP_PROXY=", "ALL_PROXY=")
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(entry), prefix) })
	})
}

// ReadManifest decodes a JSON or TOML file of a clone, which may begin with a byte order mark. One that is absent is no error.
func ReadManifest[Value any](path string) (value Value, found bool, err error) {
	unmarshal, limit := json.Unmarshal, int64(maxJSONBytes)
	if filepath.Ext(path) == ".toml" {
		unmarshal, limit = toml.Unmarshal, maxTOMLBytes
	}
	var text []byte
	if info, absent := os.Stat(path); absent != nil {
		return value, false, nil
	} else if info.Size() > limit {
		err = fmt.Errorf("it is larger than %d KiB", limit>>10)
	} else if text, err = os.ReadFile(path); err == nil {
		err = unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &value)
	}
	if err != nil {
		err = fmt.Errorf("its %s cannot be read (%w): tell its author", filepath.Base(path), err)
	}
	return value, true, err
}
