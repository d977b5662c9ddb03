package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"orkas/internal/config"
	"orkas/providers"
)

const (
	// answerTimeout allows for a local server loading the model.
	answerTimeout = 2 * time.Minute
	// pingTokens is the least output that every API lets a request ask for.
	pingTokens = 16
	// smallWindow leaves little room beside the prompt and the tools.
	smallWindow = 8000
)

// checkModels tries each key of the model, its fallbacks and the agents' own models.
func checkModels(ctx context.Context, services *config.Services, team config.Team, yield func(Finding) bool) {
	chosen, err := services.Choose(ctx, "")
	if err != nil {
		yield(found("model", err, ""))
		return
	}
	names := append([]string{chosen}, services.Fallbacks()...)
	for _, member := range team {
		names = append(names, member.Model)
	}
	for i, name := range names {
		if name == "" || slices.Index(names, name) < i {
			continue
		}
		candidate, err := services.Candidate(name)
		if err != nil && !yield(found("model", err, "")) {
			return
		}
		for _, key := range candidate.Keys {
			if !yield(ping(ctx, candidate, key)) {
				return
			}
		}
	}
}

func ping(ctx context.Context, c providers.Candidate, key providers.Key) Finding {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if c.Keys = []providers.Key{key}; key.Label != "" {
		c.Name += " with " + key.Label
	}
	_, err := providers.WithKeys(c, func(key string) (providers.Reply, error) {
		request := providers.Request{Messages: []*providers.Message{{Role: providers.User, Text: "Say OK."}}, MaxOutput: pingTokens}
		return providers.NewWire(c.Endpoint).Stream(ctx, key, request, func(providers.Delta) {})
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s: no answer in %s", c.Name, answerTimeout)
	}
	finding := found("model", err, fmt.Sprintf("%s answers over %s", c.Name, c.Format))
	if err != nil {
		return finding
	}
	switch facts := c.Facts(); {
	case facts.Window == 0:
		finding.Verdict, finding.Detail = Warned, finding.Detail+"; its window is unknown, so it compacts only on an overflow: set context_window in config.toml"
	case facts.Window < smallWindow:
		finding.Verdict, finding.Detail = Warned, fmt.Sprintf("%s; its window is only %d tokens: raise it on the server (for Ollama, OLLAMA_CONTEXT_LENGTH)", finding.Detail, facts.Window)
	default:
		finding.Detail += fmt.Sprintf(", with a window of %d tokens", facts.Window)
	}
	if !c.Facts().Priced() {
		finding.Detail += "; its price is unknown"
	}
	return finding
}
