package replica

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

// caseBlind opens the lower-case names of a disk by any spelling.
type caseBlind struct{ disk fs.FS }

func (c caseBlind) Open(name string) (fs.File, error) { return c.disk.Open(strings.ToLower(name)) }

func TestANameInAnotherCaseIsAnotherFile(t *testing.T) {
	disk := fstest.MapFS{"notes/été.md": {}, "notes/12": {}}
	for name, want := range map[string]string{
		"notes/été.md": "", "notes/12": "", "notes/new.md": "", "Other/new.md": "",
		"notes/Été.md": "notes/Été.md", "notes/ÉTÉ.MD": "notes/ÉTÉ.MD", "Notes/été.md": "Notes", "Notes/new.md": "Notes",
	} {
		if got := misspelt(caseBlind{disk}, name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		} else if got := misspelt(disk, name); got != "" {
			t.Errorf("%s, where case counts: got %q", name, got)
		}
	}
}
