package gateway

import (
	"cmp"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"orkas/events"
	"orkas/internal/config"
	"orkas/providers"
)

const (
	defaultModel   = "default"
	maxPromptBytes = 128 << 10
)

// Models are the operator's: for each name that users ask for, those to try in order.
type Models struct {
	text  map[string][]providers.Candidate
	image []providers.Candidate
}

// ChooseModels finds the keys for models that are written provider/model, or for text NAME=provider/model.
func ChooseModels(services *config.Services, text, image []string) (Models, error) {
	m := Models{text: map[string][]providers.Candidate{}}
	for i, choice := range slices.Concat(text, image) {
		name, model, named := strings.Cut(choice, "=")
		if !named || i >= len(text) || strings.Contains(name, "/") {
			name, model = "", choice
		}
		candidate, err := services.Candidate(model)
		if err != nil {
			return m, err
		} else if name = cmp.Or(strings.ToLower(name), defaultModel); i < len(text) {
			m.text[name] = append(m.text[name], candidate)
		} else {
			m.image = append(m.image, candidate)
		}
	}
	if m.text[defaultModel] == nil {
		return m, errors.New("users start with managed/default: give one --model that has no NAME= before it")
	}
	return m, nil
}

func (m Models) names() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(m.text)), func(name string) bool { return name == defaultModel })
	return append([]string{defaultModel}, others...)
}

func (m Models) find(name string) ([]providers.Candidate, error) {
	if candidates := m.text[strings.ToLower(name)]; candidates != nil {
		return candidates, nil
	}
	return nil, &refusal{http.StatusNotFound, "model_not_found", "the hub's models are " + strings.Join(m.names(), ", ")}
}

type listed struct {
	ID     string `json:"id"`
	Object string `json:"object"`
	Window int    `json:"context_length,omitempty"`
	// Pricing is in OpenRouter's form, and lets a user's budget in dollars work.
	Pricing map[string]string `json:"pricing"`
}

func (m Models) list() map[string][]listed {
	var all []listed
	for _, name := range m.names() {
		facts, pricing := m.text[name][0].Facts(), map[string]string{}
		for field, price := range map[string]*float64{
			"prompt": facts.InputPrice, "completion": facts.OutputPrice, "input_cache_read": facts.CachedPrice, "input_cache_write": facts.CacheWritePrice,
		} {
			if price != nil {
				pricing[field] = strconv.FormatFloat(*price/1e6, 'f', -1, 64)
			}
		}
		all = append(all, listed{name, "model", facts.Window, pricing})
	}
	return map[string][]listed{"data": all}
}

// draw makes one picture, by the first of the image models that can.
func (g *Gateway) draw(out *output, r *http.Request, m *meter) error {
	request, err := receive[struct{ Prompt string }](out, r, m)
	if err != nil {
		return err
	} else if len(g.models.image) == 0 {
		return &refusal{http.StatusNotFound, "model_not_found", "the hub has no image model"}
	} else if len(request.Prompt) > maxPromptBytes {
		return malformed("the prompt for an image may have %d KiB", maxPromptBytes>>10)
	}
	used := Amount{Images: 1}
	h, err := m.reserve(r.Context(), used, used)
	if err != nil {
		return err
	}
	var image events.Image
	for _, c := range g.models.image {
		image, err = providers.WithKeys(c, func(key string) (events.Image, error) {
			return providers.GenerateImage(r.Context(), c.Endpoint, key, request.Prompt)
		})
		if fault, ok := errors.AsType[*providers.Error](err); !ok || fault.OfRequest() {
			break
		}
	}
	if err != nil && r.Context().Err() == nil { // the provider charges for one that was abandoned
		used = Amount{}
	}
	if g.settle(m, h, used); err != nil {
		return err
	}
	return send(out, openai.ImageResponse{Created: time.Now().Unix(), Data: []openai.ImageResponseDataInner{{B64JSON: base64.StdEncoding.EncodeToString(image.Content)}}})
}
