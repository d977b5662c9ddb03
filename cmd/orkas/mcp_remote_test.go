//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// startRemote serves one tool at /sse, at /keyed for a fixed header, and at /oauth for a token that it issues and /expire revokes.
func startRemote(t *testing.T) string {
	tools := server.NewMCPServer("remote", "1")
	tools.AddTool(mcp.NewTool("ping"), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("pong for " + call.Header.Get("Authorization")), nil
	})
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	t.Cleanup(func() {
		site.CloseClientConnections()
		site.Close()
	})
	var mu sync.Mutex
	var access, refresh, challenge string
	streamable, sse := server.NewStreamableHTTPServer(tools), server.NewSSEServer(tools, server.WithBaseURL(site.URL))
	guard := func(token func() string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer "+token() {
				streamable.ServeHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", `Bearer scope="notes", resource_metadata="`+site.URL+`/resource"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
	locked := func(pattern string, handle http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			handle(w, r)
		})
	}
	document := func(pattern, text string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.ReplaceAll(text, "@", site.URL)) })
	}
	mux.Handle("/sse", sse)
	mux.Handle("/message", sse)
	mux.Handle("/moved", http.RedirectHandler(strings.Replace(site.URL, "127.0.0.1", "localhost", 1)+"/keyed", http.StatusTemporaryRedirect))
	mux.Handle("/keyed", guard(func() string { return "fixed-secret-1234" }))
	mux.Handle("/oauth", guard(func() string {
		mu.Lock()
		defer mu.Unlock()
		return access
	}))
	document("/resource", `{"resource":"@/oauth","authorization_servers":["@"]}`)
	document("/.well-known/oauth-authorization-server", `{"issuer":"@","authorization_endpoint":"@/authorize","token_endpoint":"@/token","registration_endpoint":"@/register"}`)
	document("/register", `{"client_id":"orkas"}`)
	locked("/expire", func(http.ResponseWriter, *http.Request) { access = rand.Text() })
	locked("/authorize", func(w http.ResponseWriter, r *http.Request) {
		challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {r.FormValue("scope")}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	})
	locked("/token", func(w http.ResponseWriter, r *http.Request) {
		first := r.FormValue("code") == "notes" && transport.GenerateCodeChallenge(r.FormValue("code_verifier")) == challenge
		if !first && (refresh == "" || r.FormValue("refresh_token") != refresh) {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		access, refresh = "issued-"+rand.Text(), rand.Text()
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"bearer"}`, access, refresh)
	})
	return site.URL
}
