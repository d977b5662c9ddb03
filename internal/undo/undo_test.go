package undo

import (
	"strings"
	"testing"

	"orkas/internal/home"
)

const project = `mkdir -p src/deep; echo a >a; echo b >b; echo x >src/x; echo y >src/deep/y; ln -s a link`

func TestCommandsAreUndoneAndRedone(t *testing.T) {
	for _, c := range []struct{ setup, script, want string }{
		{"", `echo more >>a; rm b; echo c >c`, "M a, D b, A c"},
		{"", `touch -r a ../time; echo z >a; touch -r ../time a`, "M a"},
		{"", `sed -i s/a/z/ a; touch b`, "M a"},
		{"", `chmod 4750 a; chmod 700 src`, "M a, M src/"},
		{"", `ln -sfn b link; ln -s /nowhere broken`, "A broken, M link"},
		{"", `rm -r src`, "D src/, D src/deep/, D src/deep/y, D src/x"},
		{"", `mv src/deep lib`, "A lib/, A lib/y, D src/deep/, D src/deep/y"},
		{"", `mkdir new; mv src/deep new; echo z >>new/deep/y`, "A new/, A new/deep/, A new/deep/y, D src/deep/, D src/deep/y"},
		{"", `mv a t; mv b a; mv t b`, "M a, M b"},
		{"", `rm a; mkdir a; echo z >a/z`, "M a/, A a/z"},
		{"", `rm -r src/deep; echo z >src/deep`, "M src/deep, D src/deep/y"},
		{"", `mkdir o; echo y >o/y; rm -r src/deep; ln -s ../o src/deep`, "A o/, A o/y, M src/deep, D src/deep/y"},
		{"", `mkdir -p e/f; : >e/empty`, "A e/, A e/empty, A e/f/"},
		{"", `mkdir ro; echo z >ro/z; chmod 555 ro; rm -r src/deep`, "A ro/, A ro/z, D src/deep/, D src/deep/y"},
		{"", `ln -f a b`, "M b"},
		{"", `cp -p a c; touch -d 2001-01-01 c`, "A c"},
		{"", `echo z >$'\xff\n x'`, "A \xff\n x"},
		{"chmod 444 a", `chmod 644 a; echo z >a; chmod 444 a`, "M a"},
		{"ln a twin", `echo more >>a`, "M a, M twin"},
		{"git init -q; git add .", `echo z >a; git stash list`, "M a"},
	} {
		t.Run(c.script, func(t *testing.T) {
			w := newWorld(t, project+"\n"+c.setup)
			before := w.tree()
			w.shell(c.script)
			after := w.tree()
			w.equal("changes", w.seal(), c.want)
			w.equal("sealed again", w.seal(), c.want)
			w.restart()
			for range 2 {
				w.equal("left by undo", w.undo(false), "")
				w.equal("undone", w.tree(), before)
				w.equal("left by redo", w.redo(), "")
				w.equal("redone", w.tree(), after)
			}
			w.bash("chmod -R u+w .")
		})
	}
}

// A step is "user: script", "shell names: script", "tool names: script", or one of the last two after "other".
func (w *world) play(steps string) {
	for step := range strings.SplitSeq(steps, " | ") {
		who, script, _ := strings.Cut(step, ": ")
		words, actor := strings.Fields(who), w
		if words[0] == "other" {
			words, actor = words[1:], w.other(".")
		}
		tick()
		switch words[0] {
		case "user":
			w.user(script)
		case "shell":
			actor.shell(script, words[1:]...)
		case "tool":
			actor.tool(script, words[1:]...)
		}
	}
}

