//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// gitTools makes commits of trees without writing their files. In the repository kit, `wide N MODE TYPE ID` prints
// the id of a tree that has an object N times, and `publish` commits the folder, with any such tree as "more".
const gitTools = `export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@localhost GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@localhost
wide() { seq -f "$2 $3 $4	%g" $1 | git mktree; }
blob() { head -c $1 /dev/zero | git hash-object -w --stdin; }
publish() {
	git add -A
	tree=$({ git ls-tree $(git write-tree); [ -z "$1" ] || echo "040000 tree $1	more"; } | git mktree)
	git update-ref HEAD $(git commit-tree -m change $tree)
}
mkdir -p kit; cd kit; git init -q; rm -rf * .claude-plugin; echo A kit. > SKILL.md
`

func TestLimitsOfAClone(t *testing.T) {
	const past = "past the limit of 200000 files and 2 GiB"
	index := "mkdir .claude-plugin; exec 3> .claude-plugin/marketplace.json; "
	for name, c := range map[string]struct{ kinds, script, want string }{
		"bytes":     {"pkg market", "publish $(wide 16000 100644 blob $(blob 1M))", past},
		"files":     {"pkg", "publish $(wide 1000 040000 tree $(wide 1000 040000 tree $(wide 1000 100644 blob $(blob 0))))", past},
		"folders":   {"market", "publish $(wide 1000 040000 tree $(wide 1000 040000 tree $(wide 1000 040000 tree $(git mktree < /dev/null))))", past},
		"node":      {"pkg", "truncate -s 17M package.json; publish", "package.json cannot be read (it is larger than 16384 KiB)"},
		"python":    {"pkg", "truncate -s 1M pyproject.toml; publish", "pyproject.toml cannot be read (it is larger than 256 KiB)"},
		"nesting":   {"pkg", "{ printf a=; head -c 255K /dev/zero | tr '\\0' [; } > pyproject.toml; publish", "pyproject.toml cannot be read"},
		"index":     {"market", index + "head -c 17M /dev/zero >&3; publish", "marketplace.json cannot be read (it is larger than 16384 KiB)"},
		"index-all": {"market", index + `{ echo '{"plugins":['; yes {}, | head -c 12M; echo '{}]}'; } >&3; publish`, "more than 50000 plugins"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTerminal(t, "")
			for kind := range strings.FieldsSeq(c.kinds) {
				tm.prepare(gitTools + "publish")
				tm.run(kind, "add", "kit")
				stored := "cd $ORKAS_HOME; find packages marketplaces -maxdepth 2 2> /dev/null | sort"
				before := tm.run(kind, "list") + tm.prepare(stored)
				tm.prepare(gitTools + c.script)
				tm.refuses(c.want, kind, "update")
				if after := tm.run(kind, "list") + tm.prepare(stored); after != before {
					t.Errorf("%s\nhas become\n%s", before, after)
				}
			}
		})
	}
}

func TestLimitOfADownload(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	tm.prepare(gitTools + `publish; mkdir ../bin; cat > ../bin/git <<END
#!/bin/sh
case "\$*" in *' fetch '*) truncate -s 16G .git/objects/pack/tmp_pack_1; exec sleep 600; esac
exec $(command -v git) "\$@"
END
chmod +x ../bin/git`)
	tm.env = append(tm.env, "PATH="+filepath.Join(tm.dir, "bin")+":"+os.Getenv("PATH"))
	tm.refuses("past the limit of 200000 files and 2 GiB", "pkg", "add", "kit")
	if left := tm.prepare("ls $ORKAS_HOME/packages"); left != "registry.lock" {
		t.Error(left)
	}
}

