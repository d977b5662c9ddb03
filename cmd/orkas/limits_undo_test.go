//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
)

// changedBy returns a terminal in which a turn has run a command, in a workspace that another prepared.
func changedBy(t *testing.T, prepare, command string) *terminal {
	tm := newTerminal(t, fmt.Sprintf("when change\ncall bash {\"command\":%q}\nthen\nnever Error:\nsay Changed.", command))
	tm.bash(prepare)
	tm.run("run", "--approve", "all", "change")
	t.Cleanup(func() { tm.bash(`[ $(grep -c 'host started' '` + tm.home + `/host.log') = 1 ]`) })
	return tm
}

func (tm *terminal) changesInclude(wants ...string) {
	tm.t.Helper()
	output, err := tm.command("diff").CombinedOutput()
	for _, want := range wants {
		if err != nil || !strings.Contains(string(output), want) {
			tm.t.Errorf("orkas diff: %v, without %q in:\n%.2000s", err, want, output)
		}
	}
}

func TestLimitsOfAFileForUndo(t *testing.T) {
	t.Parallel()
	tm := changedBy(t, `truncate -s 16G huge; truncate -s 31M large; yes '' | head -c 4M > lines; echo old > small; seq 300000 > long`,
		`echo more >> huge; echo more >> large; yes | head -c 4M > lines; echo new > small; echo end >> long`)
	tm.changesInclude(`"huge" is not covered: it is larger than 32 MiB`, "Large files a/large and b/large differ", "a/lines", " 300000\n+end\n", "-old\n+new")
	tm.run("undo", "--all")
	tm.bash(`[ "$(stat -c %s huge large | xargs) $(cat small lines)" = "17179869189 32505856 old" ]`)
}

func TestLimitOfAPatch(t *testing.T) {
	t.Parallel()
	tm := changedBy(t, `yes $(seq 1000) | head -c 4M > seed`, `for i in $(seq 100); do ln seed copy$i; done`)
	tm.refuses("larger than 48 MiB", "diff")
	tm.run("undo", "--all")
	tm.bash(`[ "$(ls)" = seed ]`)
}

func testExcessiveWorkspace(t *testing.T, fill string) {
	tm := changedBy(t, "echo old > named; "+fill, "echo new > named")
	tm.changesInclude("more than 200000 files or 2048 MiB", "-old\n+new")
	tm.run("undo", "--all")
	tm.bash(`[ $(cat named) = old ]`)
}

func TestLimitOfBytesForUndo(t *testing.T) {
	t.Parallel()
	testExcessiveWorkspace(t, "truncate -s 30M $(seq 500)")
}

func TestLimitOfFilesForUndo(t *testing.T) {
	slowLimit(t)
	testExcessiveWorkspace(t, "mkdir 0; (cd 0; touch $(seq 1000)); for i in $(seq 250); do cp -al 0 $i; done")
}

func TestLimitOfTurnsForUndo(t *testing.T) {
	slowLimit(t)
	tm := changedBy(t, "true", "echo more >> file")
	for range 510 {
		tm.run("run", "change")
	}
	tm.run("undo", "--all")
	tm.bash(`[ $(ls '` + tm.home + `/undo/turns' | wc -l) = 500 ]; [ $(wc -l < file) = 510 ]`)
}
