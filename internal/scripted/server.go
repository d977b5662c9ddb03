package scripted

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The usage that a reply reports unless its step says otherwise.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Request is one request that the script answered.
type Request struct {
	// When is the text of the thread that it belonged to, and Prompt its whole last user message.
	When, Prompt string
	// Step counts from 1.
	Step       int
	Model, Key string
	// Format is chat, responses or anthropic.
	Format string
	Body   []byte
}

// Server plays a script.
type Server struct {
	// URL is the base URL to give a client. It ends in /v1, which an Anthropic client adds for itself.
	URL     string
	http    *httptest.Server
	threads []*thread

	mu       sync.Mutex
	requests []Request
	faults   []error
	gates    map[string]*gate
	// failed counts the failures that each step's failfirst has given, by its line.
	failed   map[int]int
	thoughts thoughts
}

// format is how one provider's API is spoken.
type format struct {
	name   string
	decode func(r *request, body []byte) error
	stream func(w io.Writer, s *step, signature string)
	// errorBody is a format string for the error's message, as JSON.
	errorBody string
}

const openAIError = `{"error":{"message":%s}}`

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
	s := &Server{threads: threads, gates: map[string]*gate{}, failed: map[int]int{}}
	mux := http.NewServeMux()
	for path, f := range map[string]format{
		"chat/completions": {chat, decodeChat, streamChat, openAIError},
		"responses":        {responses, decodeResponses, streamResponses, openAIError},
		"messages":         {anthropic, decodeAnthropic, streamAnthropic, `{"type":"error","error":{"type":"error","message":%s}}`},
	} {
		mux.HandleFunc("POST /v1/"+path, func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, f) })
	}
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

// ForgetRequests frees the memory of those so far.
func (s *Server) ForgetRequests() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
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

func (s *Server) answer(w http.ResponseWriter, from *http.Request, f format) {
	body, err := io.ReadAll(from.Body)
	if err != nil {
		return // the client was killed as it sent
	}
	r := &request{format: f.name, header: from.Header, body: body}
	r.key = cmp.Or(from.Header.Get("X-Api-Key"), strings.TrimPrefix(from.Header.Get("Authorization"), "Bearer "))
	var next *step
	if err = f.decode(r, body); err == nil {
		next, err = s.stepFor(r)
	}
	if err != nil {
		s.mu.Lock()
		// A client may learn of the binding by trying.
		if !errors.Is(err, errRebound) {
			s.faults = append(s.faults, err)
		}
		s.mu.Unlock()
		next = &step{status: http.StatusBadRequest, text: err.Error()}
	}
	if time.Sleep(next.wait); next.hold != "" {
		s.wait(next.hold, from.Context().Done())
	}
	if fault := s.failureFor(next, r, f); fault.status != 0 {
		if fault.status == http.StatusBadRequest {
			s.thoughts.forgive()
		}
		maps.Copy(w.Header(), next.header)
		w.WriteHeader(fault.status)
		_, _ = io.WriteString(w, fault.body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	f.stream(w, next, s.thoughts.issue(r, next))
}

func (s *Server) failureFor(next *step, r *request, f format) failure {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal := cmp.Or(next.refusals[r.key], next.refusals[r.model]); refusal.status != 0 {
		return refusal
	} else if n := s.failed[next.line]; n < len(next.first) {
		s.failed[next.line]++
		return next.first[n]
	} else if next.status != 0 {
		return failure{next.status, fmt.Sprintf(f.errorBody, quote(next.text))}
	}
	return failure{}
}

func (s *Server) stepFor(r *request) (*step, error) {
	if err := r.validate(); err != nil {
		return nil, err
	} else if err := s.thoughts.check(r); err != nil {
		return nil, err
	}
	prompt, replies := r.position()
	at := slices.IndexFunc(s.threads, func(t *thread) bool { return strings.Contains(prompt, t.when) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if at >= 0 && s.threads[at].steps[0].times > 0 { // compaction takes replies out of the request
		replies = max(s.threads[at].served+1-s.threads[at].steps[0].times, 0)
	}
	if at < 0 || replies >= len(s.threads[at].steps) {
		return nil, fmt.Errorf("the script has no step %d for %.200q", replies+1, prompt)
	}
	when, next := s.threads[at].when, s.threads[at].steps[replies]
	s.requests = append(s.requests, Request{When: when, Prompt: prompt, Step: replies + 1, Model: r.model, Key: r.key, Format: r.format, Body: r.body})
	if err := next.check(r); err != nil {
		return nil, fmt.Errorf("step %d of %q: %w", replies+1, when, err)
	}
	return s.threads[at].serve(*next, len(r.body)/3), nil
}

// serve fits a step to its window and its place in a repetition.
func (t *thread) serve(s step, tokens int) *step {
	if s.window > 0 && tokens > s.window {
		return &step{status: http.StatusBadRequest, text: "tokens in request more than max tokens allowed"}
	} else if s.window > 0 {
		s.usage.input = tokens
	}
	t.served++
	s.calls = slices.Clone(s.calls)
	for i := range s.calls {
		s.calls[i].arguments = strings.ReplaceAll(s.calls[i].arguments, "{n}", strconv.Itoa(t.served))
	}
	return &s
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
