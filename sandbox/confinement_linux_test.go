package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestWhatCommandsReach(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		holder := exec.Command("sleep", "300")
		holder.Env = []string{"KEY=the-key"}
		must(t, holder.Start())
		defer func() { _, _ = holder.Process.Kill(), holder.Wait() }()
		lay(t, w.root, "orkas/secret", "orkas/skills/s")
		w.terms.Readable = append(w.terms.Readable, w.root+"/orkas/skills")
		x := w.turn()
		x.can("cat sub/file ~/notes ../shown/file ../other/attached ../orkas/skills/s /etc/passwd && ls / > /dev/null && echo x > /dev/stdout",
			"mkdir d; echo x > d/f; mv d/f .; cp f ../granted/; cat <(echo x) /dev/stdin; head -c1 /dev/urandom",
			"mkdir -p $TMPDIR/d $XDG_CACHE_HOME/d $GOCACHE && mktemp", "! env | grep the-key", fmt.Sprint("test $(id -u) = ", os.Geteuid()))
		x.cannot("echo x > ~/new", "rm ~/notes", "echo x > ../shown/file", "echo x > ../other/attached", "echo x > ../orkas/skills/s",
			"ln ~/notes .", "cat ~/.ssh/key", "cat ~/.netrc", "cat ~/.bashrc", "cat ~/.config/orkas/key", "cat ../orkas/secret",
			"ln -s ~/.ssh/key k && cat k", "mknod disk b 7 0", "read x < /dev/tty", "cat /proc/$PPID/environ", "ls /proc/$PPID/root/",
			fmt.Sprintf("grep the-key /proc/%d/environ", holder.Process.Pid))
		x.do(Command{Line: "echo x > ../other/new"})
		if _, err := os.Stat(w.root + "/other/new"); err == nil {
			t.Error("a command wrote outside")
		}
		if w.mechanism == Namespaces || landlockVersion() >= scopesSince {
			x.cannot(fmt.Sprint("kill -0 ", holder.Process.Pid))
		}
		if w.mechanism == Namespaces {
			name := "/tmp/" + newName("private")
			x.can("echo x > "+name+" && echo x > /dev/shm/x", "helper pty", "kill $PPID; cat "+name)
			x.cannot("chmod 600 ~/notes", "umount -l ~/.ssh", "test -e /dev/kmsg", "test -w /proc/sys/kernel/core_pattern")
			if _, err := os.Stat(name); err == nil {
				t.Error("/tmp is the machine's")
			}
		}
		// Credentials that are saved or replaced during the turn.
		w.outside("mkdir ~/.aws; echo x > ~/.aws/key; echo x > ~/n; mv ~/n ~/.netrc")
		x.cannot("cat ~/.aws/key", "cat ~/.netrc")
	})
}

func TestPrivatePathsInsideTheWorkspace(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.terms.Workspace = w.root + "/user"
		lay(t, w.root, "user/project/file", "user/.config/app/file")
		x := w.turn()
		x.can("echo x > project/new && echo x >> notes && echo x > .config/app/new")
		x.cannot("cat .ssh/key", "echo x > .ssh/new", "mv .ssh project/", "mv .config elsewhere", "cat .config/orkas/key", "echo x >> .bashrc", "rm .bashrc")
		if result := x.do(Command{Line: "cat .bashrc"}); !result.Blocked.Guarded {
			t.Errorf("got %+v", result)
		}
		x.expect(true, Access{Guarded: true}, "cat .bashrc && echo x >> .bashrc")
		x.expect(false, Access{Guarded: true, Network: true, Unconfined: true}, "cat .ssh/key")
		if w.mechanism == Namespaces {
			x.can("echo x > new")
			if changes := x.do(Command{Line: "echo x > .zshrc"}).Changes; len(changes) != 1 {
				t.Errorf("a new start-up file gave %+v", changes)
			}
		}
	})
}

func TestTheWholeFileSystemAsTheWorkspace(t *testing.T) {
	onEach(t, func(_ *testing.T, w *world) {
		w.terms.Workspace = "/"
		x := w.turn()
		x.can("echo x > " + w.root + "/other/new && test -e " + w.root + "/other/file")
		x.cannot("cat ~/.ssh/key")
		if w.mechanism == Namespaces {
			x.cannot("test -w /etc", "test -w /usr/lib")
		}
	})
}

