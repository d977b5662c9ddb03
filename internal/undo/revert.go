package undo

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
)

// Undo puts back what a turn changed: its own changes, and the doubtful ones if
// confirmed. It keeps whatever has changed since. Run again, it finishes what is left.
func (s *Store) Undo(ctx context.Context, key Key, confirmed bool) ([]Outcome, error) {
	return s.revert(ctx, key, true, confirmed)
}

// Redo makes again the changes that Undo put back, and keeps whatever has changed since.
func (s *Store) Redo(ctx context.Context, key Key) ([]Outcome, error) {
	return s.revert(ctx, key, false, true)
}

// move takes a path from one side of its change to the other.
type move struct {
	*change
	from, to entry
	// resumed means that an earlier move may have left the path between the two.
	resumed bool
	// touched means that this move has altered the path, and settled that it found nothing to do.
	touched, settled bool
	err              error
}

var errUnconfirmed = errors.New("not confirmed")

func (s *Store) revert(ctx context.Context, key Key, undo, confirmed bool) ([]Outcome, error) {
	c, err := s.lock(key.Conversation)
	if err != nil {
		return nil, err
	}
	defer s.unlock(c)
	r, err := s.sealed(ctx, c, key)
	if err != nil {
		return nil, err
	}
	var moves []*move
	for i := range r.Changes {
		changed := &r.Changes[i]
		m := &move{change: changed, from: changed.After, to: changed.Before, resumed: changed.Moving}
		if begun := changed.Undone || changed.Moving; !undo && !begun {
			continue
		} else if !undo {
			m.from, m.to = m.to, m.from
		} else if changed.Doubtful && !confirmed && !begun {
			m.err = errUnconfirmed
		}
		changed.Moving = m.err == nil
		moves = append(moves, m)
	}
	dir := s.turnDir(key)
	if err := save(filepath.Join(dir, changesFile), r); err != nil {
		return nil, err
	}
	files := restorer{&cursor{workspace: r.Workspace}, dir}
	defer files.close()
	if err := files.apply(ctx, moves); err != nil {
		return nil, err
	}

	var outcomes []Outcome
	for _, m := range moves {
		// What an earlier Undo put back is not news.
		if !undo || !m.Undone || m.touched {
			outcomes = append(outcomes, m.outcome(r.Workspace))
		}
		if m.err == nil && (m.touched || m.resumed || !undo) {
			m.Undone = undo
		}
		m.Moving = m.err != nil && (m.touched || m.resumed)
	}
	r.Undone = undo
	return outcomes, save(filepath.Join(dir, changesFile), r)
}

func (m *move) outcome(workspace string) Outcome {
	kept := Outcome{Path: m.label(workspace), Status: Kept}
	var failed *fs.PathError
	switch {
	case m.err == nil:
		kept.Status = Restored
	case errors.Is(m.err, errUnconfirmed):
		kept.Status = Doubtful
	case errors.Is(m.err, syscall.ENOTEMPTY):
		kept.Reason = "it holds other files"
	case errors.Is(m.err, fs.ErrNotExist) || errors.Is(m.err, syscall.ENOTDIR):
		kept.Reason = "its folder is gone"
	case errors.As(m.err, &failed):
		kept.Reason = failed.Err.Error()
	default:
		kept.Reason = m.err.Error()
	}
	return kept
}

// apply removes from the bottom up, makes from the top down, and then sets the
// folders' modes, which may forbid the rest.
func (r *restorer) apply(ctx context.Context, moves []*move) error {
	backward := slices.Clone(moves)
	slices.Reverse(backward)
	pass := func(moves []*move, step func(*move) error) {
		for _, m := range moves {
			if m.err == nil && !m.settled && ctx.Err() == nil {
				m.err = step(m)
			}
		}
	}
	pass(moves, r.unlock)
	pass(backward, r.remove)
	// Each new file waits for a sync, and syncs at the same time share the wait.
	var files []*move
	pass(moves, func(m *move) error {
		if m.to.hasContent() && !r.inPlace(m) {
			files = append(files, m)
			return nil
		}
		return r.write(m)
	})
	_ = inParallel(ctx, r.workspace, len(files), 16, func(c *cursor, i int) {
		files[i].err = (&restorer{c, r.dir}).write(files[i])
	})
	pass(backward, r.lock)
	return ctx.Err()
}
