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

	"orkas/actors/floor"
	"orkas/events"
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

	home         home.Home
	config       *config.Config
	team         config.Team
	environ      config.Environ
	services     *config.Services
	toolServices *tools.Services
	instructions string
	policy       *sandbox.Policy
	approve      control.Approve
	warnings     []string

	// parts are the features' shares. They add to the folders that agents may reach, to the end of the shell's PATH,
	// and to what is kept out of the journal.
	parts           []part
	readable, shims []string
	grants          []sandbox.Grant
	secrets         []providers.Key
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
func (s *sitting) furnish(ctx context.Context, features []feature, terminal *control.Terminal) (err error) {
	s.environ, s.approve = terminal.Environ, terminal.Approve
	if s.config, err = config.Load(string(s.home)); err != nil {
		return err
	}
	if s.team, err = config.LoadTeam(string(s.home)); err != nil {
		return err
	}
	s.services = s.config.Services(s.environ, terminal.Keys)
	if s.terms.Model, err = s.services.Choose(ctx, terminal.Model); err != nil {
		return err
	}
	if _, s.warnings, err = s.services.Candidates(s.terms.Model); err != nil {
		return err
	}
	if !filepath.IsAbs(terminal.Workspace) {
		return errors.New("the workspace must be an absolute path")
	} else if err := s.join(features, terminal); err != nil {
		return err
	}
	if err := errors.Join(s.confine(terminal), s.checkPrices(terminal.Budget)); err != nil {
		return err
	}
	s.terms.Budget, s.terms.MaxParallel, s.terms.Team = terminal.Budget, s.config.Team.MaxParallel, map[string]bool{}
	s.terms.Redactor = secrets.NewRedactor(slices.Concat(s.services.Secrets(), s.secrets, secrets.OfBuildTools(s.environ.UserHome())))
	for _, member := range s.team {
		s.terms.Team[member.Name] = member.Interactive
	}
	s.readInstructions()
	s.equip()
	s.checkTeam()
	return nil
}

func (s *sitting) warn(err error) {
	if err != nil {
		s.warnings = append(s.warnings, err.Error())
	}
}

func (s *sitting) confine(terminal *control.Terminal) error {
	terms, err := config.Confinement(s.home, s.environ, terminal.Workspace)
	if err != nil {
		return err
	}
	terms.Attachments, terms.Readable = terminal.Attachments, append(s.readable, s.home.Attachments(s.terms.Conversation))
	terms.Grants = append(terms.Grants, s.grants...)
	if s.policy, err = sandbox.NewPolicy(terms); err != nil {
		return err
	}
	for _, path := range terminal.Attachments {
		if _, err := s.policy.Resolve(path); err != nil {
			return fmt.Errorf("%s is private to you or to Orkas, and cannot be attached", path)
		}
	}
	s.terms.Workspace, s.terms.Attachments = s.policy.Workspace, terminal.Attachments
	return nil
}

// shellEnviron is what commands in the sandbox are given.
func (s *sitting) shellEnviron() []string {
	if len(s.shims) == 0 {
		return s.environ
	}
	path := strings.Join(append([]string{s.environ.Get("PATH")}, s.shims...), string(filepath.ListSeparator))
	others := slices.DeleteFunc(slices.Clone(s.environ), func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	return append(others, "PATH="+path)
}

// checkPrices refuses a budget in dollars that could not be kept.
func (s *sitting) checkPrices(budget *events.Budget) error {
	if budget == nil || budget.USD == 0 {
		return nil
	}
	for _, member := range s.team {
		for _, name := range []string{s.terms.Model, cmp.Or(member.Model, s.terms.Model)} {
			candidates, _, _ := s.services.Candidates(name) // one that cannot be used costs nothing
			for _, c := range candidates {
				if !c.Facts().Priced() {
					return fmt.Errorf("the price of %s is unknown, so a budget in dollars cannot be kept: "+
						"set its input_price and output_price under [models.%q] in config.toml, or use --budget-tokens", c.Name, c.Name)
				}
			}
		}
	}
	return nil
}

func (s *sitting) readInstructions() {
	text, warnings := config.Instructions(s.terms.Workspace, func(dir, name string) (*os.File, error) {
		policy, err := s.policy, error(nil)
		if dir != policy.Workspace {
			terms, _ := config.Confinement(s.home, s.environ, dir) // it has just been read
			if policy, err = sandbox.NewPolicy(terms); err != nil {
				return nil, err
			}
		}
		if policy.Guard(name, false) != "" {
			return nil, errors.New("it leads to a shell start-up file")
		}
		return policy.Open(name)
	})
	s.instructions, s.warnings = s.terms.Redactor.Text(text), append(s.warnings, warnings...)
}

// checkTeam warns of faults in agent files that matter only if that agent is used.
func (s *sitting) checkTeam() {
	for _, member := range s.team {
		if _, _, err := s.services.Candidates(cmp.Or(member.Model, s.terms.Model)); err != nil {
			s.warn(member.Problem("model", err.Error()))
		}
		for _, name := range member.UnknownTools() {
			s.warn(member.Problem("tools", fmt.Sprintf("there is no tool named %q; choose from %s", name, strings.Join(config.ToolNames, ", "))))
		}
	}
}

// admit tells a terminal that joins this sitting's turn what will not be as it asked, and refuses it where that would be unsafe or useless.
func (s *sitting) admit(terminal *control.Terminal) (warnings []string, err error) {
	unreadable := func(path string) bool { _, err := s.policy.Resolve(path); return err != nil }
	switch {
	case s.policy == nil: // it is only stopping a turn
		return nil, errNotNow
	case terminal.Budget != nil && (s.terms.Budget == nil || *terminal.Budget.Or(s.terms.Budget) != *s.terms.Budget):
		return nil, errors.New("a turn is running, and its budget cannot be changed: leave the budget out, or wait for the turn to end")
	case slices.ContainsFunc(terminal.Attachments, unreadable):
		return nil, errors.New("a turn is running, and cannot be given files from outside its workspace: wait for it to end, or copy them in")
	case terminal.Workspace != s.terms.Workspace || cmp.Or(terminal.Model, s.terms.Model) != s.terms.Model:
		warnings = append(warnings, fmt.Sprintf("the message joins a turn that is running in %s, with %s", s.terms.Workspace, s.terms.Model))
	}
	if s.approve == control.ApproveAll && terminal.Approve != control.ApproveAll {
		warnings = append(warnings, "the message joins a turn that was started with --approve all")
	}
	return warnings, nil
}

// consent answers a request for approval where no person is to be asked.
func (s *sitting) consent(attended func(conversation string) bool) (answer events.Status, why string) {
	switch {
	case s.approve == control.ApproveAll:
		return events.AllowedOnce, "the run has --approve all"
	case s.approve == control.ApproveAsk, s.approve == "" && attended(s.terms.Conversation):
		return "", ""
	case s.approve == control.ApproveDeny:
		return events.Denied, "the run has --approve deny"
	}
	return events.Denied, "nobody is there to ask (--approve ask would wait for an answer)"
}
