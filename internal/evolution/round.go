package evolution

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/secrets"
	"orkas/journal"
	"orkas/providers"
)

// ErrOff refuses a round while self-evolution is switched off.
var ErrOff = errors.New("self-evolution is off: `orkas evolution on` turns it on")

// Engine runs rounds, one at a time, in the host.
type Engine struct {
	Store
	Journal *journal.Journal
	Log     zerolog.Logger

	running sync.Mutex
}

// Terms are what a round takes from a terminal, or from the stored settings and keys.
type Terms struct {
	Settings config.Evolution
	Team     config.Team
	// Model returns a model for one reflection.
	Model func() providers.Model
	Route Route
	Known secrets.Redactor
}

// Route is a turn's model and the workspace that its team came from, with a hash of where its reflections would be sent.
type Route struct {
	Model     string `json:"model"`
	Workspace string `json:"workspace"`
	Places    string `json:"places"`
}

// NewTerms returns the terms of whoever has these services, for a route that still lacks its Places.
func NewTerms(settings *config.Config, team config.Team, services *config.Services, route Route, cooldowns *providers.Cooldowns) (Terms, error) {
	candidates, err := services.Reflectors(route.Model)
	places := sha256.New()
	for _, c := range candidates {
		fmt.Fprintln(places, c.Name, c.BaseURL, c.Proxy)
	}
	route.Places = hex.EncodeToString(places.Sum(nil))
	return Terms{
		Settings: settings.Evolution, Team: team, Route: route, Known: secrets.NewRedactor(services.Secrets()),
		Model: func() providers.Model { return providers.NewRotator(candidates, cooldowns) },
	}, err
}

// state is evolution/state.json.
type state struct {
	// Clock is when the last round began, or else when the first turn ended.
	Clock time.Time `json:"clock"`
	// Route is that of the latest terminal.
	Route  Route               `json:"route"`
	Agents map[string]progress `json:"agents"`
	Last   *control.Round      `json:"last,omitempty"`
}

// progress is how far one agent's reflections have come.
type progress struct {
	Tried     time.Time `json:"tried"`
	Reflected time.Time `json:"reflected,omitzero"`
	// Through is the time of the newest work that it has reflected on.
	Through time.Time `json:"through,omitzero"`
}

func (s Store) load() (state, error) {
	st, err := readJSON[state](s.path("state.json"))
	if st.Agents == nil {
		st.Agents = map[string]progress{}
	}
	return st, err
}

func (s Store) save(st state) error { return home.Put(s.path("state.json"), []byte(encode(st))) }

// LatestModel is the model of the latest turn, or nothing.
func (s Store) LatestModel() string {
	st, _ := s.load() // the round reports it
	return st.Route.Model
}

// Reflect runs a round now. With only set it is for that one agent, which need not be due.
func (e *Engine) Reflect(ctx context.Context, terms Terms, only string) (control.Round, error) {
	if only != "" {
		agent := terms.Team.Find(only)
		if agent == nil {
			return control.Round{}, fmt.Errorf("%q is not one of the named agents, which alone evolve: choose from %s", only, strings.Join(terms.Team.Names(), ", "))
		}
		terms.Team = config.Team{agent}
	}
	e.running.Lock()
	defer e.running.Unlock()
	st, err := e.load()
	if err != nil {
		return control.Round{}, err
	}
	st.Route = terms.Route
	return e.round(ctx, terms, st, only != "")
}

// round saves its start before it spends anything, so that a crash cannot make it spend again and again.
func (e *Engine) round(ctx context.Context, terms Terms, st state, forced bool) (control.Round, error) {
	round := control.Round{Time: events.Now()}
	candidates, err := e.survey(terms.Team, st)
	if !forced {
		st.Clock = round.Time
	}
	if err = cmp.Or(err, e.save(st)); err != nil {
		return round, err
	}
	// Whoever has waited longest goes first, so that neither a busy agent nor a failing one starves the rest.
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(a.progress.Tried.Compare(b.progress.Tried), cmp.Compare(b.Score, a.Score))
	})
	reflections, tokens := terms.Settings.Caps()
	for _, c := range candidates {
		verdict := control.Verdict{Agent: c.Agent, Status: events.Skipped, Reason: c.Reason}
		if forced && !c.Due && len(c.efforts) > 0 {
			c.Due, c.Reason = true, "you asked for it"
		}
		switch {
		case !c.Due:
		case ctx.Err() != nil:
			verdict.Reason = "it is due, but the host was stopped"
		case reflections == 0:
			verdict.Reason = "it is due, but the round has reached max_reflections, so it waits for the next"
		default:
			if verdict = e.consider(ctx, terms, c, tokens); verdict.Status == events.Skipped {
				break
			}
			if reflections, c.progress.Tried = reflections-1, events.Now(); verdict.Status == events.Done {
				c.progress.Reflected, c.progress.Through = c.progress.Tried, c.efforts[0].Changed()
			}
			tokens, st.Agents[c.Agent] = tokens-spent(verdict.Usage), c.progress
			err = errors.Join(err, e.save(st))
		}
		round.Verdicts = append(round.Verdicts, verdict)
	}
	slices.SortFunc(round.Verdicts, func(a, b control.Verdict) int { return cmp.Compare(a.Agent, b.Agent) })
	st.Last = &round
	return round, errors.Join(err, e.save(st))
}

func spent(usage *events.Usage) int {
	if usage == nil {
		return 0
	}
	return usage.InputTokens + usage.OutputTokens
}

// consider has one agent reflect, within so many tokens.
func (e *Engine) consider(ctx context.Context, terms Terms, c candidate, tokens int) control.Verdict {
	r := &reflection{store: e.Store, candidate: c, known: terms.Known}
	err := r.run(ctx, terms.Model, tokens)
	verdict := control.Verdict{Agent: c.Agent, Status: events.Done, Usage: r.usage}
	outcome := []string{c.Reason}
	for _, change := range r.committed {
		verdict.Changes, outcome = append(verdict.Changes, change.ID), append(outcome, change.Summary())
	}
	switch {
	case errors.Is(err, errNoTokens):
		verdict.Status, outcome = events.Skipped, []string{"it is due, but too little of the round's max_tokens is left, so it waits for the next"}
	case err != nil:
		verdict.Status, outcome = events.Failed, append(outcome, err.Error())
	case len(r.committed)+len(r.refusals) == 0:
		outcome = append(outcome, "it found nothing to change")
	}
	verdict.Reason = terms.Known.Text(strings.Join(append(outcome, r.refusals...), "; "))
	return verdict
}
