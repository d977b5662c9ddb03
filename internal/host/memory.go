package host

import (
	"errors"
	"os"
	"sync"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/memory"
)

func (h *Host) memoryFeature() feature {
	evolving := newEvolver(h)
	return feature{
		start: evolving.start,
		busy:  func() bool { return evolving.working.Load() > 0 },
		join: func(s *sitting, terminal *control.Terminal) (part, error) {
			remember, learn := h.joinMemory(s), evolving.join(s, terminal.Workspace)
			return part{leave: learn.leave, brief: func(definition *config.Agent, brief *agent.Brief) {
				for _, p := range []part{remember, learn} {
					if p.brief != nil && definition.External == nil {
						p.brief(definition, brief)
					}
				}
			}}, nil
		},
		rested: h.thaw,
		forget: func(conversation string) error {
			return errors.Join(os.RemoveAll(h.Home.FrozenMemory(conversation)), evolving.engine.Forget(conversation))
		},
	}
}

func (h *Host) joinMemory(s *sitting) part {
	if !s.config.Memory.Enabled {
		return part{}
	}
	store := memory.NewStore(h.Home, s.services, s.secrets...)
	sections, warnings := store.Sections()
	s.warnings = append(s.warnings, warnings...)
	var freezing sync.Mutex
	var frozen memory.Frozen
	return part{brief: func(definition *config.Agent, brief *agent.Brief) {
		freezing.Lock()
		defer freezing.Unlock()
		if !frozen.Started.Equal(brief.TurnStarted) {
			if !frozen.Started.IsZero() { // the room has gone straight on to another turn
				sections, _ = store.Sections()
			}
			var err error
			if frozen, err = store.Freeze(s.terms.Conversation, brief.TurnStarted, sections); err != nil {
				h.Log.Warn().Err(err).Msg("a resumed turn would read its memory anew")
			}
		}
		if prompt := frozen.Prompt(definition.Name); prompt != "" {
			brief.Notes = append(brief.Notes, prompt)
		}
		if definition.Name != events.Anonymous && definition.Allows(memory.ToolName) {
			brief.Tools = append(brief.Tools, store.Tool(memory.Source{Author: definition.Name, Conversation: s.terms.Conversation}))
		}
	}}
}

// thaw drops the frozen memory of a turn that has ended.
func (h *Host) thaw(conversation string) {
	path := h.Home.FrozenMemory(conversation)
	if _, err := os.Stat(path); err != nil {
		return
	}
	go h.withJournal(func() {
		if cards, _ := h.journal.Matching(conversation, 1); len(cards) == 1 && !cards[0].Unfinished && h.rooms.get(conversation) == nil {
			_ = os.Remove(path) // the next turn would replace it
		}
	})
}

// withJournal keeps the journal open for work, which it does not begin once the host is leaving.
func (h *Host) withJournal(work func()) {
	h.calls.RLock()
	defer h.calls.RUnlock()
	if h.leaving.Err() == nil {
		work()
	}
}
