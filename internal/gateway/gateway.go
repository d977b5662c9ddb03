// Package gateway is the managed model: a hub's endpoint, in the form of OpenAI's, that
// serves the operator's models to each user within a quota, and a desktop's login to it.
package gateway

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"orkas/internal/hub"
	"orkas/providers"
)

const (
	// maxRequests is how many one user may have under way.
	maxRequests = 32
	// transferTime is how long a client may take to send its request, or to take a piece of the answer.
	transferTime = 5 * time.Minute
)

// Gateway serves the endpoint.
type Gateway struct {
	models Models
	books  Books
	userOf func(account string) (hub.User, bool)
	log    zerolog.Logger
	// signing makes users' tokens, and sealing hides the models' reasoning that their histories carry.
	signing   []byte
	sealing   cipher.AEAD
	cooldowns providers.Cooldowns
	meters    sync.Map
	// serving is held, shared, by each request.
	serving sync.RWMutex
}

// Offer has a hub serve models on listen, and tell its users where when they log in.
func Offer(h *hub.Hub, books Books, models Models, listen string, log zerolog.Logger) (g *Gateway, url string, err error) {
	if g, err = newGateway(books, models, h.UserOf, log); err != nil {
		return nil, "", err
	} else if url, err = h.ServeHTTP(listen, g); err != nil {
		return nil, "", err
	}
	url += "/v1"
	return g, url, hub.Answer(h, loginService, func(user hub.User, _ struct{}) (welcome, error) {
		return welcome{User: user.Name, BaseURL: url, Token: g.token(user), Images: len(models.image) > 0}, nil
	})
}

func newGateway(books Books, models Models, userOf func(string) (hub.User, bool), log zerolog.Logger) (*Gateway, error) {
	var secret string
	err := read(books, "secret", &secret)
	if err == nil && secret == "" {
		secret = rand.Text()
		err = write(books, "secret", secret)
	}
	if err != nil {
		return nil, err
	}
	g := &Gateway{models: models, books: books, userOf: userOf, log: log, signing: sign([]byte(secret), "tokens")}
	block, err := aes.NewCipher(sign([]byte(secret), "reasoning"))
	if err == nil {
		g.sealing, err = cipher.NewGCMWithRandomNonce(block)
	}
	return g, err
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// token lasts as long as the user's account and password.
func (g *Gateway) token(user hub.User) string {
	return user.Account + "." + hex.EncodeToString(sign(g.signing, user.Account+" "+user.Password))
}

// Wait returns once the requests that a closed hub has cut off are settled.
func (g *Gateway) Wait() {
	g.serving.Lock()
	defer g.serving.Unlock()
}

// refusal is an error that the user may read.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string { return r.message }

func malformed(format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, "invalid_request_error", fmt.Sprintf(format, args...)}
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.serving.RLock()
	defer g.serving.RUnlock()
	out := &output{ResponseWriter: w}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTime))
	if err := g.serve(out, r); err != nil && r.Context().Err() == nil {
		out.refuse(g.explain(err))
	}
}

func (g *Gateway) serve(out *output, r *http.Request) error {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	account, _, _ := strings.Cut(token, ".")
	user, known := g.userOf(account)
	if !known || !hmac.Equal([]byte(token), []byte(g.token(user))) {
		return &refusal{http.StatusUnauthorized, "invalid_api_key", "the hub does not accept this token"}
	}
	stored, _ := g.meters.LoadOrStore(account, &meter{books: g.books, user: user, freed: make(chan struct{}), intake: semaphore.NewWeighted(maxRequestBytes)})
	m := stored.(*meter)
	defer m.requests.Add(-1)
	if m.requests.Add(1) > maxRequests {
		return &refusal{http.StatusTooManyRequests, "rate_limit_exceeded", fmt.Sprintf("a user may have %d requests under way", maxRequests)}
	}
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/chat/completions":
		return g.chat(out, r, m)
	case "POST /v1/images/generations":
		return g.draw(out, r, m)
	case "GET /v1/models":
		return send(out, g.models.list())
	case "GET /v1/quota":
		standing, err := g.books.Standing(user)
		if err != nil {
			return err
		}
		return send(out, offer{standing, g.models.names()})
	}
	return &refusal{http.StatusNotFound, "not_found_error", "the hub serves only chat completions, images, models and quota"}
}

// explain keeps from the user what is the operator's business, such as the state of the keys.
func (g *Gateway) explain(err error) *refusal {
	if own, ok := errors.AsType[*refusal](err); ok {
		return own
	}
	fault, _ := errors.AsType[*providers.Error](err)
	fault = cmp.Or(fault, &providers.Error{Class: providers.Missing})
	switch {
	case fault.Class == providers.Overflow && fault.Window > 0:
		return &refusal{http.StatusBadRequest, "context_length_exceeded", fmt.Sprintf("this model's maximum context length is %d tokens", fault.Window)}
	case fault.Class == providers.Overflow:
		return &refusal{http.StatusBadRequest, "context_length_exceeded", "the request is too long for this model"}
	case fault.Class == providers.Policy:
		return &refusal{http.StatusBadRequest, "content_policy_violation", "the provider's content filter refused it"}
	case fault.OfRequest():
		return malformed("%s", fault.Message)
	}
	g.log.Warn().Err(err).Msg("a request for the managed model failed")
	switch fault.Class {
	case providers.RateLimit:
		return &refusal{http.StatusTooManyRequests, "rate_limit_exceeded", "the hub's provider is rate limited"}
	case providers.Network, providers.Overload:
		return &refusal{http.StatusBadGateway, "server_error", "the hub's provider does not answer"}
	}
	return &refusal{http.StatusFailedDependency, "hub_error", "the hub cannot serve this model: its operator will find the reason in its log"}
}

// settle logs a failure, since the user has had their answer.
func (g *Gateway) settle(m *meter, h hold, used Amount) {
	if err := m.settle(h, used); err != nil {
		g.log.Error().Err(err).Str("user", m.user.Name).Msg("usage cannot be recorded")
	}
}
