package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orkas/internal/config"
	"orkas/providers"
)

// probe is embedded beside other texts, to tell which model is answering.
const probe = "A short sentence that never changes."

// Embedder gives texts their vectors. Nil stands for none.
type Embedder struct {
	Model string
	Embed func(ctx context.Context, texts []string) ([][]float32, error)
}

// ChosenEmbedder returns the embedder that the user's settings name, or nil. Faults in them show when it is used,
// and it works only while it stays chosen.
func ChosenEmbedder(services *config.Services) *Embedder {
	name := services.EmbeddingModel()
	if name == "" {
		return nil
	}
	return &Embedder{name, func(ctx context.Context, texts []string) ([][]float32, error) {
		model, err := services.Candidate(name)
		if err = cmp.Or(services.StillEmbeds(), err); err != nil {
			return nil, err
		}
		return providers.WithKeys(model, func(key string) ([][]float32, error) { return providers.Embed(ctx, model.Endpoint, key, texts) })
	}}
}

// directions returns the unit vectors of the probe and then of each text.
func (e *Embedder) directions(ctx context.Context, texts []string) ([][]float32, error) {
	units, err := e.fitted(ctx, slices.Insert(texts, 0, probe))
	for _, unit := range units {
		if len(unit) != len(units[0]) || len(unit) > maxDims {
			return nil, fmt.Errorf("the vectors of %s differ in length, or have over %d dimensions: choose another model", e.Model, maxDims)
		}
		normalize(unit)
	}
	return units, err
}

// fitted embeds as much of each text as the model takes: servers refuse a whole request for one that is too long.
func (e *Embedder) fitted(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := e.Embed(ctx, texts)
	// llama.cpp reports it as a fault of its own.
	if fault, ok := errors.AsType[*providers.Error](err); !ok || !fault.OfRequest() && !strings.Contains(fault.Message, "too large") {
		return vectors, err
	}
	if len(texts) == 1 {
		if len(texts[0]) <= len(probe) {
			return nil, err
		}
		return e.fitted(ctx, []string{strings.ToValidUTF8(texts[0][:len(texts[0])*2/3], "")})
	}
	if vectors, err = e.fitted(ctx, texts[:len(texts)/2]); err != nil {
		return nil, err
	}
	rest, err := e.fitted(ctx, texts[len(texts)/2:])
	return append(vectors, rest...), err
}
