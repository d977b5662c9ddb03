package connectors

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
)

// signInTime is how long the user has in the browser.
const signInTime = 10 * time.Minute

// ErrSignIn is in the error of a server that wants the user to sign in, or to allow more than they have.
var ErrSignIn = errors.New("it needs a sign-in")

// SignIn has the user authorise Orkas in a browser, at the address that visit is given, and then connects.
func (c Connector) SignIn(ctx context.Context, visit func(address string)) (*Listing, error) {
	server, err := c.resolved()
	if err != nil {
		return nil, c.failure(err)
	} else if server.URL == "" {
		return nil, fmt.Errorf("%s is a program, and has no sign-in: give it its secrets as environment variables", c.Name)
	}
	carrier, err := c.newCourier(server)
	if err != nil {
		return nil, c.failure(err)
	} else if carrier.oauth == nil {
		return nil, fmt.Errorf("%s is given credentials of its own, and has no sign-in", c.Name)
	}
	defer carrier.web.CloseIdleConnections()
	saved, err := carrier.account.load()
	if err == nil && saved.Metadata == "" && saved.Scopes == nil {
		_, _ = c.Refresh(ctx) // for what its refusal says
		saved, err = carrier.account.load()
	}
	if err == nil {
		err = carrier.authorise(ctx, server, saved, visit)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: signing in failed: %s", c.Name, c.explain(err))
	}
	return c.Refresh(ctx)
}

// authorise leaves the stored login as it was unless it gets a token.
func (c *courier) authorise(ctx context.Context, server Server, saved login, visit func(string)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTime, fmt.Errorf("the browser did not come back within %v", signInTime))
	defer cancel()
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", server.OAuth.CallbackPort))
	if err != nil {
		return err
	}
	defer listener.Close()
	fresh := login{Metadata: saved.Metadata, ClientID: server.OAuth.ClientID, ClientSecret: server.OAuth.ClientSecret}
	fresh.Scopes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(server.OAuth.Scopes, saved.Scopes))))
	if err := c.discover(ctx, server, &fresh); err != nil {
		return err
	}
	tokens := transport.NewMemoryTokenStore()
	handler := fresh.handler(tokens, c.web, "http://"+listener.Addr().String()+"/callback")
	if _, err := handler.GetServerMetadata(ctx); err != nil {
		return err
	} else if fresh.ClientID == "" {
		if err := handler.RegisterClient(ctx, "Orkas"); err != nil {
			return fmt.Errorf("%w. Add it with a token in a header, or with the --client-id of an application that you have registered", err)
		}
	}
	state, verifier := rand.Text(), rand.Text()+rand.Text()
	address, err := handler.GetAuthorizationURL(ctx, state, transport.GenerateCodeChallenge(verifier))
	if err != nil {
		return err
	}
	visit(address)
	return awaitCallback(ctx, listener, state, func(query url.Values) error {
		if err := handler.ProcessAuthorizationCallback(ctx, query, verifier); err != nil {
			return err
		}
		fresh.ClientID, fresh.ClientSecret = handler.GetClientID(), handler.GetClientSecret()
		fresh.Issuer, fresh.Method = handler.GetCredentialsIssuer(), handler.GetTokenEndpointAuthMethod()
		if fresh.Token, err = tokens.GetToken(ctx); err != nil {
			return err
		}
		return c.account.update(func(l *login) { *l = fresh })
	})
}

// discover finds the server's own metadata, in more places than the library looks. That gives the
// name of the resource, and the scopes if none has been asked for. An older server has none, and is its own authorisation server.
func (c *courier) discover(ctx context.Context, server Server, l *login) error {
	own := resourceOf(server)
	origin := own.Scheme + "://" + own.Host
	root := origin + "/.well-known/oauth-protected-resource"
	for _, address := range []string{l.Metadata, root + strings.TrimSuffix(own.EscapedPath(), "/"), root} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil || address == "" {
			continue
		}
		response, err := oauthClient(c.web).Do(request)
		if err != nil {
			return err
		}
		var metadata struct {
			Resource string   `json:"resource"`
			Scopes   []string `json:"scopes_supported"`
		}
		err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&metadata)
		if _ = response.Body.Close(); err != nil || response.StatusCode != http.StatusOK || metadata.Resource == "" {
			continue
		}
		// Otherwise one server could obtain a token that is meant for another.
		if named := strings.TrimSuffix(metadata.Resource, "/"); !strings.HasPrefix(named+"/", origin+"/") || !strings.HasPrefix(own.String()+"/", named+"/") {
			return fmt.Errorf("it asks for a token for %s, which is not its own address", metadata.Resource)
		}
		if l.Metadata, l.Resource = address, metadata.Resource; len(l.Scopes) == 0 {
			l.Scopes = metadata.Scopes
		}
		return nil
	}
	l.Metadata, l.Resource = "", origin
	return nil
}

// awaitCallback hands finish the first request from the browser that has the state, and shows the outcome there.
func awaitCallback(ctx context.Context, listener net.Listener, state string, finish func(url.Values) error) error {
	first, outcome := make(chan struct{}, 1), make(chan error, 1)
	first <- struct{}{}
	web := &http.Server{ReadHeaderTimeout: oauthTime, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, err := "This is not the sign-in that Orkas is waiting for.", error(nil)
		if r.URL.Query().Get("state") == state {
			select {
			case <-first:
				if text, err = "You are signed in, and can close this tab.", finish(r.URL.Query()); err != nil {
					text = "Signing in failed. Orkas says why."
				}
				defer func() { outcome <- err }()
			default:
			}
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Content-Length", fmt.Sprint(len(text)))
		_, _ = io.WriteString(w, text) // the browser may have gone
		_ = http.NewResponseController(w).Flush()
	})}
	defer web.Close()
	go func() { _ = web.Serve(listener) }()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
