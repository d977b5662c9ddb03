package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"
)

// The usage that every reply reports.
const (
	InputTokens  = 100
	OutputTokens = 10
)

const deltaBytes = 1024

// Request is one request that the script answered.
type Request struct {
	// When is the text of the thread that it belonged to, and Prompt its whole last user message.
	When, Prompt string
	// Step counts from 1.
	Step       int
	Model, Key string
}

// Server plays a script.
type Server struct {
	// URL is the base URL to give a client.
	URL     string
	http    *httptest.Server
	threads []*thread

	mu       sync.Mutex
	requests []Request
	faults   []error
	gates    map[string]*gate
}

type gate struct {
	open    chan struct{}
	waiting int
}

// Start serves a script on a loopback port.
func Start(script string) (*Server, error) {
	threads, err := parse(script)
	if err != nil {
		return nil, err
	}
	s := &Server{threads: threads, gates: map[string]*gate{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.answer)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL + "/v1"
	return s, nil
}

// Close stops the server, and returns every request that was invalid or not what the script expected.
func (s *Server) Close() error {
	s.http.CloseClientConnections()
	s.http.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.faults...)
}

// Requests returns those so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Holding is how many requests are waiting for name to be released.
func (s *Server) Holding(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gate(name).waiting
}

// Release lets the requests that hold for name go on, now and from now on.
func (s *Server) Release(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.gate(name).open)
}

func (s *Server) gate(name string) *gate {
	if s.gates[name] == nil {
		s.gates[name] = &gate{open: make(chan struct{})}
	}
	return s.gates[name]
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client was killed as it sent
	}
	next, err := s.stepFor(body, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if err != nil {
		s.mu.Lock()
		s.faults = append(s.faults, err)
		s.mu.Unlock()
		next = &step{status: http.StatusBadRequest, text: err.Error()}
	}
	if next.hold != "" {
		s.wait(next.hold, r.Context().Done())
	}
	if next.status != 0 {
		w.WriteHeader(next.status)
		_ = json.NewEncoder(w).Encode(openai.ErrorResponse{Error: &openai.APIError{Message: next.text}})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	next.stream(w)
}

func (s *Server) stepFor(body []byte, key string) (*step, error) {
	var r request
	err := json.Unmarshal(body, &r)
	if err == nil {
		err = r.validate()
	}
	if err != nil {
		return nil, err
	}
	prompt, replies := r.position()
	at := slices.IndexFunc(s.threads, func(t *thread) bool { return strings.Contains(prompt, t.when) })
	if at < 0 || replies >= len(s.threads[at].steps) {
		return nil, fmt.Errorf("the script has no step %d for %.200q", replies+1, prompt)
	}
	when, next := s.threads[at].when, s.threads[at].steps[replies]
	s.mu.Lock()
	s.requests = append(s.requests, Request{When: when, Prompt: prompt, Step: replies + 1, Model: r.Model, Key: key})
	s.mu.Unlock()
	if err := next.check(&r); err != nil {
		return nil, fmt.Errorf("step %d of %q: %w", replies+1, when, err)
	}
	return next, nil
}

func (s *Server) wait(name string, abandoned <-chan struct{}) {
	s.mu.Lock()
	g := s.gate(name)
	g.waiting++
	s.mu.Unlock()
	select {
	case <-g.open:
	case <-abandoned:
	}
	s.mu.Lock()
	g.waiting--
	s.mu.Unlock()
}

// stream writes the reply. Call ids restart in each reply, as some providers' do.
func (s *step) stream(w io.Writer) {
	send := func(chunk openai.ChatCompletionStreamResponse) {
		raw, _ := json.Marshal(chunk)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", raw)
	}
	delta := func(delta openai.ChatCompletionStreamChoiceDelta, finish openai.FinishReason) {
		send(openai.ChatCompletionStreamResponse{Choices: []openai.ChatCompletionStreamChoice{{Delta: delta, FinishReason: finish}}})
	}
	for piece := range slices.Chunk([]rune(s.text), deltaBytes) {
		delta(openai.ChatCompletionStreamChoiceDelta{Content: string(piece)}, "")
	}
	finish := openai.FinishReasonStop
	for i, c := range s.calls {
		finish = openai.FinishReasonToolCalls
		for _, fragment := range []openai.ToolCall{
			{Index: &i, ID: fmt.Sprint("c", i), Function: openai.FunctionCall{Name: c.tool}},
			{Index: &i, Function: openai.FunctionCall{Arguments: c.arguments}},
		} {
			delta(openai.ChatCompletionStreamChoiceDelta{ToolCalls: []openai.ToolCall{fragment}}, "")
		}
	}
	if s.cut {
		return
	}
	delta(openai.ChatCompletionStreamChoiceDelta{}, finish)
	send(openai.ChatCompletionStreamResponse{Usage: &openai.Usage{PromptTokens: InputTokens, CompletionTokens: OutputTokens}})
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}
