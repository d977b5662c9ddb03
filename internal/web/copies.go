package web

import (
	"net/http"

	"orkas/events"
	"orkas/internal/client"
	"orkas/internal/control"
)

// maxPatchBytes of a turn's patch are shown.
const maxPatchBytes = 2 << 20

func (s *server) fork(r *http.Request, from struct{ At uint64 }) (control.Listing, error) {
	return client.Call(r.Context(), s.client, control.Fork, control.Branching{Conversation: r.PathValue("id"), At: from.At, As: events.NewID()})
}

func (s *server) remove(r *http.Request, _ nothing) error {
	id := r.PathValue("id")
	if _, err := client.Call(r.Context(), s.client, control.Delete, id); err != nil {
		return err
	}
	s.hub.forget(id)
	return nil
}

func (s *server) export(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	listing, err := s.client.Find(ctx, control.Query{ID: r.PathValue("id")})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if s.client.Export(ctx, w, listing.ID, r.FormValue("format") == "markdown") != nil {
		panic(http.ErrAbortHandler) // half an export must not pass for a whole one
	}
	return nil
}

type turnChanges struct {
	control.TurnChanges
	Patch string `json:"patch"`
	// Cut is set if the patch goes on.
	Cut bool `json:"cut"`
}

func (s *server) changes(r *http.Request) (answer turnChanges, err error) {
	turn := control.TurnRef{Conversation: r.PathValue("id"), Turn: int(number(r, "turn"))}
	if answer.TurnChanges, err = client.Call(r.Context(), s.client, control.Changes, turn); err != nil || answer.Turn == 0 {
		return answer, err
	}
	turn.Turn = answer.Turn
	patch, err := client.Call(r.Context(), s.client, control.Patch, control.PatchRef{TurnRef: turn, Bytes: maxPatchBytes + 1})
	answer.Patch, answer.Cut = events.Clip(string(patch), maxPatchBytes), len(patch) > maxPatchBytes
	return answer, err
}

func (s *server) undo(r *http.Request, reversal control.Reversal) ([]control.FileChange, error) {
	reversal.Conversation = r.PathValue("id")
	defer s.hub.reverted(reversal.Conversation)
	return client.Call(r.Context(), s.client, control.Revert, reversal)
}