func TestWhoseChange(t *testing.T) {
	// check runs after an undo without confirmation, and confirmed after one with it.
	for _, c := range []struct{ name, steps, want, check, confirmed string }{
		{"a save between calls", "shell: echo z >a | user: echo mine >b | shell: true", "M a, M b?", "grep a a; grep mine b", "grep b b"},
		{"a new file between calls", "shell: true | user: echo mine >c | shell: true", "A c?", "grep mine c", "test ! -e c"},
		{"a save during a call elsewhere", "tool a: echo z >a; echo mine >b", "M a, M b?", "grep mine b", ""},
		{"a save before a tool's edit", "shell: true | user: echo mine >>a | tool a: echo z >>a", "M a?", "grep z a", "grep mine a; grep -L z a | grep a"},
		{"a save between two edits", "tool a: echo p >>a | user: echo mine >>a | tool a: echo z >>a", "M a?", "grep z a", "grep mine a; grep -L z a | grep a"},
		{"a save after an edit", "tool a: echo z >>a | user: echo mine >>a", "M a?", "grep mine a", ""},
		{"a save before a named removal", "shell: true | user: echo mine >>a | shell a: rm a", "D a?", "test ! -e a", "grep mine a"},
		{"a save before a refused edit", "shell: true | user: echo mine >>a | tool a: true", "M a?", "grep mine a", ""},
		{"a save that an edit reverts", "shell: true | user: echo mine >a | tool a: echo a >a", "M a?", "grep a a", "grep mine a"},
		{"a save before a move", "shell: true | user: echo mine >>a | shell: mv a c", "D a, A c?", "grep mine c", ""},
		{"a new file that a command alters", "shell: true | user: echo mine >c | shell: echo z >>c", "A c?", "grep mine c", ""},
		{"a touch before an edit", "shell: true | user: touch a | tool a: echo z >a", "M a", "grep a a", ""},
		{"edits by a command and a tool", "shell: echo p >a | tool a: echo q >a | tool a: echo r >a", "M a", "grep a a", ""},
		{"a tool's new folders", "tool p/q/r: mkdir -p p/q; echo z >p/q/r", "A p/, A p/q/, A p/q/r", "test ! -e p", ""},
		{"a tool's write through a link", "tool link: echo z >link", "M a", "grep a a", ""},
		{"a removal between calls", "shell: true | user: rm src/x | shell: true", "D src/x?", "test ! -e src/x", "grep x src/x"},
		{"a removal before a command", "shell: true | user: rm b | shell: echo z >c", "D b?, A c", "test ! -e b", ""},
		{"a removal before a tool", "shell: true | user: rm src/x | tool src/n: echo z >src/n", "A src/n, D src/x?", "", ""},
		{"a command's removal before a tool", "shell: rm src/x | tool src/n: echo z >src/n", "A src/n, D src/x", "grep x src/x", ""},
		{"a named removal before a save", "shell src/deep: rm -r src/deep | user: echo mine >src/m", "D src/deep/, D src/deep/y, A src/m?", "grep y src/deep/y", ""},
		{"a moved folder that a tool edits", "shell: mv src/deep d | tool d/y: sed -i s/y/z/ d/y", "A d/, A d/y, D src/deep/, D src/deep/y", "test ! -e d", ""},
		{"a folder that the user moves", "shell: true | user: mv src/deep d", "A d/?, A d/y?, D src/deep/?, D src/deep/y?", "grep y d/y", ""},
		{"the user's file in the turn's folder", "shell: mkdir d; echo z >d/z | user: echo mine >d/m", "A d/, A d/m?, A d/z", "grep mine d/m", "test ! -e d"},
		{"another conversation", "shell: echo z >a | other shell: echo theirs >b | shell: true", "M a, M b?", "grep theirs b", ""},
		{"an ignored file that is moved", "user: echo .env >.gitignore; echo key >.env | shell: mv .env env", "A env?, ! .env", "grep key env", ""},
		{"an ignored file that a tool edits", "user: echo .env >.gitignore; echo key >.env | tool .env: echo z >.env", "M .env", "grep key .env", ""},
		{"a tool's file in an ignored folder", "user: echo out >.gitignore | tool out/p/q: mkdir -p out/p; echo z >out/p/q", "A out/, A out/p/, A out/p/q", "test ! -e out", ""},
		{"files that become ignored", "shell: printf 'src\\nb' >.gitignore; echo z >src/x", "A .gitignore, M src/x", "grep x src/x; grep b b", ""},
		{"files that stop being ignored", "user: printf 'src\\nb' >.gitignore | shell: rm .gitignore", "D .gitignore", "", "grep y src/deep/y; grep b b"},
		{"ignored files that change as they stop", "user: echo b >.gitignore | shell: rm .gitignore; echo z >>b", "D .gitignore, ! b", "", "grep z b"},
		{"an ignored folder that is removed", "user: echo src >.gitignore | shell src: rm -r src; echo z >a", "M a, ! src/", "test ! -e src", ""},
		{"very large and special files", "shell: truncate -s 33M big a; mkfifo pipe; echo z >b", "M b, ! a, ! big, ! pipe", "", "test -s big -a -p pipe"},
		{"a path below an ignored file", "user: echo b >.gitignore | shell b/c: echo z >a", "M a", "grep b b", ""},
		{"git's own files", "shell .git/config: git init -q; echo z >a", "M a", "test -e .git/config", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, project)
			if born(w.dir) == 0 {
				t.Skip("this file system keeps no birth times")
			}
			w.play(c.steps)
			w.equal("changes", w.seal(), c.want)
			after := w.tree()
			w.undo(false)
			w.bash(c.check)
			w.undo(true)
			w.bash(c.confirmed)
			w.equal("left by redo", w.redo(), "")
			w.equal("redone", w.tree(), after)
		})
	}
}

