package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// The formats, as a Request names them.
const (
	chat      = "chat"
	responses = "responses"
	anthropic = "anthropic"
)

const (
	user      = "user"
	assistant = "assistant"
	tool      = "tool"
)

// request is what a client asked, in any format.
type request struct {
	format, key string
	header      http.Header
	body        []byte
	model       string
	stream      bool
	messages    []message
	// tools is nil if the request has no such field.
	tools []string
}

// message is one reply, one result, or one text of the user's or the system's.
type message struct {
	role, text string
	images     int
	calls      []sentCall
	// answers is the id of the call that a result is for.
	answers            string
	thought, signature string
}

type sentCall struct{ id, tool, arguments string }

// validate applies the rules by which real providers answer 400.
func (r *request) validate() error {
	if r.model == "" || !r.stream || len(r.messages) == 0 {
		return errors.New("a request needs a model, messages and stream")
	}
	if r.tools != nil && len(r.tools) == 0 {
		return errors.New("tools is an empty array")
	}
	for _, name := range r.tools {
		if !toolName.MatchString(name) {
			return fmt.Errorf("invalid tool name %q", name)
		}
	}
	seen := map[string]bool{}
	var unanswered []string
	for i, m := range r.messages {
		if strings.TrimSpace(m.text) == "" && len(m.calls) == 0 && m.images == 0 {
			return fmt.Errorf("message %d has empty content", i)
		}
		if m.role == tool {
			at := slices.Index(unanswered, m.answers)
			if at < 0 {
				return fmt.Errorf("message %d is a result without a call: %q", i, m.answers)
			}
			unanswered = slices.Delete(unanswered, at, at+1)
			continue
		}
		if len(unanswered) > 0 {
			break
		}
		for _, c := range m.calls {
			if err := validateCall(c, seen); err != nil {
				return fmt.Errorf("message %d: %w", i, err)
			}
			unanswered = append(unanswered, c.id)
		}
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("call %q is without a result", unanswered[0])
	}
	if r.messages[len(r.messages)-1].role == assistant {
		return errors.New("the request ends with the assistant's own message")
	}
	return nil
}

func validateCall(c sentCall, seen map[string]bool) error {
	switch {
	case c.id == "" || len(c.id) > 40 || seen[c.id]:
		return fmt.Errorf("empty, long or duplicate id %q", c.id)
	case !toolName.MatchString(c.tool):
		return fmt.Errorf("invalid tool name %q", c.tool)
	case !json.Valid([]byte(c.arguments)):
		return fmt.Errorf("invalid argument JSON %q", c.arguments)
	}
	seen[c.id] = true
	return nil
}

// position returns the last user message that has text, and how many replies follow it.
func (r *request) position() (prompt string, replies int) {
	for _, m := range slices.Backward(r.messages) {
		if m.role == user && m.text != "" {
			return m.text, replies
		} else if m.role == assistant {
			replies++
		}
	}
	return "", replies
}

// check holds a request against what its step expects.
func (s *step) check(r *request) error {
	var all, recent strings.Builder
	images := 0
	for _, m := range r.messages {
		fmt.Fprintln(&all, m.text)
		images += m.images
		if fmt.Fprintln(&recent, m.text); m.role == assistant {
			recent.Reset()
			images = 0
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
	if s.images != nil && images != *s.images {
		faults = append(faults, fmt.Errorf("there are %d images, not %d", images, *s.images))
	}
	if s.tools != nil && !slices.Equal(r.tools, s.tools) {
		faults = append(faults, fmt.Errorf("the tools are %v, not %v", r.tools, s.tools))
	}
	return errors.Join(faults...)
}
