package providers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"orkas/events"
)

const (
	probeTimeout  = 3 * time.Second
	maxProbeBytes = 16 << 20
	// maxProbes allows for a server that is still loading, and for Ollama, which knows a window only of a loaded model.
	maxProbes = 4
)

// servedModel has the fields in which the various servers describe a model.
type servedModel struct {
	ID             string `json:"id"`
	Name           string `json:"name"`
	ContextLength  int    `json:"context_length"`
	ContextWindow  int    `json:"context_window"`
	MaxModelLen    int    `json:"max_model_len"`
	MaxInputTokens int    `json:"max_input_tokens"`
	MaxTokens      int    `json:"max_tokens"`
	Meta           struct {
		Window int `json:"n_ctx"`
	} `json:"meta"`
	Details struct {
		Family string `json:"family"`
	} `json:"details"`
	// Pricing is OpenRouter's, in USD a token.
	Pricing struct {
		Prompt     string `json:"prompt"`
		Completion string `json:"completion"`
		CacheRead  string `json:"input_cache_read"`
		CacheWrite string `json:"input_cache_write"`
	} `json:"pricing"`
}

func (m servedModel) facts() Facts {
	return Facts{
		Window: max(cmp.Or(m.Meta.Window, m.MaxModelLen, m.ContextLength, m.ContextWindow, m.MaxInputTokens), 0), MaxOutput: m.MaxTokens,
		InputPrice: parsePrice(m.Pricing.Prompt, 1e6), OutputPrice: parsePrice(m.Pricing.Completion, 1e6),
		CachedPrice: parsePrice(m.Pricing.CacheRead, 1e6), CacheWritePrice: parsePrice(m.Pricing.CacheWrite, 1e6),
	}
}

type modelList struct {
	Data []servedModel `json:"data"`
	// Models is where Ollama's own API has them.
	Models []servedModel `json:"models"`
	// Settings is from llama.cpp's /props.
	Settings struct {
		Window int `json:"n_ctx"`
	} `json:"default_generation_settings"`
}

// Served asks a server which models it has. Ollama's loaded ones come first.
func Served(ctx context.Context, endpoint Endpoint, key string) (models []Listed, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	root, listing := strings.TrimSuffix(endpoint.BaseURL, "/v1"), endpoint.BaseURL+"/models"
	var served []servedModel
	if endpoint.Vendor == Ollama {
		loaded, _ := endpoint.get(ctx, key, root+"/api/ps") // a failure shows in the next request
		served, listing = loaded.Models, root+"/api/tags"
	} else if endpoint.Format == Anthropic {
		listing = root + "/v1/models?limit=1000"
	}
	list, err := endpoint.get(ctx, key, listing)
	if len(list.Data) == 0 {
		list.Data = list.Models
	}
	seen := map[string]bool{}
	for _, m := range append(served, list.Data...) {
		if name := cmp.Or(m.ID, m.Name); !seen[name] {
			seen[name], models = true, append(models, Listed{Model: name, Facts: m.facts(), Embeds: strings.Contains(name, "embed") || strings.Contains(m.Details.Family, "bert")})
		}
	}
	if len(models) == 1 && models[0].Window == 0 && endpoint.Vendor != Ollama {
		props, _ := endpoint.get(ctx, key, root+"/props") // only llama.cpp has it
		models[0].Window = props.Settings.Window
	}
	return models, err
}

func (e Endpoint) get(ctx context.Context, key, address string) (list modelList, err error) {
	request, err := http.NewRequestWithContext(context.WithValue(ctx, proxyKey{}, e.Proxy), http.MethodGet, address, nil)
	if err != nil {
		return list, errors.New("the provider's URL is not valid")
	}
	if e.Format == Anthropic {
		request.Header.Set("X-Api-Key", key)
		request.Header.Set("Anthropic-Version", anthropicVersion)
	} else if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := e.client().Do(request)
	if unreached, ok := errors.AsType[*url.Error](err); ok {
		return list, &Error{Class: Network, Message: "cannot reach it (" + unreached.Err.Error() + ")"}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		fault := &Error{Class: Missing, Message: fmt.Sprintf("it answers HTTP %d when asked for its models", response.StatusCode)}
		if response.StatusCode >= http.StatusInternalServerError {
			fault.Class = Overload
		}
		return list, fault
	}
	raw, _ := io.ReadAll(io.LimitReader(response.Body, maxProbeBytes+1)) // one that breaks off is not JSON
	if _, items := events.Count(raw); len(raw) > maxProbeBytes || items > events.MaxValues {
		return list, errors.New("its list of models is too large to be one")
	}
	// A field of another type in some server's list is no reason to lose the rest.
	err = json.Unmarshal(raw, &list)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mismatch {
		return list, errors.New("its list of models is not JSON")
	}
	return list, nil
}

// Survey returns a function for Endpoint.Facts, which asks the server if the window is not known.
func Survey(endpoint Endpoint, key string, known Facts) func() Facts {
	var mu sync.Mutex
	probes := maxProbes
	return func() Facts {
		mu.Lock()
		defer mu.Unlock()
		if known.Window != 0 || probes == 0 {
			return known
		}
		probes--
		models, err := Served(context.Background(), endpoint, key)
		if fault, _ := errors.AsType[*Error](err); endpoint.Vendor != Ollama && (fault == nil || fault.Class != Overload) {
			probes = 0
		}
		at := slices.IndexFunc(models, func(m Listed) bool { return m.Model == endpoint.Model || m.Model == endpoint.Model+":latest" })
		if at >= 0 {
			known = known.Or(models[at].Facts)
		} else if len(models) == 1 && endpoint.Vendor != Ollama { // llama.cpp serves its one model under any name
			known.Window = models[0].Window
		}
		return known
	}
}
