package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orkas/actors/floor"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/secrets"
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

	config       *config.Config
	team         config.Team
	environ      config.Environ
	services     *config.Services
	instructions string
	policy       *sandbox.Policy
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
func (s *sitting) furnish(ctx context.Context, dir home.Home, terminal *control.Terminal) (warnings []string, err error) {
	home := string(dir)
	s.environ = terminal.Environ
	if s.config, err = config.Load(home); err != nil {
		return nil, err
	}
	if s.team, err = config.LoadTeam(home); err != nil {
		return nil, err
	}
	s.services = s.config.Services(s.environ, terminal.Keys)
	if s.terms.Model, err = s.services.Choose(ctx, terminal.Model); err != nil {
		return nil, err
	}
	if _, warnings, err = s.services.Candidates(s.terms.Model); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(terminal.Workspace) {
		return nil, errors.New("the workspace must be an absolute path")
	}
	if s.policy, err = sandbox.NewPolicy(terminal.Workspace, home, s.environ.UserHome()); err != nil {
		return nil, err
	}
	s.policy.Private = append(s.policy.Private, secrets.Open(dir).Hidden()...)
	s.terms.Workspace, s.terms.MaxParallel = s.policy.Workspace, s.config.Team.MaxParallel
	s.terms.Redactor = secrets.NewRedactor(s.services.Secrets())
	instructions, passedOver := config.Instructions(s.terms.Workspace, func(dir, name string) (*os.File, error) {
		return (&sandbox.Policy{Workspace: dir, Private: s.policy.Private}).Open(name)
	})
	s.instructions = s.terms.Redactor.Text(instructions)
	return slices.Concat(warnings, passedOver, s.teamWarnings()), nil
}

// teamWarnings are faults in agent files that matter only if that agent is used.
func (s *sitting) teamWarnings() (warnings []string) {
	ordinary := tools.Ordinary()
	for _, member := range s.team {
		if _, _, err := s.services.Candidates(cmp.Or(member.Model, s.terms.Model)); err != nil {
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

// brief is what the agent with this definition works with; the commander's is nil.
func (s *sitting) brief(definition *config.Agent, turnStarted time.Time, cooldowns *providers.Cooldowns) agent.Brief {
	model := s.terms.Model
	brief := agent.Brief{
		Workspace: s.terms.Workspace, TurnStarted: turnStarted, Instructions: s.instructions,
		Tools: tools.Ordinary(), MaxSteps: s.config.Team.MaxSteps,
		Model: func() (providers.Model, error) {
			candidates, _, err := s.services.Candidates(model)
			return providers.NewRotator(candidates, cooldowns), err
		},
	}
	if definition != nil {
		model = cmp.Or(definition.Model, model)
		if definition.Tools != nil {
			brief.Tools = brief.Tools.Only(definition.Tools)
		}
	}
	return brief
}
