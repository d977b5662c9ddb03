package chat

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"orkas/internal/client"
	"orkas/internal/control"
	"orkas/internal/display"
)

// maxPatchBytes keeps a large patch from washing the conversation out of the scrollback.
const maxPatchBytes = 256 << 10

// onChanges prints what a job has to say of the latest turn that changed files.
func (m *model) onChanges(do func(*talk, control.TurnRef, control.TurnChanges) ([]string, error)) {
	t, begun := m.talk, m.talk.state.Floor.Turn > 0
	m.do(func() (_ change, err error) {
		var changes control.TurnChanges
		if begun {
			changes, err = client.Call(t.ctx, t.client, control.Changes, control.TurnRef{Conversation: t.id})
		}
		lines := []string{paint(dim, "No changes to files are recorded.")}
		if err == nil && len(changes.Files) > 0 {
			lines, err = do(t, control.TurnRef{Conversation: t.id, Turn: changes.Turn}, changes)
		}
		if err != nil {
			return nil, err
		}
		for _, file := range changes.Files {
			if file.Change == control.Uncovered {
				lines = append(lines, paint(dim, safeLine(file.Path+" is not covered: "+file.Reason)))
			}
		}
		return func() { m.screen.paragraph(lines...) }, nil
	})
}

func (m *model) diff(string) error {
	m.onChanges(func(t *talk, turn control.TurnRef, changes control.TurnChanges) ([]string, error) {
		patch, err := client.Call(t.ctx, t.client, control.Patch, control.PatchRef{TurnRef: turn, Bytes: maxPatchBytes + 1})
		lines := []string{
			paint(bold, fmt.Sprintf("Turn %d%s", turn.Turn, map[bool]string{true: ", which has been undone"}[changes.Undone])),
			strings.TrimSuffix(display.Patch(os.Stdout, string(patch[:min(len(patch), maxPatchBytes)])), "\n"),
		}
		if len(patch) > maxPatchBytes {
			lines = append(lines, paint(dim, "`orkas diff "+t.id+"` has the rest."))
		}
		return lines, err
	})
	return nil
}

func (m *model) undo(how string) error {
	if how = strings.ToLower(how); how != "" && how != "all" && how != "redo" {
		return errors.New("/undo takes all, redo or nothing")
	}
	m.onChanges(func(t *talk, turn control.TurnRef, changes control.TurnChanges) ([]string, error) {
		if changes.Undone && how == "" {
			return nil, fmt.Errorf("turn %d has been undone: /undo redo makes its changes again", turn.Turn)
		}
		files, err := client.Call(t.ctx, t.client, control.Revert, control.Reversal{TurnRef: turn, Confirmed: how == "all", Redo: how == "redo"})
		lines := []string{paint(bold, fmt.Sprintf("%s turn %d", map[bool]string{false: "Undid", true: "Redid"}[how == "redo"], turn.Turn))}
		for _, file := range files {
			lines = append(lines, "  "+safeLine(file.Change+" "+file.Path)+" "+paint(dim, safeLine(file.Reason)))
		}
		if slices.ContainsFunc(files, func(f control.FileChange) bool { return f.Doubtful }) {
			lines = append(lines, "Changes that may have been yours or another conversation's were left: /undo all puts them back too.")
		}
		return lines, err
	})
	return nil
}
