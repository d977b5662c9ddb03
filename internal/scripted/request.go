package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
)

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

type request struct {
	Model    string                         `json:"model"`
	Stream   bool                           `json:"stream"`
	Messages []openai.ChatCompletionMessage `json:"messages"`
	Tools    []struct {
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	} `json:"tools"`
}

// validate applies the rules by which real providers answer 400.
func (r *request) validate() error {
	if r.Model == "" || !r.Stream || len(r.Messages) == 0 {
		return errors.New("a request needs a model, messages and stream")
	}
	seen := map[string]bool{}
	var unanswered []string
	for i, m := range r.Messages {
		if strings.TrimSpace(m.Content) == "" && len(m.ToolCalls) == 0 {
			return fmt.Errorf("message %d has empty content", i)
		}
		if m.Role == openai.ChatMessageRoleTool {
			at := slices.Index(unanswered, m.ToolCallID)
			if at < 0 {
				return fmt.Errorf("message %d is a result without a call: %q", i, m.ToolCallID)
			}
			unanswered = slices.Delete(unanswered, at, at+1)
			continue
		}
		if len(unanswered) > 0 {
			break
		}
		for _, c := range m.ToolCalls {
			if err := validateCall(c, seen); err != nil {
				return fmt.Errorf("message %d: %w", i, err)
			}
			unanswered = append(unanswered, c.ID)
		}
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("call %q is without a result", unanswered[0])
	}
	if r.Messages[len(r.Messages)-1].Role == openai.ChatMessageRoleAssistant {
		return errors.New("the request ends with the assistant's own message")
	}
	return nil
}

func validateCall(c openai.ToolCall, seen map[string]bool) error {
	switch {
	case c.ID == "" || len(c.ID) > 40 || seen[c.ID]:
		return fmt.Errorf("empty, long or duplicate id %q", c.ID)
	case !toolName.MatchString(c.Function.Name):
		return fmt.Errorf("invalid tool name %q", c.Function.Name)
	case !json.Valid([]byte(c.Function.Arguments)):
		return fmt.Errorf("invalid argument JSON %q", c.Function.Arguments)
	}
	seen[c.ID] = true
	return nil
}

// position returns the last user message and how many replies follow it.
func (r *request) position() (prompt string, replies int) {
	for _, m := range slices.Backward(r.Messages) {
		switch m.Role {
		case openai.ChatMessageRoleUser:
			return m.Content, replies
		case openai.ChatMessageRoleAssistant:
			replies++
		}
	}
	return "", replies
}

// check holds a request against what its step expects.
func (s *step) check(r *request) error {
	var all, recent strings.Builder
	for _, m := range r.Messages {
		fmt.Fprintln(&all, m.Content)
		if fmt.Fprintln(&recent, m.Content); m.Role == openai.ChatMessageRoleAssistant {
			recent.Reset()
		}
	}
	var faults []error
	for _, text := range s.expect {
		if !strings.Contains(recent.String(), text) {
			faults = append(faults, fmt.Errorf("expected %q in %.2000q", text, recent.String()))
		}
	}
	for _, text := range s.recall {
		if !strings.Contains(all.String(), text) {
			faults = append(faults, fmt.Errorf("the history lacks %q", text))
		}
	}
	for _, text := range s.never {
		if strings.Contains(all.String(), text) {
			faults = append(faults, fmt.Errorf("the history has %q", text))
		}
	}
	offered := []string{}
	for _, tool := range r.Tools {
		offered = append(offered, tool.Function.Name)
	}
	if s.tools != nil && !slices.Equal(offered, s.tools) {
		faults = append(faults, fmt.Errorf("the tools are %v, not %v", offered, s.tools))
	}
	return errors.Join(faults...)
}
