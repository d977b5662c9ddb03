package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"orkas/internal/control"
	"orkas/internal/undo"
	"orkas/sandbox"
)

// maxPatchBytes keeps a patch within one answer.
const maxPatchBytes = 48 << 20

func (h *Host) turnOf(ref control.TurnRef) (undo.Key, error) {
	if ref.Turn != 0 {
		return undo.Key{Conversation: ref.Conversation, Turn: ref.Turn}, nil
	}
	return h.undo.Latest(h.leaving, ref.Conversation)
}

func (h *Host) changes(ref control.TurnRef) (control.TurnChanges, error) {
	key, err := h.turnOf(ref)
	var changes undo.Changes
	if err == nil {
		changes, err = h.undo.Diff(h.leaving, key, io.Discard)
	}
	if errors.Is(err, undo.ErrNothing) {
		return control.TurnChanges{}, nil
	}
	answer := control.TurnChanges{Turn: key.Turn, Undone: changes.Undone}
	for _, change := range changes.Files {
		answer.Files = append(answer.Files, control.FileChange{Path: change.Path, Change: string(change.Kind), Doubtful: change.Doubtful})
	}
	for _, gap := range changes.Uncovered {
		answer.Files = append(answer.Files, control.FileChange{Path: gap.Path, Change: control.Uncovered, Reason: gap.Reason})
	}
	return answer, err
}

var errPatchSize = fmt.Errorf("the patch is larger than %d MiB: `orkas diff --json` lists the files", maxPatchBytes>>20)

// boundedBuffer keeps what there is room for.
type boundedBuffer struct {
	content bytes.Buffer
	room    int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	n, _ := b.content.Write(p[:min(len(p), b.room-b.content.Len())])
	if n < len(p) {
		return n, errPatchSize
	}
	return n, nil
}

func (h *Host) patch(ref control.PatchRef) ([]byte, error) {
	patch := boundedBuffer{room: cmp.Or(ref.Bytes, maxPatchBytes)}
	_, err := h.undo.Diff(h.leaving, undo.Key{Conversation: ref.Conversation, Turn: ref.Turn}, &patch)
	if ref.Bytes > 0 && errors.Is(err, errPatchSize) {
		err = nil
	}
	return patch.content.Bytes(), err
}

func (h *Host) revert(request control.Reversal) (files []control.FileChange, err error) {
	if err := h.atRest(request.Conversation); err != nil {
		return nil, err
	}
	key := undo.Key{Conversation: request.Conversation, Turn: request.Turn}
	var outcomes []undo.Outcome
	if request.Redo {
		outcomes, err = h.undo.Redo(h.leaving, key)
	} else {
		outcomes, err = h.undo.Undo(h.leaving, key, request.Confirmed)
	}
	for _, outcome := range outcomes {
		files = append(files, control.FileChange{Path: outcome.Path, Change: string(outcome.Status), Reason: outcome.Reason, Doubtful: outcome.Status == undo.Doubtful})
	}
	return files, err
}

func (h *Host) jobs(control.Nothing) ([]sandbox.Job, error) { return h.shells.Jobs(), nil }

func (h *Host) stopJob(id string) (control.Nothing, error) {
	return control.Nothing{}, h.shells.Stop(id)
}
