package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"orkas/events"
	"orkas/internal/external"
	"orkas/internal/undo"
)

// maxToolNameBytes is how much is shown of a name that the agent chose.
const maxToolNameBytes = 128

// ownCall has an id of ours, since an agent's may repeat from run to run.
type ownCall struct {
	external.Call
	life context.Context
	end  func()
	// covered ends undo's record of it.
	covered func()
}

// cover tells undo that the call is at work from now on. The whole run is
// covered anyway, but what changes during a brief call is known to be the turn's own.
func (m *minutes) cover(call *ownCall) {
	if call.covered(); call.life.Err() != nil {
		return
	} else if done, err := m.member.Undo.Writing(call.life, undo.Scope{Opaque: true}); err == nil {
		call.covered = done
	}
}

// Began implements external.Listener.
func (m *minutes) Began(call external.Call) { m.begin(call) }

func (m *minutes) begin(call external.Call) *ownCall {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.calls[call.ID]; known != nil || m.closed {
		if known != nil && len(call.Writes) > 0 {
			known.Writes = call.Writes
		}
		return known
	}
	own := &ownCall{Call: call, covered: func() {}}
	own.ID, own.Arguments = events.NewID(), m.bridge.Withhold(cmp.Or(call.Arguments, "{}"))
	own.Tool = events.Headline(m.bridge.Withhold(call.Tool), maxToolNameBytes) // a second line could pass for our own words
	own.life, own.end = context.WithCancel(m.seated)
	m.calls[call.ID] = own
	m.cover(own)
	m.start(m.take(), own.Call.Call, events.Data{External: true, Text: m.bridge.Withhold(call.Title)})
	return own
}

// Ended implements external.Listener.
func (m *minutes) Ended(id, output string, failed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.end(id, output, failed)
}

func (m *minutes) end(id, output string, failed bool) {
	call := m.calls[id]
	if call == nil {
		return
	}
	delete(m.calls, id)
	call.end()
	call.covered()
	m.lastFailure = ""
	if output = m.bridge.Withhold(cmp.Or(output, "(no output)")); failed {
		m.lastFailure = fmt.Sprintf("Its last call, of %s, failed: %s", call.Tool, events.Clip(output, recalledBytes))
		m.answer(events.FailedResult(call.Call.Call, output))
		return
	}
	result := events.Data{Call: call.ID, Tool: call.Tool, Status: events.Done, Text: output}
	for _, path := range call.Writes {
		if relative, err := filepath.Rel(m.member.brief.Workspace, path); err == nil && filepath.IsLocal(relative) {
			path = filepath.ToSlash(relative)
		}
		result.Files = append(result.Files, events.File{Path: path, Change: "written"})
	}
	m.answer(result)
}

// Permit implements external.Listener. An approval for the run covers the very same request again.
func (m *minutes) Permit(ctx context.Context, call external.Call, subject string) error {
	own := m.begin(call)
	if own == nil {
		return context.Canceled
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(own.life, cancel)()
	name := m.member.definition.Name
	err := m.member.Approvals.Consent(m.seat, own.Call.Call)(ctx, m.bridge.Withhold(subject), []events.Concern{{
		Category: external.Category, Pattern: fmt.Sprintf("%s %s: %x", name, call.Tool, sha256.Sum256([]byte(subject))),
		Reason: "its own checks ask for that, and it runs outside the sandbox",
	}})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cover(own)
	return err
}
