//go:build linux || darwin

package sandbox

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t testing.TB) string { return realPath(t.TempDir()) }

// lay makes files that hold "in" and their name.
func lay(t testing.TB, root string, names ...string) {
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(root+"/"+name), 0o755))
		must(t, os.WriteFile(root+"/"+name, []byte("in "+name), 0o644))
	}
}

func newPolicy(t testing.TB, terms Terms) *Policy {
	t.Helper()
	policy, err := NewPolicy(terms)
	must(t, err)
	return policy
}

func text(content string) func(*os.File) ([]byte, error) {
	return func(*os.File) ([]byte, error) { return []byte(content), nil }
}

func says(err error, want string) bool {
	return (err == nil) == (want == "") && (err == nil || strings.Contains(err.Error(), want))
}

func TestThePathCheck(t *testing.T) {
	root := tempDir(t)
	lay(t, root, "work/sub/file", "work/sub/orkas/secret", "work/sub/orkas/skills/a", "work/sub/orkas/keys/a", "work/vault/key", "work-other/file", "work-other/attached",
		"user/.ssh/key", "user/.config/orkas/key", "user/.config/app", "shown/file")
	for link, target := range map[string]string{
		"work/out": root + "/work-other", "work/in": root + "/work/sub", "work/key": "../user/.ssh/key", "alias": "work",
		"work/dangling": "../work-other/new", "work/loop": "loop", "work/deep": "sub/orkas", "swapped": "work-other",
		"work/sub/orkas/evil": root + "/user/.ssh",
	} {
		must(t, os.Symlink(target, root+"/"+link))
	}
	must(t, syscall.Mkfifo(root+"/work/pipe", 0o644))
	policy := newPolicy(t, Terms{
		Workspace: root + "/alias", OrkasHome: root + "/work/sub/orkas", UserHome: root + "/user",
		Grants: []Grant{
			{Path: root + "/user/.config"}, {Path: root + "/shown", ReadOnly: true},
			{Path: root + "/swapped"}, {Path: root + "/gone"}, {Path: "/usr"}, {Path: root + "/user/.ssh"},
		},
		Attachments: []string{root + "/work-other/attached", root + "/user/.ssh/key"}, Private: []string{root + "/work/vault"},
		Readable: []string{root + "/work/sub/orkas/skills", root + "/work/sub/orkas/evil", root + "/work/sub/orkas", root + "/work/deep/keys"},
	})
	for path, refusal := range map[string]string{
		"sub/file": "", "in/file": "", root + "/alias/sub/file": "", "out/../work/sub/file": "", "../user/.config/app": "",
		"../shown/file": "read-only", "out/attached": "read-only", "deep/skills/a": "read-only",
		"../work-other/file": "outside", "out/file": "outside", "out/new/new": "outside", "../swapped/file": "outside", "/usr/absent": "outside",
		"new/../../work-other/file": "no such file", "dangling": "link to nothing", "loop": "too many links",
		"key": "private", "deep/secret": "private", "SUB/ORKAS/secret": "private", "deep/evil/key": "private", "deep/keys/a": "private", "vault/key": "private",
		"../user/.config/orkas/key": "private", "../user/.config/gh/new": "private",
		"~/file": "not expanded", "new/": "names a folder", "pipe": "not a regular file", "pipe/x": "not a directory",
		"sub": "not a regular file", "": "empty", "a\x00b": "invalid argument",
	} {
		file, err := policy.Open(path)
		if err == nil {
			_ = file.Close()
		}
		if !says(err, strings.TrimPrefix(refusal, "read-only")) {
			t.Errorf("reading %q: got %v, want %q", path, err, refusal)
		}
		if err := policy.Update(path, true, text("new")); !says(err, refusal) {
			t.Errorf("writing %q: got %v, want %q", path, err, refusal)
		}
	}
	if entries, _ := os.ReadDir(root + "/work-other"); len(entries) != 2 {
		t.Errorf("the folder outside holds %v", entries)
	}
	for path, refusal := range map[string]string{".": "", "in/": "", "deep/skills": "", "deep": "private", "out": "outside", "pipe": "not a directory"} {
		folder, absolute, err := policy.OpenFolder(path)
		if !says(err, refusal) || err == nil && (folder.Close() != nil || policy.Hidden(absolute)) {
			t.Errorf("the folder %q: got %v, want %q", path, err, refusal)
		}
	}
	if !policy.Hidden(root+"/work/vault") || policy.Hidden(root+"/work/vault2") {
		t.Error("a walk would hide the wrong folder")
	}
	if _, err := NewPolicy(Terms{Workspace: root + "/user/.ssh", UserHome: root + "/user"}); !says(err, "cannot be there") {
		t.Errorf("a private workspace: %v", err)
	}
}

