package evolution

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/journal"
	"orkas/projections"
)

const (
	threshold = 0.7
	cooldown  = 4 * time.Hour
	// fallback is how long an agent that works goes without a reflection, whatever its signals.
	fallback = 7 * 24 * time.Hour
	// horizon is how long work counts as recent.
	horizon = 30 * 24 * time.Hour
	// maxEvidence is how many of an agent's signals are shown and recorded.
	maxEvidence = 12
)

func (s Store) effortsFile(conversation string) string {
	return s.path(effortsFolder, conversation+".json")
}

// recentCards reads the index of conversations no further back than it must.
func (e *Engine) recentCards(since time.Time) ([]journal.Card, error) {
	for limit := 64; ; limit *= 4 {
		cards, err := e.Journal.Recent("", limit)
		if old := slices.IndexFunc(cards, func(card journal.Card) bool { return card.Updated.Before(since) }); old >= 0 {
			return cards[:old], err
		} else if len(cards) < limit {
			return cards, err
		}
	}
}

// catchUp carries a conversation's stored fold on to its last event.
func (e *Engine) catchUp(conversation string) (fold projections.Efforts, err error) {
	err = e.Home.Locked(e.Home.Evolution(), func() error {
		path := e.effortsFile(conversation)
		fold, _ = readJSON[projections.Efforts](path) // a damaged one is folded anew
		head, err := e.Journal.Head(conversation)
		if err != nil || head == fold.Head {
			return err
		} else if head < fold.Head {
			fold = projections.Efforts{}
		}
		err = e.Journal.Scan(conversation, fold.Head, func(raw []byte) error {
			event, err := events.Decode(raw)
			if err == nil {
				fold.Apply(event)
			}
			return err
		})
		if err != nil {
			return err
		}
		return home.Put(path, []byte(encode(fold)))
	})
	return fold, err
}

// efforts returns, by agent and newest first, the recent work that was done on this device: an import teaches nothing, and a fork nothing twice.
func (e *Engine) efforts(now time.Time) (map[string][]projections.Effort, error) {
	cards, err := e.recentCards(now.Add(-horizon))
	if err != nil {
		return nil, err
	}
	var all []projections.Effort
	recent := map[string]bool{}
	for _, card := range cards {
		fold, err := e.catchUp(card.ID)
		if err != nil {
			e.Log.Warn().Err(err).Str("conversation", card.ID).Msg("left out of reflections")
		}
		all, recent[e.effortsFile(card.ID)] = append(all, fold.All...), true
	}
	stored, _ := names(e.path(effortsFolder), false)
	for _, name := range stored {
		if path := e.path(effortsFolder, name); !recent[path] {
			_ = os.Remove(path) // it is only a cache
		}
	}

	slices.SortStableFunc(all, func(a, b projections.Effort) int { return b.Changed().Compare(a.Changed()) })
	byAgent, seen := map[string][]projections.Effort{}, map[string]bool{}
	for _, effort := range all {
		same := fmt.Sprint(effort.Agent, effort.Seq, effort.Ended.UnixMilli(), effort.Request)
		if !seen[same] && effort.Device == e.Journal.Device() && !effort.Ended.IsZero() && now.Sub(effort.Changed()) < horizon {
			byAgent[effort.Agent], seen[same] = append(byAgent[effort.Agent], effort), true
		}
	}
	return byAgent, nil
}

// candidate is an agent with the work that it has not reflected on, newest first.
type candidate struct {
	control.Standing
	definition *config.Agent
	efforts    []projections.Effort
	progress   progress
}

func (e *Engine) survey(team config.Team, st state) (candidates []candidate, err error) {
	now := time.Now()
	efforts, err := e.efforts(now)
	for _, agent := range team {
		c := candidate{Standing: control.Standing{Agent: agent.Name}, definition: agent, progress: st.Agents[agent.Name]}
		competence, _ := e.competence(agent.Name) // its reflection reports a damaged one
		for _, effort := range efforts[agent.Name] {
			if effort.Changed().After(c.progress.Through) && agent.External == nil {
				c.efforts, c.Signals = append(c.efforts, effort), append(c.Signals, effort.Signals(competence.Weaknesses, c.progress.Through)...)
			}
		}
		for _, signal := range c.Signals {
			c.Score = math.Round(100*(c.Score+signal.Weight)) / 100
		}
		slices.SortStableFunc(c.Signals, func(a, b projections.Signal) int { return cmp.Compare(b.Weight, a.Weight) })
		c.Signals = c.Signals[:min(len(c.Signals), maxEvidence)]
		c.Due, c.Reason = c.judge(now)
		candidates = append(candidates, c)
	}
	return candidates, err
}

func (c candidate) judge(now time.Time) (due bool, reason string) {
	last := c.progress.Reflected
	switch {
	case c.definition.External != nil:
		return false, "it is another program's agent"
	case len(c.efforts) == 0 && last.IsZero():
		return false, "it has finished no work lately"
	case len(c.efforts) == 0:
		return false, "it has finished no work since its last reflection"
	case now.Sub(last).Abs() < cooldown:
		return false, "it is in the 4-hour cooldown after its last reflection"
	case c.Score >= threshold:
		return true, fmt.Sprintf("its signals weigh %g, which reaches the threshold of %g", c.Score, threshold)
	case now.Sub(cmp.Or(last, c.efforts[len(c.efforts)-1].Ended)) >= fallback:
		return true, "it is active, and has gone 7 days without a reflection"
	}
	return false, fmt.Sprintf("its signals weigh %g, below the threshold of %g", c.Score, threshold)
}
