package launcher

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
)

const (
	maxOutput = 64 << 20
	tailBytes = 8 << 10
	// shownLines is how much of stderr goes into an error's text.
	shownLines = 6
)

// Run runs a program to its end with nothing for input, and returns its standard output, of at most 64 MiB.
// A failure comes with the output so far, and is an *ExitError if the program ran.
func Run(ctx context.Context, program Program) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p, err := Start(program)
	if err != nil {
		return nil, err
	}
	defer p.halt(0)
	defer context.AfterFunc(ctx, func() { p.halt(0) })()
	_ = p.Stdin.Close()
	output, _ := io.ReadAll(io.LimitReader(p.Stdout, maxOutput+1)) // it fails only once halted
	if len(output) > maxOutput {
		return nil, fmt.Errorf("%s wrote more than %d MiB, and was stopped", program.Argv[0], maxOutput>>20)
	}
	if err = p.Wait(); ctx.Err() != nil {
		return output, fmt.Errorf("%s was stopped: %w", program.Argv[0], context.Cause(ctx))
	}
	return output, err
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, more...)
	t.kept = append(t.kept[:0], t.kept[max(0, len(t.kept)-tailBytes):]...)
	return len(more), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
}

func lastLines(text string) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
}
