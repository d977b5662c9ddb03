package host

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"

	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/evolution"
	"orkas/internal/nodes"
	"orkas/internal/secrets"
	"orkas/skills"
)

// evolver gives rounds of reflections their chances: on request, after a turn, and by the clock.
type evolver struct {
	host     *Host
	engine   *evolution.Engine
	watching atomic.Bool
	working  atomic.Int32
}

func newEvolver(h *Host) *evolver {
	return &evolver{host: h, engine: &evolution.Engine{Store: evolution.Store{Home: h.Home}, Journal: h.journal, Log: h.Log}}
}

func (e *evolver) start() error {
	if e.engine.Begun() {
		if settings, err := config.Load(string(e.host.Home)); err == nil && settings.Evolution.Enabled {
			e.watch()
		}
	}
	return errors.Join(serve(e.host, control.Reflect, e.reflect), serve(e.host, control.Outlook, e.outlook))
}

func (e *evolver) watch() {
	if e.watching.CompareAndSwap(false, true) {
		go func() {
			defer e.watching.Store(false)
			e.engine.Watch(e.host.leaving, e.storedTerms, e.busy)
		}()
	}
}

func (e *evolver) busy(work func()) {
	e.working.Add(1)
	defer e.working.Add(-1)
	e.host.withJournal(work)
}

func (e *evolver) join(s *sitting, workspace string) part {
	if !s.config.Evolution.Enabled {
		return part{}
	}
	terms, unusable := evolution.NewTerms(s.config, e.local(s.team), s.services, evolution.Route{Model: s.terms.Model, Workspace: workspace}, &e.host.cooldowns)
	if unusable != nil {
		s.warn(errors.New("no agent can reflect: " + unusable.Error()))
	}
	prompts, warnings := e.engine.Prompts(s.team.Names(), terms.Known)
	s.warnings = append(s.warnings, warnings...)
	return part{
		brief: func(definition *config.Agent, brief *agent.Brief) {
			if prompt := prompts[definition.Name]; prompt != "" {
				brief.Notes = append(brief.Notes, prompt)
			}
		},
		leave: func() {
			if !s.begun || unusable != nil {
				return
			}
			e.watch()
			go e.busy(func() {
				if settings, err := config.Load(string(e.host.Home)); err != nil || !settings.Evolution.Enabled {
					return // it was switched off during the turn
				} else if err := e.engine.AfterTurn(e.host.leaving, terms); err != nil {
					e.host.Log.Error().Err(err).Msg("a round of reflections failed")
				}
			})
		},
	}
}

// local leaves out the agents that work on another machine, where nothing learnt here would reach them.
func (e *evolver) local(team config.Team) config.Team {
	roster, _ := nodes.LoadRoster(e.host.Home) // a turn warns of its faults
	remote := roster.Agents()
	return slices.DeleteFunc(slices.Clone(team), func(a *config.Agent) bool { return slices.Contains(remote, a.Name) })
}

func (e *evolver) settings(workspace string) (*config.Config, config.Team, error) {
	settings, unread := config.Load(string(e.host.Home))
	team, _, err := skills.Team(e.host.Home, workspace)
	return settings, e.local(team), cmp.Or(unread, err)
}

func (e *evolver) storedTerms(latest evolution.Route) (evolution.Terms, error) {
	settings, team, err := e.settings(latest.Workspace)
	if err != nil {
		return evolution.Terms{}, err
	} else if !settings.Evolution.Enabled {
		return evolution.Terms{}, evolution.ErrOff
	}
	keys, locked := secrets.Open(e.host.Home).Load()
	terms, err := evolution.NewTerms(settings, team, settings.Services(nil, keys), latest, &e.host.cooldowns)
	if errors.Is(err, config.ErrNoKey) {
		err = cmp.Or(locked, errors.New("the background can use only stored keys, and none serves its model (`orkas key add` stores one)"))
	}
	return terms, err
}

func (e *evolver) reflect(request control.Reflecting) (none control.Round, _ error) {
	settings, team, err := e.settings(request.Terminal.Workspace)
	if err != nil {
		return none, err
	} else if !settings.Evolution.Enabled {
		return none, evolution.ErrOff
	}
	services := settings.Services(request.Terminal.Environ, request.Terminal.Keys)
	usual, err := services.Choose(e.host.leaving, cmp.Or(e.engine.LatestModel(), settings.Evolution.Model))
	if err != nil {
		return none, err
	}
	terms, err := evolution.NewTerms(settings, team, services, evolution.Route{Model: usual, Workspace: request.Terminal.Workspace}, &e.host.cooldowns)
	if err != nil {
		return none, err
	}
	e.watch()
	e.working.Add(1)
	defer e.working.Add(-1)
	return e.engine.Reflect(e.host.leaving, terms, request.Agent)
}

func (e *evolver) outlook(workspace string) (control.Prospects, error) {
	settings, team, err := e.settings(workspace)
	if err != nil {
		return control.Prospects{}, err
	}
	return e.engine.Outlook(settings.Evolution, team, e.storedTerms)
}
