package evolution

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
)

const (
	period = 12 * time.Hour
	// glance is how often the wall clock is read. A timer for the whole period would stand still while the machine sleeps.
	glance = 5 * time.Minute
)

// overdue also holds for a clock that has been set far back.
func (st state) overdue() bool { return !st.Clock.IsZero() && time.Since(st.Clock).Abs() >= period }

// Begun reports whether the rounds' clock has ever been started.
func (s Store) Begun() bool {
	_, err := os.Stat(s.path("state.json"))
	return err == nil
}

// AfterTurn starts the rounds' clock, or runs an overdue round on the terms of the turn that has just ended. It leaves a round under way alone.
func (e *Engine) AfterTurn(ctx context.Context, terms Terms) error {
	if !e.running.TryLock() {
		return nil
	}
	defer e.running.Unlock()
	st, err := e.load()
	if err != nil || st.Route == terms.Route && !st.Clock.IsZero() && !st.overdue() {
		return err
	}
	if st.Route = terms.Route; st.overdue() {
		_, err = e.round(ctx, terms, st, false)
		return err
	} else if st.Clock.IsZero() {
		st.Clock = events.Now()
	}
	return e.save(st)
}

// Stored returns the terms that the settings and the stored keys give without a terminal, for the latest route.
type Stored func(latest Route) (Terms, error)

// unattended returns the stored terms, unless they would send the user's work somewhere else than the latest turn did.
func (st state) unattended(stored Stored) (Terms, error) {
	terms, err := stored(st.Route)
	if err == nil && terms.Route != st.Route {
		err = errors.New("the background would not reach the model as your latest turn did, which may have taken an address or a proxy from its terminal")
	}
	return terms, err
}

// Watch runs each round that falls due, on the stored terms, until ctx ends or those say ErrOff. It holds busy during one.
func (e *Engine) Watch(ctx context.Context, stored Stored, busy func(work func())) {
	for off := false; !off; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(glance):
		}
		busy(func() {
			e.running.Lock()
			defer e.running.Unlock()
			if st, err := e.load(); err != nil || !st.overdue() {
				return
			} else if terms, err := st.unattended(stored); err != nil {
				off = errors.Is(err, ErrOff)
			} else if _, err := e.round(ctx, terms, st, false); err != nil {
				e.Log.Error().Err(err).Msg("a round of reflections failed")
			}
		})
	}
}

// Outlook says where each agent stands, and spends nothing.
func (e *Engine) Outlook(settings config.Evolution, team config.Team, stored Stored) (control.Prospects, error) {
	st, err := e.load()
	prospects := control.Prospects{Enabled: settings.Enabled, Last: st.Last}
	if err != nil || !settings.Enabled {
		return prospects, err
	}
	if !st.Clock.IsZero() {
		prospects.Next = st.Clock.Add(period)
	}
	if st.overdue() {
		if _, err := st.unattended(stored); err != nil {
			prospects.Waiting = fmt.Sprint("The round is overdue, and runs when your next turn ends: ", err, ".")
		}
	}
	candidates, err := e.survey(team, st)
	for _, c := range candidates {
		prospects.Agents = append(prospects.Agents, c.Standing)
	}
	return prospects, err
}