func TestSockets(t *testing.T) {
	for name, version := range map[string]int{"this kernel": landlockVersion(), "Landlock 5": min(5, landlockVersion()), "no Landlock": 0} {
		t.Run(name, func(t *testing.T) {
			defer func(actual func() int) { landlockVersion = actual }(landlockVersion)
			landlockVersion = func() int { return version }
			onEach(t, testSockets)
		})
	}
}

func testSockets(t *testing.T, w *world) {
	t.Chdir(w.work) // socket paths are short
	dial := func(network, address string) string {
		if network == "udp" || network == "unixgram" {
			conn, err := net.ListenPacket(network, address)
			must(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			return "helper dial " + network + " " + conn.LocalAddr().String()
		}
		listener, err := net.Listen(network, address)
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		return "helper dial " + network + " " + listener.Addr().String()
	}
	local := []string{dial("unix", "in.sock"), dial("unix", "../user/out.sock"), dial("unix", "@"+newName("test")), dial("unixgram", "gram.sock"), "helper pair gram.sock"}
	tcp, udp := dial("tcp", "127.0.0.1:0"), dial("udp", "127.0.0.1:0")
	w.outside(strings.Join(local, ";"))
	x := w.turn()
	x.cannot(local...)
	x.expect(false, Access{Network: true}, local...)
	x.expect(landlockVersion() >= unixSocketsSince, Access{}, "helper self unix own.sock", "cd $TMPDIR; helper self unix s", "helper self unix @own")
	x.expect(w.mechanism == Namespaces, Access{}, "helper self tcp 127.0.0.1:0", udp, "test $(grep -c : /proc/net/dev) = 1 && helper self tcp localhost:0")
	if result := x.do(Command{Line: tcp}); result.ExitCode == 0 || !result.Blocked.Network || !strings.Contains(result.Hint, `access: "network"`) {
		t.Errorf("a server of the machine's gave %+v", result)
	}
	x.expect(true, Access{Network: true}, tcp, udp)
	x.cannot(tcp)
}

func TestHints(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		x := w.turn()
		for line, hint := range map[string]string{
			"touch ~/new": "orkas grant add", "cat ~/.ssh/key": "credentials", "cat absent": "", "false": "", "echo Permission denied": "",
			"echo 'curl: (6) Could not resolve host: a.example'; false": `"network"`,
		} {
			if got := x.do(Command{Line: line}).Hint; (got == "") != (hint == "") || !strings.Contains(got, hint) {
				t.Errorf("%s: got %q, want %q", line, got, hint)
			}
		}
	})
}

func TestGitHooksAndSettings(t *testing.T) {
	onEach(t, func(t *testing.T, w *world) {
		w.outside(repositories + "; echo exit > .git/hooks/kept; chmod +x .git/hooks/kept")
		state := "find . -path '*hooks/*' -type f -printf '%p %m\n' -o -name commondir -print | sort; for f in " + strings.Join(guardedFiles, " ") + "; do cat $f 2>&1 || true; done"
		before := w.outside(state)
		x := w.turn()
		lines := []string{"git config core.fsmonitor x", "rm .git/hooks/kept", "chmod -x .git/hooks/kept", "echo . > .git/commondir",
			"mv .husky h && mkdir -p .husky/_ && echo x > .husky/_/pre-push", "ln .git/config twin && echo '#' >> twin",
			"mv .git g && cp -a g .git && echo x > .git/hooks/new"}
		for _, path := range guardedFiles {
			lines = append(lines, "echo '#' >> "+path)
		}
		for _, line := range lines {
			result := x.do(Command{Line: line})
			if prevented := w.mechanism == Namespaces && line != "echo . > .git/commondir"; prevented != result.Blocked.Guarded && !strings.HasPrefix(line, "ln") ||
				prevented != (result.ExitCode != 0) || prevented != (len(result.Changes) == 0) {
				t.Errorf("%s: %+v", line, result)
			}
			must(t, x.Revert(result.Changes))
		}
		if after := w.outside("rm -rf g h twin; " + state); after != before {
			t.Errorf("before:\n%s\nafter:\n%s", before, after)
		}
		x.can("echo x > f; git add f; git commit -m x; git -C libs/module commit --allow-empty -m x; git mv f deep/er/")
		x.expect(true, Access{Guarded: true}, "git config a.b c && git config a.c d")
		must(t, x.policy.Update(".git/hooks/agreed", true, text("x")))
		x.can("true")
		if result := x.do(Command{Line: "echo '#' >> .git/config"}); result.ExitCode == 0 && len(result.Changes) == 0 {
			t.Error("settings that were replaced are no longer guarded")
		}
	})
}

