package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
)

// replay shows the conversation so far.
func (s *session) replay(ctx context.Context, c *client.Client) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fill(ctx, c, s.view)
}

func (s *session) fill(ctx context.Context, c *client.Client, v *view) error {
	return c.Journal(ctx)(string(s.id), 0, func(raw []byte) error {
		e, err := events.Decode(raw)
		if err == nil {
			err = e.Unseal(c.Blobs(ctx))
		}
		if err == nil {
			v.show(e)
		}
		return err
	})
}

// realign folds the view anew if sync has replaced what it showed, and returns its last event's number.
// The protocol cannot take text back, so the editor only gets a note.
func (s *session) realign(ctx context.Context, c *client.Client) (head uint64, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shown := s.view.last
	if shown == nil {
		return 0, nil
	}
	raw, err := client.Call(ctx, c, control.Read, control.Range{Conversation: string(s.id), After: shown.Seq - 1, Count: 1})
	if err != nil {
		return 0, err
	}
	if stored, err := events.Decode(raw); err == nil && stored.ID == shown.ID && stored.Time.Equal(shown.Time) {
		return shown.Seq, nil
	}
	fresh := newView(func(sdk.SessionUpdate) {})
	if err := s.fill(ctx, c, fresh); err != nil || fresh.last == nil { // take reports a deleted conversation
		return shown.Seq, err
	}
	fresh.send, fresh.voice, s.view = s.update, voice{send: s.update}, fresh
	fresh.voice.say(display.Rewound)
	return fresh.last.Seq, nil
}
