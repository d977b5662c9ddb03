package web

import (
	"errors"
	"io"
	"net/http"
	"slices"

	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/evolution"
	"orkas/internal/memory"
)

// shownEntries of an owner's older entries, and shownChanges of the record, are sent to the page.
const shownEntries, shownChanges = 100, 100

func (s *server) memoryRoutes() routes {
	return routes{
		"GET /api/memory":        query(s.shelves),
		"GET /api/memory/search": query(s.searchMemory),
		"GET /api/memory/export": s.exportMemory,
		"PUT /api/memory/switch": s.switchOf("memory"),
		"POST /api/memory":       s.onEntry(func(d memory.Desk, e entryEdit) error { _, err := d.Write(e.Owner, e.Text); return err }),
		"PUT /api/memory":        s.onEntry(func(d memory.Desk, e entryEdit) error { return d.Edit(e.ID, e.Text) }),
		"PUT /api/memory/older":  s.onEntry(func(d memory.Desk, e entryEdit) error { return d.SetOlder(e.ID, e.Older) }),
		"DELETE /api/memory":     s.onEntry(func(d memory.Desk, e entryEdit) error { return d.Delete(e.ID) }),

		"GET /api/evolution":        query(s.evolution),
		"PUT /api/evolution/switch": s.switchOf("evolution"),
		"POST /api/evolution/round": exchange(s.reflect),
		"POST /api/evolution/revert": exchange(func(_ *http.Request, which struct{ ID string }) (evolution.Change, error) {
			return evolution.Store{Home: s.Home}.Revert(which.ID)
		}),
	}
}

func (s *server) switchOf(table string) handler {
	return command(func(_ *http.Request, set struct{ Enabled bool }) error {
		return s.editConfig(func(text string) (string, error) { return config.WithBool(text, set.Enabled, table, "enabled"), nil })
	})
}

func (s *server) desk() (memory.Desk, error) {
	terminal, _ := s.terminal("") // the settings show why keys cannot be read
	return memory.Open(s.Home, s.Workspace, s.Environ, terminal.Keys)
}

type entryEdit struct {
	ID, Owner, Text string
	Older           bool
}

func (s *server) onEntry(do func(memory.Desk, entryEdit) error) handler {
	return command(func(_ *http.Request, edit entryEdit) error {
		desk, err := s.desk()
		if err == nil {
			err = do(desk, edit)
		}
		if _, full := errors.AsType[*memory.FullError](err); full {
			return errors.New(err.Error() + ": archive an entry first, which keeps it for search")
		}
		return err
	})
}

type shelfView struct {
	memory.Shelf
	// More counts the oldest entries, which only a search or an export shows.
	More int `json:"more"`
}

type memoryView struct {
	Enabled bool        `json:"enabled"`
	Owners  []string    `json:"owners"`
	Shelves []shelfView `json:"shelves"`
}

func (s *server) shelves(*http.Request) (memoryView, error) {
	desk, err := s.desk()
	if err != nil {
		return memoryView{}, err
	}
	view := memoryView{Enabled: desk.Enabled, Owners: desk.Owners}
	shelves, err := desk.Shelves(true)
	for _, shelf := range shelves {
		more := 0
		if first := slices.IndexFunc(shelf.Entries, func(e memory.Entry) bool { return e.Older }); first >= 0 {
			more = max(len(shelf.Entries)-first-shownEntries, 0)
			shelf.Entries = slices.Delete(shelf.Entries, first, first+more)
		}
		view.Shelves = append(view.Shelves, shelfView{shelf, more})
	}
	return view, err
}

func (s *server) searchMemory(r *http.Request) (memory.Found, error) {
	desk, err := s.desk()
	if err != nil {
		return memory.Found{}, err
	}
	return desk.Search(r.Context(), r.FormValue("q"))
}

func (s *server) exportMemory(w http.ResponseWriter, _ *http.Request) error {
	desk, err := s.desk()
	if err != nil {
		return err
	}
	text, err := desk.Markdown()
	if err == nil {
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = io.WriteString(w, text) // the browser may have gone
	}
	return err
}

type evolutionView struct {
	control.Prospects
	Learnt  []evolution.Learnt      `json:"learnt,omitempty"`
	Changes []evolution.ShownChange `json:"changes,omitempty"`
	// Problem is what could not be read.
	Problem string `json:"problem,omitempty"`
}

func (s *server) evolution(r *http.Request) (view evolutionView, err error) {
	if view.Prospects, err = client.Call(r.Context(), s.client, control.Outlook, s.Workspace); err != nil {
		return view, err
	}
	store := evolution.Store{Home: s.Home}
	changes, problem := store.Changes()
	for _, change := range changes[:min(len(changes), shownChanges)] {
		view.Changes = append(view.Changes, change.Shown())
	}
	for _, agent := range view.Agents {
		learnt, err := store.Learnt(agent.Agent)
		view.Learnt, problem = append(view.Learnt, learnt), errors.Join(problem, err)
	}
	if problem != nil {
		view.Problem = problem.Error()
	}
	return view, nil
}

func (s *server) reflect(r *http.Request, which struct{ Agent string }) (control.Round, error) {
	terminal, _ := s.terminal(s.Workspace) // a key that is missing is reported by the round
	return client.Call(r.Context(), s.client, control.Reflect, control.Reflecting{Terminal: terminal, Agent: which.Agent})
}