func TestLimitsOfWhatIsCopied(t *testing.T) {
	t.Parallel()
	const past = "past the limit of 20000 files, 256 MiB and 32 levels"
	tm := newTerminal(t, "when hello\nsay Hi.")
	tm.keepsItsHost()
	for _, script := range []string{"truncate -s 16G huge", "mkdir -p $(seq -s / 200)", "seq 20001 | xargs touch"} {
		tm.prepare("rm -rf .claude; mkdir -p .claude/skills/big; cd .claude/skills/big; echo Big. > SKILL.md; " + script)
		tm.refuses(past, "trust")
		tm.refuses(past, "skill", "add", ".claude/skills/big")
		tm.prints(past, "run", "hello")
	}
	tm.prepare("rm -r .claude; " + gitTools + "mkdir -p $(seq -s / 200); touch $(seq -s / 200)/file; publish")
	tm.run("market", "add", "kit")
	tm.refuses(past, "market", "install", "kit")
	if left := tm.prepare("cd $ORKAS_HOME; find skills trust marketplaces/installed -mindepth 1 ! -name registry.lock 2> /dev/null || true"); left != "" {
		t.Error(left)
	}
}

func TestLimitsOfASkillsFile(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "when hello\nsay Hi.")
	tm.keepsItsHost()
	write := func(name, text string) {
		folder := filepath.Join(tm.home, "skills", name)
		if os.MkdirAll(folder, 0o700) != nil || os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(text), 0o600) != nil {
			t.Fatal(name)
		}
	}
	write("long", fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n", strings.Repeat("n", 400<<10), strings.Repeat("d", 400<<10)))
	write("nested", "---\n{description: "+strings.Repeat("[", 1000<<10)+"\n---\nNested.")
	write("crowded", "---\n{a: ["+strings.Repeat("a,", 500<<10)+`], b: it's, "description": "Still, read"}`+"\n---\nCrowded.")
	write("huge", "Huge.")
	tm.prepare("truncate -s 16G $ORKAS_HOME/skills/huge/SKILL.md")
	long := gjson.Get(tm.run("skill", "list", "--json"), `..#(name%"nnn*")`)
	if len(long.Get("name").Str) != 64 || long.Get("description").Str != strings.Repeat("d", 1024)+"…" {
		t.Errorf("%.2000s", long.Raw)
	}
	tm.prints("Still, read", "skill", "list")
	tm.prints("larger than 1 MiB", "skill", "list")
	tm.prints("Hi.", "run", "hello")
}

func TestLimitsOfTheSearchForSkills(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "when hello\nsay Hi.")
	tm.keepsItsHost()
	tm.run("run", "hello")
	tm.prepare(`mkdir -p $ORKAS_HOME/skills; cd $ORKAS_HOME/skills; mkdir -p a/2/3/4/5/six b/2/3/4/5/6/seven
echo Found. | tee a/2/3/4/5/six/SKILL.md > b/2/3/4/5/6/seven/SKILL.md`)
	tm.prints("the search stops 6 folders down", "skill", "list")
	tm.prints("Found.", "skill", "show", "six")
	tm.prepare(`cd $ORKAS_HOME/skills; seq 10500 | xargs mkdir; for n in $(seq 1000 1999); do printf '%01000d' 0 > $n/SKILL.md; done`)
	tm.prints("the search stops after 10000 folders", "skill", "list")
	tm.prints("Hi.", "run", "hello")
	if size := len(tm.model.Requests()[1].Body) - len(tm.model.Requests()[0].Body); size < 5000 || size > 8000 {
		t.Errorf("1000 skills add %d bytes to a request", size)
	}
}

func TestLimitOfASavedScript(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, `when save
call save_skill {"name":"huge","description":"Huge","path":"huge.sh"}
then
expect UTF-8 text of up to 256 KiB
call save_skill {"name":"fits","description":"Fits","path":"fits.sh"}
then
expect Saved.
say Done.`)
	tm.keepsItsHost()
	tm.prepare("yes echo | head -c 256K | tee fits.sh > huge.sh; echo >> huge.sh; truncate -s 16G huge.sh")
	tm.prints("Done.", "run", "--approve", "all", "save")
	if saved := tm.prepare("cmp fits.sh $ORKAS_HOME/skills/fits/scripts/fits.sh; ls -A $ORKAS_HOME/skills"); saved != "fits" {
		t.Error(saved)
	}
}
