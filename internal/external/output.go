package external

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
)

// maxLineBytes bounds one message from an agent or to the bridge.
const maxLineBytes = 10 << 20

var errLongLine = fmt.Errorf("it sent a message of more than %d MiB", maxLineBytes>>20)

// errGone means that the agent's output has ended.
var errGone = errors.New("it ended before its answer")

// output is the state of what an agent writes.
type output struct {
	// ended is closed once lost says why nothing more will be read.
	ended chan struct{}
	lost  error
}

// await returns the next outcome, or why none will come.
func (o *output) await(ctx context.Context, outcome chan error) error {
	select {
	case err := <-outcome:
		return err
	case <-o.ended:
		select {
		case err := <-outcome: // its last words
			return err
		default:
			return o.lost
		}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// settle passes on an outcome, unless the one before it is still there because nobody waits.
func settle(outcome chan error, failed bool, reason string) {
	var err error
	if failed {
		err = errors.New(reason)
	}
	select {
	case outcome <- err:
	default:
	}
}

// eachLine returns why the lines ended.
func eachLine(from io.Reader, take func(line []byte)) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		take(lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errLongLine
	}
	return errGone
}
