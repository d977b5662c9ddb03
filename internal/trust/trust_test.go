//go:build unix

package trust

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"orkas/internal/home"
)

func sh(t *testing.T, dir, line string) {
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", line, err, output)
	}
}

func TestAnyChangeEndsTrust(t *testing.T) {
	for change, trusted := range map[string]bool{
		"touch .mcp.json; echo x > other; echo x > .claude/settings.json": true,

		"cp -p .mcp.json was; echo 2 > .mcp.json; touch -r was .mcp.json": false,
		"echo x > .claude/skills/a/new":                                   false,
		"rm .claude/skills/a/run":                                         false,
		"mv .claude/skills/a .claude/skills/b":                            false,
		"chmod +x .claude/skills/a/run":                                   false,
		"mkdir -p .agents/skills/b; echo x > .agents/skills/b/SKILL.md":   false,
		"echo 2 > linked.md":                                              false,
	} {
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			w := Workspace{home.Home(t.TempDir()), t.TempDir()}
			sh(t, w.Path, `mkdir -p .claude/skills/a .claude/agents; echo 1 | tee .mcp.json .claude/skills/a/run linked.md
				ln -s ../../linked.md .claude/agents/a.md; ln -s / .claude/skills/out; mkfifo .claude/skills/pipe; ln -s . .claude/skills/loop`)
			review, err := w.Review()
			if err != nil || len(review.Files) != 3 || len(review.LeftOut) != 3 || w.MCP() != nil {
				t.Fatalf("before trust: %+v, %v, %q", review, err, w.MCP())
			}
			time.Sleep(60 * time.Millisecond) // so that stamps are recorded
			if err := w.Trust(review.Digest); err != nil {
				t.Fatal(err)
			}
			copied, _ := w.Folder()
			sh(t, w.Path, change)
			if dir, warning := w.Folder(); (dir != "") != trusted || (warning == nil) != trusted || (w.MCP() != nil) != trusted {
				t.Errorf("after it: %q, %v", dir, warning)
			} else if text, _ := os.ReadFile(filepath.Join(copied, MCPFile)); string(text) != "1\n" {
				t.Errorf("the copy has %q", text)
			} else if err := w.Trust(review.Digest); (err == nil) != trusted {
				t.Errorf("trusting what was shown before gives %v", err)
			}
		})
	}
}

func TestTheUsersOwnSkillsNeedNoTrust(t *testing.T) {
	w := Workspace{home.Home(t.TempDir()), t.TempDir()}
	t.Setenv("HOME", w.Path)
	sh(t, w.Path, "mkdir -p .claude/skills/a; echo A > .claude/skills/a/SKILL.md")
	if dir, warning := w.Folder(); dir != "" || warning != nil {
		t.Errorf("got %q, %v", dir, warning)
	}
}

func TestALinkIntoTheHomeIsNeverCopied(t *testing.T) {
	path := t.TempDir()
	w := Workspace{home.Home(path + "/home"), path}
	sh(t, path, "mkdir -p home .agents/skills; echo s > home/secret; ln -s ../../home/secret .agents/skills/note")
	review, _ := w.Review()
	if err := w.Trust(review.Digest); err == nil || !strings.Contains(err.Error(), "leads into Orkas's home") {
		t.Errorf("got %v", err)
	}
}

func TestTheServersAreShownLegiblyOrNotAtAll(t *testing.T) {
	w := Workspace{home.Home(t.TempDir()), t.TempDir()}
	sh(t, w.Path, `printf '\377\376{\0}\0' > .mcp.json`)
	if review, err := w.Review(); review.MCP != "{}" {
		t.Errorf("UTF-16 is shown as %q, %v", review.MCP, err)
	}
	if err := os.Truncate(filepath.Join(w.Path, MCPFile), maxMCPBytes+1); err != nil {
		t.Fatal(err)
	}
	_, err := w.Review()
	_, warning := w.Folder()
	for _, err := range []error{err, warning, w.Trust("")} {
		if err == nil || !strings.Contains(err.Error(), "larger than 1 MiB") {
			t.Errorf("got %v", err)
		}
	}
}
