package providers

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"

	"orkas/events"
)

// The limits on one request for embeddings. Gemini takes 100 texts, and OpenAI 300,000 tokens, which are at least a byte each.
const (
	maxEmbedTexts = 100
	maxEmbedBytes = 300_000
)

// The limits on an answer. Half a MiB holds a vector of 16,384 dimensions, with each number on a line of its own.
const (
	maxVectorBytes = 512 << 10
	maxImageBytes  = 64 << 20
)

// Embed returns one vector for each text, in order. Its errors are those of a Wire.
func Embed(ctx context.Context, endpoint Endpoint, key string, texts []string) (vectors [][]float32, err error) {
	err = endpoint.callOpenAI(ctx, key, "embeddings", (min(len(texts), maxEmbedTexts)+2)*maxVectorBytes, func(client *openai.Client) error {
		for len(vectors) < len(texts) {
			batch := embedBatch(endpoint.Vendor, texts[len(vectors):])
			answer, err := client.CreateEmbeddings(ctx, openai.EmbeddingRequest{Model: openai.EmbeddingModel(endpoint.Model), Input: batch})
			if err != nil {
				return err
			}
			ordered, err := inOrder(answer.Data, len(batch))
			if err != nil {
				return err
			}
			vectors = append(vectors, ordered...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return vectors, nil
}

// embedBatch returns as many of the texts as fit one request, and at least one.
func embedBatch(vendor string, texts []string) (batch []string) {
	limit, size := maxEmbedTexts, 0
	switch vendor {
	case "qwen":
		limit = 10
	case "glm":
		limit = 64
	}
	for _, text := range texts[:min(len(texts), limit)] {
		if size += len(text); size > maxEmbedBytes && len(batch) > 0 {
			break
		} else if isBlank(text) {
			text = nothing
		}
		batch = append(batch, text)
	}
	return batch
}

func inOrder(data []openai.Embedding, n int) ([][]float32, error) {
	unindexed := true
	for _, e := range data {
		unindexed = unindexed && e.Index == 0
	}
	vectors, found := make([][]float32, n), 0
	for i, e := range data {
		if !unindexed {
			i = e.Index
		}
		if i >= 0 && i < n && vectors[i] == nil && len(e.Embedding) > 0 {
			vectors[i] = e.Embedding
			found++
		}
	}
	if found != n || len(data) != n {
		return nil, &Error{Class: Missing, Message: fmt.Sprintf("the server gave %d vectors for %d texts: check that the model makes embeddings", found, n)}
	}
	return vectors, nil
}

// GenerateImage draws one picture through OpenAI's images API. Its errors are those of a Wire.
func GenerateImage(ctx context.Context, endpoint Endpoint, key, prompt string) (image events.Image, err error) {
	request := openai.ImageRequest{Model: endpoint.Model, Prompt: prompt}
	// OpenAI's newer models always answer in base64, and refuse to be asked to.
	if !strings.Contains(endpoint.Model, "gpt-image") {
		request.ResponseFormat = openai.CreateImageResponseFormatB64JSON
	}
	err = endpoint.callOpenAI(ctx, key, "image generation", maxImageBytes, func(client *openai.Client) error {
		answer, err := client.CreateImage(ctx, request)
		if err != nil {
			return err
		}
		if len(answer.Data) > 0 {
			content, err := base64.StdEncoding.DecodeString(answer.Data[0].B64JSON)
			if kind := http.DetectContentType(content); err == nil && strings.HasPrefix(kind, "image/") {
				image = events.Image{MediaType: kind, Content: content}
				return nil
			}
		}
		return &Error{Class: Missing, Message: "the server's answer has no image in base64: choose a model that gives one"}
	})
	return image, err
}

// callOpenAI runs requests whose answers are not streamed and have up to room bytes, for a feature that Anthropic's API lacks.
func (e *Endpoint) callOpenAI(ctx context.Context, key, feature string, room int, call func(*openai.Client) error) error {
	if e.Format == Anthropic {
		return &Error{Class: Missing, Message: "Anthropic's API has no " + feature + ": choose a model of another provider"}
	}
	err := call((&exchange{endpoint: e, key: key, silence: silenceLimit, room: room}).openAI())
	_, explained := errors.AsType[*Error](err)
	_, reported := errors.AsType[*failure](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case !explained && !reported:
		err = &Error{Class: Missing, Message: "cannot read the server's answer, so check the provider's URL: " + err.Error()}
	}
	return e.explain(err, key)
}
