package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// spareLine makes a shell wait for its command, and then run that with no input.
	spareLine = `IFS= read -r -d '' BASH_EXECUTION_STRING; exec </dev/null; SECONDS=0; eval -- "$BASH_EXECUTION_STRING"`
	// maxSpareBytes is within what a pipe delivers whole or not at all. Bash reads a pipe a byte at a time, so more would gain nothing.
	maxSpareBytes = 2 << 10
	// unreadableBytes are those that bash's read takes for its own.
	unreadableBytes = "\x00\x01\x7f"
)

// shell is a bash that runs one command.
type shell struct {
	pid int
	// mark is in the environment of all that the shell starts, and tells whose an orphan is.
	mark   string
	output *os.File
	exited <-chan int
}

// spare is a shell started ahead for a cell's next command, since starting takes longer than a short command.
// It exists only while the keeper has no other process, so no command can see it or speak to it.
type spare struct {
	shell
	cell  *cell
	input *os.File
}

// shellFor starts a command, in the spare shell if that can take it.
func (k *keeper) shellFor(c *cell, line string) (sh shell, err error) {
	if s := k.spare; s != nil && s.cell == c && suitsSpare(line) {
		if _, err := s.input.WriteString(line); err == nil {
			k.spare, _ = nil, s.input.Close()
			return s.shell, nil
		}
	}
	k.dismissSpare()
	err = c.onThread(func() error {
		null, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer null.Close()
		sh, err = k.startShell(c, line, null)
		return err
	})
	return sh, err
}

// suitsSpare leaves out setsid, which detaches only when it takes the shell's place, as it does under -c and not under eval.
func suitsSpare(line string) bool {
	return len(line) <= maxSpareBytes && !strings.ContainsAny(line, unreadableBytes) && !strings.Contains(line, "setsid")
}

// readySpare gives up quietly: the next command then starts a shell of its own, and reports what fails.
func (k *keeper) readySpare(cellID int) {
	k.starting.Lock()
	defer k.starting.Unlock()
	c := k.cells[cellID]
	if c == nil || k.spare != nil || !childless() {
		return
	}
	source, input, err := os.Pipe()
	if err != nil {
		return
	}
	defer source.Close()
	s := &spare{cell: c, input: input}
	if err := c.onThread(func() (err error) {
		s.shell, err = k.startShell(c, spareLine, source)
		return err
	}); err != nil {
		_ = input.Close()
		return
	}
	k.spare = s
}

// quiet reports whether nothing that a command started is left. Another command's end may have readied a spare.
func (k *keeper) quiet() bool {
	k.starting.Lock()
	defer k.starting.Unlock()
	return k.spare != nil || childless()
}

// dismissSpare waits for the shell to go, so that it is not taken for something that a command left running.
func (k *keeper) dismissSpare() {
	if s := k.spare; s != nil {
		k.spare, _, _ = nil, s.input.Close(), s.output.Close()
		select {
		case <-s.exited:
		case <-time.After(killTime):
		}
	}
}

// startShell must be called on the cell's thread.
func (k *keeper) startShell(c *cell, line string, input *os.File) (shell, error) {
	output, sink, err := os.Pipe()
	if err != nil {
		return shell{}, err
	}
	defer sink.Close()
	argv := []string{c.Bash, "-c", line}
	if k.mechanism == Seatbelt {
		argv = append([]string{seatbeltProgram, "-p", seatbeltProfile(c.cellSpec)}, argv...)
	}
	k.started++
	sh := shell{mark: "ORKAS_COMMAND=" + strconv.Itoa(k.started), output: output}
	if sh.pid, sh.exited, err = k.spawn(argv, append(slices.Clip(c.environ), sh.mark), c.Workspace, input, sink); err != nil {
		_ = output.Close()
		if errors.Is(err, syscall.E2BIG) {
			return shell{}, errTooLong
		}
		return shell{}, fmt.Errorf("the command could not start in %s: %w", c.Workspace, err)
	}
	return sh, nil
}
