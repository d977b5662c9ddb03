package providers

import (
	"cmp"
	"net/http"
	"strings"
)

const (
	// defaultOutput is for Anthropic's mandatory limit, where the model's own is unknown.
	defaultOutput = 32_000
	// leastOutput is asked for when the window seems full, so that the server is the judge of that.
	leastOutput = 1024
	// leastResponsesOutput is the lowest max_output_tokens that OpenAI takes.
	leastResponsesOutput = 16
)

// habits are what a server wants of a request: known from its vendor, or learnt from a refusal.
type habits struct {
	// bound is a model that ties its thinking to everything before it.
	bound bool
	// marksCache is a Chat server that caches only where it is told to.
	marksCache bool
	// ownIDs is a model that does best with call ids of its own shape.
	ownIDs bool
	// needsReasoning and needsSignature want a stand-in where another model wrote the reply.
	needsReasoning, needsSignature bool
	// alternates is a server that takes a user's message only after a reply.
	alternates bool
	// completionTokens is a Chat server whose output limit is max_completion_tokens.
	completionTokens bool
	// blind is a server that has said that it takes no images.
	blind bool
	// unseen are the messages whose images it refused.
	unseen map[*Message]bool
	// maxOutput and window are the limits that it has named.
	maxOutput, window int
}

func habitsOf(e *Endpoint) habits {
	model := strings.ToLower(e.Model)
	return habits{
		bound:            e.Format == Anthropic && (e.Vendor == "anthropic" || strings.Contains(model, "claude")),
		marksCache:       e.Vendor == "openrouter" && strings.HasPrefix(model, "anthropic/"),
		ownIDs:           e.Format == Chat && (e.Vendor == "kimi" || strings.Contains(model, "kimi")),
		needsReasoning:   e.Vendor == "deepseek" || e.Vendor == "kimi",
		needsSignature:   e.Vendor == "gemini",
		completionTokens: e.Vendor == "openai" || e.Vendor == "kimi",
	}
}

type outputLimit struct {
	tokens           int
	completionTokens bool
}

func (h *history) outputLimit(request Request) outputLimit {
	tokens := request.MaxOutput
	if h.endpoint.Format == Responses && tokens > 0 {
		tokens = max(tokens, leastResponsesOutput)
	} else if h.endpoint.Format == Anthropic {
		facts := h.endpoint.Facts()
		tokens = cmp.Or(tokens, facts.MaxOutput, defaultOutput)
		tokens = min(tokens, cmp.Or(facts.MaxOutput, tokens))
		if window := cmp.Or(h.window, facts.Window); window > request.Tokens {
			// A twentieth is kept back, since the context's size is an estimate.
			room := window - request.Tokens
			tokens = min(tokens, room, max(room-request.Tokens/20, leastOutput))
		} else if window > 0 {
			tokens = min(tokens, leastOutput)
		}
	}
	return outputLimit{min(tokens, cmp.Or(h.maxOutput, tokens)), h.completionTokens}
}

// remedies are those that one call has tried, of the kinds that could be tried again.
type remedies struct {
	limit, reasoning bool
	// before holds the habits from before images were dropped.
	before *habits
}

// remedy changes the next request in answer to a refusal, and reports whether it found a way to.
func (w *wire) remedy(f *failure, request Request, tried *remedies) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	class := f.class(w.endpoint.Vendor)
	if class == Auth || class == Quota || class == RateLimit {
		return false
	}
	if !tried.limit && f.says("max_tokens", "max_completion_tokens", "max_output_tokens") {
		sent := w.outputLimit(request)
		w.learnLimit(f, class, sent.tokens)
		if tried.limit = w.outputLimit(request) != sent; tried.limit {
			return true
		}
	}
	switch {
	case class == Overflow && f.status != http.StatusRequestEntityTooLarge:
		return false
	case !w.needsReasoning && f.says("reasoning_content") && f.says("passed back", "is missing", "missing `reasoning_content`"):
		w.needsReasoning = true
	case !w.needsSignature && f.says("missing a thought_signature", "missing a `thought_signature`"):
		w.needsSignature = true
	case !w.alternates && f.says("must alternate", "successive user", "role 'user' after role 'tool'"):
		w.alternates = true
	case !tried.reasoning && w.replayed && f.refusesReasoning(class):
		tried.reasoning, w.restarting = true, true
	case w.pictured && f.mayRefuseImages(class):
		tried.before = new(w.habits)
		w.dropImages(f, request.Messages)
	case tried.before != nil && class == Malformed:
		// The images were not the cause.
		w.habits = *tried.before
		w.rewind(0)
		return false
	default:
		return false
	}
	w.rewind(0)
	return true
}

func (h *habits) learnLimit(f *failure, class Class, sent int) {
	switch {
	case class == Overflow:
		h.window = cmp.Or(f.window(), h.window)
	case f.says("use 'max_completion_tokens'"):
		h.completionTokens = true
	case class == Malformed:
		named := 0
		for _, n := range numbersIn(f.message) {
			if n < sent && n >= leastOutput {
				named = max(named, n)
			}
		}
		h.maxOutput = cmp.Or(named, h.maxOutput)
	}
}

// dropImages leaves out those so far. Later ones get their chance, unless the server takes none.
func (h *habits) dropImages(f *failure, messages []*Message) {
	h.blind = f.says("not support", "n't support", "only supported", "no endpoints", "multimodal", "unknown variant")
	h.unseen = map[*Message]bool{}
	for _, m := range messages {
		if len(m.Images) > 0 {
			h.unseen[m] = true
		}
	}
}

func (f *failure) refusesReasoning(class Class) bool {
	return class == Malformed && f.says("bound to a different conversation", "encrypted", "signature", "thinking", "reasoning") ||
		class == Missing && f.says("item with id")
}

// mayRefuseImages counts any malformed request, since many servers do not say which part they cannot read.
func (f *failure) mayRefuseImages(class Class) bool {
	return class == Malformed || f.status == http.StatusRequestEntityTooLarge || f.says("image", "multimodal")
}