func TestCheckGrant(t *testing.T) {
	root := tempDir(t)
	lay(t, root, "user/.ssh/sub/key", "user/.config/orkas/key", "user/data/file", "orkas/skills/a")
	must(t, os.Symlink("user/.ssh", root+"/link"))
	for path, refusal := range map[string]string{
		root + "/user/data": "", root + "/user": "", root + "/link": "credentials", root + "/user/.ssh/sub": "credentials",
		root + "/user/.config/orkas": "credentials", root + "/orkas/skills": "Orkas's own", "/": "system", "/etc": "system", "/usr/lib": "system",
		root + "/user/data/file": "not a folder", root + "/absent": "not a folder",
	} {
		if got, err := CheckGrant(path, Terms{OrkasHome: root + "/orkas", UserHome: root + "/user"}); !says(err, refusal) || err == nil && got != path {
			t.Errorf("%s: got %q, %v, want %q", path, got, err, refusal)
		}
	}
}

func TestSwappedLinksLeadNowhere(t *testing.T) {
	root := tempDir(t)
	lay(t, root, "vault/file", "dir/file", "dir/leaf", "secret")
	must(t, errors.Join(os.Symlink("vault", root+"/link"), os.Symlink("secret", root+"/leaf-link"), os.Rename(root+"/dir/leaf", root+"/leaf")))
	policy := newPolicy(t, Terms{Workspace: root, Private: []string{root + "/vault", root + "/secret"}})
	var swapper sync.WaitGroup
	stop := make(chan struct{})
	swapper.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
			}
			for from, to := range map[string]string{"dir": "x", "link": "x", "leaf": "y", "leaf-link": "y"} {
				_, _ = os.Rename(root+"/"+from, root+"/"+to), os.Rename(root+"/"+to, root+"/"+from)
			}
		}
	})
	for range 5000 {
		for _, path := range []string{"x/file", "y"} {
			if file, err := policy.Open(path); err == nil {
				if content, _ := io.ReadAll(file); file.Close() != nil || !strings.HasPrefix(string(content), "in dir/") {
					t.Errorf("%s gave %q", path, content)
				}
			}
		}
	}
	close(stop)
	swapper.Wait()
	// These are the calls that follow the check, as if the link had come just after it.
	rs := policy.rules.Load()
	for _, path := range []string{"/link/file", "/link/new/file", "/leaf-link"} {
		if err := rs.update(root+path, text("new")); err == nil {
			t.Errorf("%s was written through a link", path)
		}
	}
}

func TestAnUpdateKeepsModesAndLinks(t *testing.T) {
	t.Chdir(tempDir(t))
	policy := newPolicy(t, Terms{Workspace: realPath(os.Getenv("PWD"))})
	lay(t, ".", "file")
	must(t, errors.Join(os.WriteFile("script", []byte("a longer text"), 0o750), os.Symlink("script", "link"), os.Link("file", "twin")))
	tagged := unix.Setxattr("script", "user.tag", []byte("x"), 0) == nil
	for _, path := range []string{"link", "twin", "a/b/new"} {
		must(t, policy.Update(path, false, text("new")))
	}
	if _, err := unix.Getxattr("script", "user.tag", nil); tagged && err != nil {
		t.Errorf("the attribute is lost: %v", err)
	}
	info, _ := os.Stat("script")
	if target, _ := os.Readlink("link"); readSettings("script")+readSettings("file")+readSettings("a/b/new") != "newnewnew" || info.Mode() != 0o750 || target != "script" {
		t.Errorf("the script is %q with mode %v, its link leads to %q, and the twin is %q", readSettings("script"), info.Mode(), target, readSettings("file"))
	}
	must(t, os.Chmod("script", 0o444))
	if err := policy.Update("link", false, text("newer")); os.Geteuid() != 0 && !says(err, "permission denied") {
		t.Errorf("a read-only file: %v", err)
	}
}

