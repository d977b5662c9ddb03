package client

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"orkas/internal/bus"
	"orkas/internal/control"
)

// A long conversation is read in spans, several at once, so that reading, sending and visiting overlap.
const (
	spanEvents = 1024
	spansAhead = 2
)

// Journal reads events from the host.
func (c *Client) Journal(ctx context.Context) bus.Reader {
	return func(conversation string, after uint64, visit func(raw []byte) error) error {
		var ahead []func() ([][]byte, error)
		request := func() {
			want := control.Range{Conversation: conversation, After: after, Count: spanEvents}
			span := sync.OnceValues(func() ([][]byte, error) { return c.readSpan(ctx, want) })
			ahead, after = append(ahead, span), after+spanEvents
			go span() //nolint:errcheck // the loop gets the outcome
		}
		for request(); ; {
			lines, err := ahead[0]()
			if ahead = ahead[1:]; err != nil {
				return err
			}
			for len(lines) == spanEvents && len(ahead) < spansAhead {
				request()
			}
			for _, line := range lines {
				if err := visit(line[:len(line)-1]); err != nil {
					return err
				}
			}
			if len(lines) < spanEvents {
				return nil
			}
		}
	}
}

// readSpan returns fewer lines than are wanted only at the conversation's end.
func (c *Client) readSpan(ctx context.Context, want control.Range) (lines [][]byte, _ error) {
	for {
		page, err := Call(ctx, c, control.Read, control.Range{Conversation: want.Conversation, After: want.After + uint64(len(lines)), Count: want.Count - len(lines)})
		if lines = slices.AppendSeq(lines, bytes.Lines(page)); err != nil || len(lines) == want.Count || len(page) < control.PageBytes {
			return lines, err
		}
	}
}