func TestAChangeAfterTheLastCommandIsFound(t *testing.T) {
	w := newWorld(t, Landlock)
	w.outside("git init -q")
	x := w.turn()
	x.can("(until [ -e go ]; do sleep 0.01; done; mv .git g; ln -s ~ .git; touch done) &> /dev/null &")
	w.outside("touch go; until [ -e done ]; do sleep 0.01; done")
	changes := x.Close()
	if !slices.ContainsFunc(changes, func(c Change) bool { return c.Path == w.work+"/.git" && c.Before == nil }) {
		t.Fatalf("got %+v", changes)
	}
	must(t, x.Revert(changes))
	w.outside("test ! -L .git; test -e ~/notes")
}

func TestGitWorksWithoutAsking(t *testing.T) {
	onEach(t, func(_ *testing.T, w *world) {
		const commit = "echo $PWD > f && git add f && git commit -m f && ! git status --short | grep '^ D'"
		w.turn().can("git init && git config user.name A && git add sub && git commit -m first", "git config a.b c")
		w.outside("git worktree add -q ../linked; git clone -q . ../source; git -c protocol.file.allow=always submodule -q add ../source module; git commit -qm m")
		w.outside("echo gitdir: $PWD/.git/worktrees/linked > ../other/.git")
		for _, dir := range []string{"work", "work/sub", "linked", "linked/sub", "work/module"} {
			w.terms.Workspace = w.root + "/" + dir
			x := w.turn()
			x.can(commit)
			result := x.do(Command{Line: `echo x > "$(git rev-parse --git-path hooks)/pre-push"`})
			if must(w, x.Revert(result.Changes)); result.ExitCode == 0 && len(result.Changes) == 0 {
				w.Errorf("from %s the hooks are open", dir)
			}
		}
		w.terms.Workspace = w.work + "/sub"
		w.turn().cannot("echo x > ../f")
		w.terms.Workspace = w.root + "/other"
		w.turn().cannot("echo x >> ../work/.git/description")
	})
}

func TestTheMechanismIsTriedAndNotAssumed(t *testing.T) {
	if _, inside := os.LookupEnv("SANDBOX_TEST_AS"); !inside && fallback() == Landlock {
		again(t, nil, "without-mounts", "-test.run="+t.Name())
		again(t, nil, "without-landlock", "-test.run="+t.Name())
		return
	}
	want := map[string]Mechanism{"without-mounts": Landlock, "without-landlock": None}[os.Getenv("SANDBOX_TEST_AS")]
	if want == "" {
		t.Skip("there is nothing to take away")
	}
	shells := NewShells(tempDir(t))
	x := turn{shells.Executor(newPolicy(t, Terms{Workspace: tempDir(t)}), append(os.Environ(), "KEY=the-key"), ""), t}
	defer x.Close()
	if _, err := x.Run(t.Context(), Command{Line: "true"}); (err != nil) != (want == None) || x.Unconfined() != (want == None) {
		t.Errorf("without consent: %v", err)
	}
	x.expect(true, Access{Unconfined: true}, "! env | grep the-key")
	if _, err := x.Run(t.Context(), Command{Line: "true"}); (err != nil) != (want == None) {
		t.Errorf("after consent to another command: %v", err)
	}
	if got := Probe(); got != want || len(got.Weaknesses()) == 0 {
		t.Errorf("got %s, want %s", got, want)
	}
}
