package host

import (
	"cmp"
	"errors"
	"sync/atomic"

	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/evolution"
	"orkas/internal/secrets"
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

func (e *evolver) join(s *sitting) part {
	if !s.config.Evolution.Enabled {
		return part{}
	}
	terms, unusable := evolution.NewTerms(s.config, s.team, s.services, s.terms.Model, &e.host.cooldowns)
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

func (e *evolver) settings() (*config.Config, config.Team, error) {
	settings, unread := config.Load(string(e.host.Home))
	team, err := config.LoadTeam(string(e.host.Home))
	return settings, team, cmp.Or(unread, err)
}

func (e *evolver) storedTerms(usual string) (evolution.Terms, error) {
	settings, team, err := e.settings()
	if err != nil {
		return evolution.Terms{}, err
	} else if !settings.Evolution.Enabled {
		return evolution.Terms{}, evolution.ErrOff
	}
	keys, locked := secrets.Open(e.host.Home).Load()
	terms, err := evolution.NewTerms(settings, team, settings.Services(nil, keys), usual, &e.host.cooldowns)
	if errors.Is(err, config.ErrNoKey) {
		err = cmp.Or(locked, errors.New("the background can use only stored keys, and none serves its model (`orkas key add` stores one)"))
	}
	return terms, err
}

func (e *evolver) reflect(request control.Reflecting) (none control.Round, _ error) {
	settings, team, err := e.settings()
	if err != nil {
		return none, err
	} else if !settings.Evolution.Enabled {
		return none, evolution.ErrOff
	}
	services := settings.Services(request.Terminal.Environ, request.Terminal.Keys)
	usual, err := services.Choose(e.host.leaving, settings.Evolution.Model)
	if err != nil {
		return none, err
	}
	terms, err := evolution.NewTerms(settings, team, services, usual, &e.host.cooldowns)
	if err != nil {
		return none, err
	}
	e.watch()
	e.working.Add(1)
	defer e.working.Add(-1)
	return e.engine.Reflect(e.host.leaving, terms, request.Agent)
}

func (e *evolver) outlook(control.Nothing) (control.Prospects, error) {
	settings, team, err := e.settings()
	if err != nil {
		return control.Prospects{}, err
	}
	return e.engine.Outlook(settings.Evolution, team, e.storedTerms)
}
