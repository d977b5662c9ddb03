package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"orkas/events"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/home"
	"orkas/internal/secrets"
	"orkas/sandbox"
)

// What a schedule has unless it says otherwise.
const (
	DefaultPatience = 10 * time.Minute
	DefaultTokens   = 2_000_000
)

const (
	maxPromptBytes = 32 << 10
	maxCronBytes   = 1 << 10
	maxNameLength  = 48
	maxGrants      = 100
	maxPatience    = 7 * 24 * time.Hour
)

var errInterval = errors.New("an interval names no times")

func inName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '-' || r == '_'
}

func validName(name string) bool {
	return name != "" && name[0] != '-' && len([]rune(name)) <= maxNameLength && !strings.ContainsFunc(name, func(r rune) bool { return !inName(r) })
}

func nameAfter(prompt string, taken func(string) bool) string {
	words := strings.FieldsFunc(strings.ToLower(prompt), func(r rune) bool { return !inName(r) || r == '-' })
	stem := []rune(cmp.Or(strings.Join(words[:min(len(words), 3)], "-"), "schedule"))
	stem = stem[:min(len(stem), maxNameLength/2)]
	name := string(stem)
	for n := 2; taken(name); n++ {
		name = fmt.Sprint(string(stem), "-", n)
	}
	return name
}

// Prepare fills in a new schedule's defaults, and keeps of its terminal only what is safe on disk.
// It refuses one that could not run without that terminal. team is that of its workspace.
func Prepare(ctx context.Context, dir home.Home, team config.Team, s *control.Schedule) error {
	if len(s.Cron) > maxCronBytes {
		return fmt.Errorf("the cron expression is longer than %d bytes: write its lists as ranges or steps", maxCronBytes)
	}
	s.Name, s.Cron = strings.ToLower(strings.TrimSpace(s.Name)), strings.Join(strings.Fields(s.Cron), " ")
	s.Prompt, s.Agent = strings.TrimSpace(strings.TrimPrefix(s.Prompt, "\uFEFF")), strings.ToLower(strings.TrimPrefix(s.Agent, "@"))
	s.Zone, s.Approve = spellZone(cmp.Or(strings.TrimSpace(s.Zone), localZone(s.Environ))), cmp.Or(control.Approve(strings.ToLower(string(s.Approve))), control.ApproveAsk)
	s.PatienceSeconds, s.Budget = cmp.Or(s.PatienceSeconds, DefaultPatience.Seconds()), cmp.Or(s.Budget, events.Budget{Tokens: DefaultTokens})
	switch _, err := parseCalendar(s.Cron, s.Zone); {
	case err != nil:
		return err
	case s.Name != "" && !validName(s.Name):
		return fmt.Errorf("a schedule's name has up to %d letters, digits, - and _, and does not start with -", maxNameLength)
	case s.Prompt == "":
		return errors.New("the prompt is empty: say what each run should do")
	case len(s.Prompt) > maxPromptBytes:
		return fmt.Errorf("the prompt is larger than %d KiB: put the text in a file in the workspace, and name that", maxPromptBytes>>10)
	case !slices.Contains([]control.Approve{control.ApproveAsk, control.ApproveDeny, control.ApproveAll}, s.Approve):
		return errors.New("requests for approval are answered with ask, deny or all")
	case s.PatienceSeconds < 0 || s.PatienceSeconds > maxPatience.Seconds():
		return errors.New("the time to wait for an answer must be more than 0 and at most 7 days")
	case s.Budget.USD < 0 || s.Budget.Tokens < 0:
		return errors.New("a budget must be more than 0")
	}
	var agentModel string
	if agent := team.Find(s.Agent); agent != nil {
		agentModel = agent.Model
	} else if s.Agent != "" && s.Agent != events.Commander {
		return fmt.Errorf("there is no agent named %q: `orkas agent list` shows them", s.Agent)
	}
	if err := checkGrants(dir, s); err != nil {
		return err
	}
	return detach(ctx, dir, s, agentModel)
}

func checkGrants(dir home.Home, s *control.Schedule) error {
	if len(s.Grants) > maxGrants {
		return fmt.Errorf("a schedule has at most %d grants: grant a folder that holds several of them", maxGrants)
	}
	terms, err := config.Confinement(dir, s.Environ, "")
	for i := 0; i < len(s.Grants) && err == nil; i++ {
		s.Grants[i].Path, err = sandbox.CheckGrant(s.Grants[i].Path, terms)
	}
	return err
}

// detach drops the terminal's secrets, and checks that the run's model and its agent's own can do without them.
func detach(ctx context.Context, dir home.Home, s *control.Schedule, agentModel string) error {
	settings, err := config.Load(string(dir))
	if err != nil {
		return err
	}
	keys, err := secrets.Open(dir).Load()
	if err != nil {
		return err
	}
	whole := config.Environ(s.Environ)
	s.Environ = whole.Harmless()
	here, later := settings.Services(whole, keys), settings.Services(s.Environ, keys)
	model, err := here.Choose(ctx, s.Model)
	if err != nil {
		return err
	} else if model != settings.Model { // the file's is followed when it changes
		s.Model = model
	}
	s.Prompt = secrets.NewRedactor(here.Secrets()).Text(s.Prompt)
	return cmp.Or(checkReach(here, later, model), checkReach(here, later, cmp.Or(agentModel, model)))
}

// checkReach checks that a model is reached later as it is here.
func checkReach(here, later *config.Services, model string) error {
	wanted, _, err := here.Candidates(model)
	if err != nil {
		return err
	}
	provider, _, _ := strings.Cut(wanted[0].Name, "/")
	switch got, err := later.Candidate(wanted[0].Name); {
	case err != nil || got.Keys[0].Secret == "" && wanted[0].Keys[0].Secret != "":
		return fmt.Errorf("a schedule runs without this terminal's variables, and no key is stored for %s: run `orkas key add %[1]s`, and add it again", provider)
	case got.BaseURL != wanted[0].BaseURL || (got.Proxy == nil) != (wanted[0].Proxy == nil):
		return fmt.Errorf("a schedule keeps no variable with a password in it, and %s is reached through one: "+
			"set its base_url in config.toml, or use a proxy that needs no password", provider)
	}
	return nil
}

// Terminal is what each of a schedule's runs takes in place of a terminal. With an error it lacks the keys.
func Terminal(dir home.Home, s control.Schedule) (control.Terminal, error) {
	keys, err := secrets.Open(dir).Load()
	return control.Terminal{Workspace: s.Workspace, Model: s.Model, Environ: s.Environ, Keys: keys, Approve: s.Approve, Budget: &s.Budget}, err
}