func TestOverlappingConversations(t *testing.T) {
	w := newWorld(t, project)
	nested := w.other("src")
	done := nested.start(true)
	w.shell("echo z >a; echo z >src/x; rm src/deep/y", "src/deep/y")
	done()
	w.equal("the nested turn", nested.seal(), "D deep/y?, M x?")
	w.restart()
	w.equal("the outer turn", w.seal(), "M a, D src/deep/y?, M src/x?")
}

func TestLaterChangesAreKept(t *testing.T) {
	w := newWorld(t, project+"; mkdir ../outside")
	w.shell("echo z >a; rm b src/deep/y; mkdir d; echo z >d/z; echo z >src/x; echo z >c")
	w.seal()
	w.user("echo mine >a; echo mine >b; echo mine >d/m; chmod 600 c; rmdir src/deep; ln -s ../../outside src/deep")
	w.equal("left by undo", w.undo(true), "kept a, kept b, kept c, kept d/, kept src/deep/y")
	w.user("grep mine a; grep mine b; grep mine d/m; test ! -e ../outside/y; echo mine >src/x")
	w.equal("left by redo", w.redo(), "kept src/x")
	w.bash("grep mine src/x; grep z d/z")
}

func TestRedoLeavesWhatTheUserPutBack(t *testing.T) {
	w := newWorld(t, project)
	w.shell("echo z >a; echo z >b")
	w.seal()
	w.user("echo a >a")
	w.equal("left", w.undo(false)+w.redo(), "")
	w.equal("files", w.bash("cat a b"), "a\nz\n")
}

func TestHardLinksStayLinked(t *testing.T) {
	w := newWorld(t, "echo old >a; ln a ../twin")
	w.shell("echo longer than before >a")
	w.equal("left", w.undo(false), "")
	w.equal("the other name", w.bash("test a -ef ../twin; cat ../twin"), "old\n")
}

func TestReach(t *testing.T) {
	w := newWorld(t, "mkdir keys ../granted ../private; for d in . keys ../granted ../private; do echo old-$d >$d/f; done")
	w.options.Skip = func(relative string) bool { return relative == "keys" }
	w.options.Granted = func(path string) bool { return within(w.path("../granted"), path) }
	w.tool("mkdir ../granted/d; tee keys/f ../granted/f ../granted/d/n ../private/f <f", "keys/f", "../granted/f", "../granted/d/n", "../private/f")
	granted := w.path("../granted")
	w.equal("changes", w.seal(), "A "+granted+"/d/, A "+granted+"/d/n, M "+granted+"/f")
	w.equal("left", w.undo(false), "")
	w.equal("granted", w.bash("ls ../granted; cat ../granted/f"), "f\nold-../granted\n")
	w.equal("copies", w.bash("grep -rl -e old-keys -e old-../private ../undo || true"), "")
}

func TestPatchesApply(t *testing.T) {
	for _, apply := range []string{"git apply", "patch -p1 <"} {
		t.Run(apply, func(t *testing.T) {
			w := newWorld(t, project+`; seq 100 >n; printf 'p\r\nq\r\n' >crlf; printf end >bare; : >gone; printf '\0' >bin; ln -s a l2; cp -a . ../copy`)
			w.shell(`sed -i '5d;50s/$/x/;98a\new' n; sed -i s/q/r/ crlf; printf ing >>bare; rm gone b l2 src/x; : >empty; chmod +x a
				echo z >'two words'; echo z >$'ไทย"\t'; ln -sfn n link; echo z >l2; printf '\1' >>bin; seq 1000000 >big`)
			var text strings.Builder
			_, err := w.store.Diff(t.Context(), w.key, &text)
			w.must(err)
			for _, line := range []string{"\nBinary files a/bin and b/bin differ\n", "\nLarge files /dev/null and b/big differ\n", "\n-50\n+50x\n"} {
				if !strings.Contains(text.String(), line) {
					t.Fatalf("no %q in:\n%s", line, &text)
				}
			}
			w.must(home.Replace(w.path("../patch"), []byte(text.String())))
			w.bash("rm bin big ../copy/bin; cd ../copy; " + apply + " ../patch")
			w.equal("patched", w.other("../copy").tree(), w.tree())
		})
	}
}
