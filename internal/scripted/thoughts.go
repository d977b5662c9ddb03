package scripted

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

var errRebound = errors.New("invalid `signature` in `thinking` block: the block is bound to a different conversation")

// thoughts is the reasoning that the server has given out.
type thoughts struct {
	mu sync.Mutex
	// issued has each thought's seal, and owed the thought that must follow each context.
	issued map[string]bool
	owed   map[string]string
}

func digest(texts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(texts, "\x00"))))
}

func (r *request) seal(thought string) string { return digest(r.format, r.model, thought) }

// contexts identifies what comes before each message, and before the reply.
func (r *request) contexts() []string {
	contexts := []string{digest(r.format, r.model, fmt.Sprint(r.tools))}
	for i, m := range r.messages {
		contexts = append(contexts, digest(contexts[i], m.role, m.text, fmt.Sprint(m.images, m.calls)))
	}
	return contexts
}

// issue notes a step's thought, and returns its signature.
func (t *thoughts) issue(r *request, s *step) string {
	if s.thought == "" {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.issued == nil {
		t.issued, t.owed = map[string]bool{}, map[string]string{}
	}
	context := r.contexts()[len(r.messages)]
	t.issued[r.seal(s.thought)] = true
	if !s.cut {
		t.owed[context] = s.thought
	}
	return r.seal(s.thought) + "." + context
}

// forgive lets a client leave out the reasoning so far, as it may after a 400.
func (t *thoughts) forgive() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.owed)
}

func (t *thoughts) check(r *request) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.owed) == 0 && !slices.ContainsFunc(r.messages, message.reasons) {
		return nil
	}
	contexts := r.contexts()
	for i, m := range r.messages {
		seal, context, _ := strings.Cut(m.signature, ".")
		switch owed := t.owed[contexts[i]]; {
		case m.role != assistant:
		case owed != "" && m.thought != owed:
			return fmt.Errorf("message %d: its reasoning must be passed back unchanged", i)
		case !m.reasons():
		case r.format == chat && !t.issued[r.seal(m.thought)], r.format != chat && seal != r.seal(m.thought):
			return fmt.Errorf("message %d has reasoning that this model did not write", i)
		case r.format == anthropic && context != contexts[i]:
			return errRebound
		}
	}
	return nil
}

func (m message) reasons() bool { return strings.TrimSpace(m.thought) != "" || m.signature != "" }
