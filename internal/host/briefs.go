package host

import (
	"cmp"
	"context"
	"time"

	"orkas/events"
	"orkas/internal/agent"
	"orkas/internal/config"
	"orkas/internal/documents"
	"orkas/internal/fetch"
	"orkas/internal/tools"
	"orkas/providers"
)

// equip gives the tools the services that the settings have.
func (s *sitting) equip() {
	search, err := s.services.SearchEngine()
	s.warn(err)
	s.toolServices = &tools.Services{
		Documents: documents.Reader{CacheDir: s.home.Cache()}, Web: fetch.Client{Proxy: s.environ.Proxy},
		AllowedHosts: s.config.Web.AllowHosts, Search: search, Withhold: s.terms.Redactor.Pairs(),
		GlobalIgnore: s.environ.GlobalIgnore(),
	}
	if s.services.ImageModel() == "" {
		return
	}
	painter, err := s.services.Candidate(s.services.ImageModel())
	if s.warn(err); err == nil {
		s.toolServices.Draw = func(ctx context.Context, prompt string) (events.Image, error) {
			return providers.WithKeys(painter, func(key string) (events.Image, error) {
				return providers.GenerateImage(ctx, painter.Endpoint, key, prompt)
			})
		}
	}
}

// brief is what the agent with this definition works with.
func (s *sitting) brief(definition *config.Agent, turnStarted time.Time, cooldowns *providers.Cooldowns) agent.Brief {
	brief := agent.Brief{
		Workspace: s.terms.Workspace, TurnStarted: turnStarted, Instructions: s.instructions,
		Tools:    tools.Ordinary(s.toolServices).Only(definition.Allows),
		MaxSteps: cmp.Or(definition.MaxSteps, s.config.Team.MaxSteps),
		Model: func() (providers.Model, error) {
			candidates, _, err := s.services.Candidates(cmp.Or(definition.Model, s.terms.Model))
			return providers.NewRotator(candidates, cooldowns), err
		},
	}
	if definition.Name == events.Commander {
		brief.Tools = append(brief.Tools, tools.SaveAgent(s.prepareAgent))
	}
	for _, p := range s.parts {
		if p.brief != nil {
			p.brief(definition, &brief)
		}
	}
	return brief
}

func (s *sitting) prepareAgent(draft tools.AgentDraft) (text string, save func() error, err error) {
	drafted, err := config.DraftAgent(config.Agent{
		Name: draft.Name, Description: draft.Description, Prompt: draft.Prompt, Tools: draft.Tools, Interactive: draft.Interactive,
	})
	if err == nil {
		_, err = config.PlaceFor(string(s.home), drafted)
	}
	if err != nil {
		return "", nil, err
	}
	return drafted.Text, func() error {
		_, err := config.SaveAgent(string(s.home), drafted)
		return err
	}, nil
}
