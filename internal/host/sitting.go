package host

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"orkas/actors/floor"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/tools"
	"orkas/providers"
	"orkas/sandbox"
)

// sitting is what a room is opened with, and keeps across its restarts: the
// settings, keys and environment of one turn. None of it outlives the room.
type sitting struct {
	terms floor.Terms
	// begun is set once terms has the journal's head.
	begun bool
	// opened takes the outcome of opening the room.
	opened chan error

	config  *config.Config
	team    config.Team
	environ config.Environ
	policy  *sandbox.Policy
}

// ready answers whoever asked for the sitting. Only the first answer counts.
func (s *sitting) ready(err error) {
	select {
	case s.opened <- err:
	default:
	}
}

// furnish reads the user's settings afresh, so that a fault in them is
// reported before anything is journaled.
func (s *sitting) furnish(home string, terminal *control.Terminal) (warnings []string, err error) {
	s.environ = terminal.Environ
	if s.config, err = config.Load(home); err != nil {
		return nil, err
	}
	if s.team, err = config.LoadTeam(home); err != nil {
		return nil, err
	}
	if s.terms.Model, err = s.config.ChooseModel(terminal.Model, s.environ); err != nil {
		return nil, err
	}
	if _, err = s.model(s.terms.Model); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(terminal.Workspace) {
		return nil, errors.New("the workspace must be an absolute path")
	}
	userHome := cmp.Or(s.environ.Get("HOME"), s.environ.Get("USERPROFILE"))
	if s.policy, err = sandbox.NewPolicy(terminal.Workspace, home, userHome); err != nil {
		return nil, err
	}
	s.terms.Workspace, s.terms.MaxParallel = s.policy.Workspace, s.config.Team.MaxParallel
	return s.teamWarnings(), nil
}

// teamWarnings are faults in agent files that matter only if that agent is used.
func (s *sitting) teamWarnings() (warnings []string) {
	ordinary := tools.Ordinary()
	for _, member := range s.team {
		if _, err := s.config.Endpoint(cmp.Or(member.Model, s.terms.Model), s.environ); err != nil {
			warnings = append(warnings, member.Problem("model", err.Error()).Error())
		}
		for _, name := range member.Tools {
			if ordinary.Find(name) == nil {
				cause := fmt.Sprintf("there is no tool named %q; choose from %s", name, strings.Join(ordinary.Names(), ", "))
				warnings = append(warnings, member.Problem("tools", cause).Error())
			}
		}
	}
	return warnings
}

// differences warns a terminal that joins this sitting's turn of what will not be as it asked.
func (s *sitting) differences(terminal *control.Terminal) []string {
	if terminal.Workspace == s.terms.Workspace && cmp.Or(terminal.Model, s.terms.Model) == s.terms.Model {
		return nil
	}
	return []string{fmt.Sprintf("the message joins a turn that is running in %s, with %s", s.terms.Workspace, s.terms.Model)}
}

func (s *sitting) model(name string) (providers.Model, error) {
	endpoint, err := s.config.Endpoint(name, s.environ)
	if err != nil {
		return nil, err
	}
	return providers.NewChat(endpoint), nil
}

// brief is what the agent with this definition works with; the commander's is nil.
func (s *sitting) brief(definition *config.Agent, turnStarted time.Time) agent.Brief {
	brief := agent.Brief{
		Workspace: s.terms.Workspace, TurnStarted: turnStarted,
		Tools: tools.Ordinary(), ModelName: s.terms.Model, Model: s.model,
	}
	if definition != nil {
		brief.ModelName = cmp.Or(definition.Model, brief.ModelName)
		if definition.Tools != nil {
			brief.Tools = brief.Tools.Only(definition.Tools)
		}
	}
	return brief
}