func TestParallelUpdatesLoseNothing(t *testing.T) {
	root := tempDir(t)
	lay(t, root, "a", "b")
	must(t, errors.Join(os.Symlink("a", root+"/link"), os.Link(root+"/b", root+"/twin")))
	var agents sync.WaitGroup
	for _, path := range []string{"a", "link", "b", "twin"} {
		policy := newPolicy(t, Terms{Workspace: root})
		agents.Go(func() {
			for range 30 {
				if err := policy.Update(path, false, func(old *os.File) ([]byte, error) {
					content, err := io.ReadAll(old)
					return append(content, '+'), err
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	agents.Wait()
	if all := readSettings(root+"/a") + readSettings(root+"/b"); strings.Count(all, "+") != 120 {
		t.Errorf("the files hold %q", all)
	}
}

// repositories makes a repository with a nested one, a bare one, a submodule, a linked worktree and hooks of its own.
const repositories = `
git init -q . && git commit -q --allow-empty -m first
git init -q deep/er/nested && git -C deep/er/nested commit -q --allow-empty -m first
git init -q --bare bare.git
git -c protocol.file.allow=always submodule -q add ./deep/er/nested libs/module
git worktree add -q linked
mkdir -p .husky/_ && printf '\357\273\277[Core]\r\n\tHooksPath = ".husky/_" ; why\r\n' > shared.cfg
git config include.path ../shared.cfg
touch script && ln -s ../../script .git/hooks/pre-rebase
mkdir common && git -C deep/er/nested config core.hooksPath ../../../common/`

var guardedFiles = []string{
	".git/config", ".git/hooks/pre-commit", "deep/er/nested/.git/config", "deep/er/nested/.git/hooks/post-merge", "bare.git/hooks/update",
	"libs/module/.git", ".git/modules/libs/module/config", ".git/modules/libs/module/hooks/pre-push",
	"linked/.git", ".git/worktrees/linked/commondir", ".husky/_/pre-commit", "shared.cfg", "script", "common/pre-push",
}

func TestGuard(t *testing.T) {
	root := tempDir(t)
	lay(t, root, "work/dotfiles/zshrc", "user/.bashrc")
	must(t, os.Symlink("../work/dotfiles/zshrc", root+"/user/.zshrc"))
	setUp := exec.Command("bash", "-ec", repositories+"; ln -s .git/hooks alias")
	setUp.Dir, setUp.Env = root+"/work", []string{"PATH=" + os.Getenv("PATH"), "EMAIL=a@example.com", "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A"}
	if output, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	policy := newPolicy(t, Terms{Workspace: root + "/work", UserHome: root + "/user"})
	for _, path := range append([]string{"alias/pre-push", ".git/HOOKS/x", ".git/commondir", ".git/config.worktree", "dotfiles/zshrc"}, guardedFiles...) {
		if err := policy.Update(path, false, text("x")); policy.Guard(path, true) == "" || !says(err, "consent") {
			t.Errorf("%s is not guarded: %v", path, err)
		}
		if (policy.Guard(path, false) != "") != (path == "dotfiles/zshrc") {
			t.Errorf("reading %s: %q", path, policy.Guard(path, false))
		}
	}
	for _, path := range []string{"config", "hooks/x", ".git/info/exclude", ".gitignore", ".bashrc", "fresh/.git/config", "linked/file"} {
		if reason, err := policy.Guard(path, true), policy.Update(path, false, text("x")); reason != "" || err != nil {
			t.Errorf("%s is guarded: %v", path, err)
		}
	}
	must(t, policy.Update(".git/hooks/pre-commit", true, text("x")))
	if policy.Broad() || !policy.Hidden(root+"/work/dotfiles/zshrc") {
		t.Error("a project is broad, or a walk would read a start-up file")
	}

	for _, terms := range []Terms{{Workspace: "/"}, {Workspace: root + "/user"}, {Workspace: root + "/work", Grants: []Grant{{Path: root + "/user"}}}} {
		terms.UserHome = root + "/user"
		policy := newPolicy(t, terms)
		if _, err := policy.Resolve("/usr/lib"); err == nil || !policy.Broad() || policy.Guard(root+"/user/new", true) == "" || policy.Guard(root+"/user/new", false) != "" {
			t.Errorf("%+v is not treated as broad", terms)
		}
	}
}

func TestTheSeatbeltProfile(t *testing.T) {
	spec := &cellSpec{Temp: "/o/t", Cache: "/o/c", Rules: rules{}.with(writable, `/w "x"`).
		with(guarded, `/w "x"/.git/hooks`).with(private, "/o", `/w "x"/vault`).with(readable, "/o/skills")}
	rest := seatbeltProfile(spec)
	if strings.Contains(rest, `"*:*"`) || strings.Count(rest, "(") != strings.Count(rest, ")") {
		t.Errorf("the profile is open or unbalanced:\n%s", rest)
	}
	for _, line := range []string{
		"(deny default)", `(deny file-read* file-write* (subpath "/o"))`, `(allow file-read* file-write* (subpath "/o/c/own"))`,
		`(allow file-read* (subpath "/o/skills"))`, `(allow file-read* file-write* (subpath "/w \"x\""))`,
		`(deny file-write* (subpath "/w \"x\"/.git/hooks"))`, `(deny file-read* file-write* (subpath "/w \"x\"/vault"))`,
		`(deny file-write-unlink (literal "/w \"x\"/.git"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			t.Fatalf("%s is missing or out of order", line)
		}
	}
	if spec.Access.Network = true; !strings.Contains(seatbeltProfile(spec), `(remote ip "*:*")`) {
		t.Error("the network stays closed")
	}
}
