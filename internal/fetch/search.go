package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
)

// The kinds of Engine.
const (
	SearXNG = "searxng"
	Brave   = "brave"
)

const (
	braveURL = "https://api.search.brave.com/res/v1/web/search"
	maxHits  = 10
)

// Engine is a search service. The user configured it, so its address may be private.
type Engine struct {
	Kind string
	// URL is a SearXNG instance, or Brave's endpoint if not the usual one.
	URL string
	// Key is Brave's token, or a bearer token for what stands in front of SearXNG.
	Key   string
	Proxy func(*url.URL) (*url.URL, error)
}

// Hit is one result of a search.
type Hit struct{ Title, URL, Snippet string }

// answer has the fields of both services.
type answer struct {
	Results []result
	// Unresponsive holds SearXNG's sources that failed, each with its reason.
	Unresponsive [][]string `json:"unresponsive_engines"`
	Web          struct{ Results []result }
	Type         string
}

type result struct{ Title, URL, Content, Description string }

// Search returns the first ten results for query. No error holds the key.
func Search(ctx context.Context, engine Engine, query string) ([]Hit, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTimeLimit)
	defer cancel()
	engine.Key = strings.TrimSpace(engine.Key)
	body, err := engine.ask(ctx, query)
	if err != nil {
		return nil, err
	}
	var found answer
	if json.Unmarshal(body, &found) != nil || found.Results == nil && found.Type != "search" {
		return nil, fmt.Errorf("the answer is not %s's JSON: check the search URL in the settings", engine.Kind)
	}
	var hits []Hit
	for _, r := range append(found.Results, found.Web.Results...) {
		if r.URL != "" && len(hits) < maxHits {
			hits = append(hits, Hit{excerpt(html.UnescapeString(r.Title)), r.URL, excerpt(cmp.Or(r.Content, html.UnescapeString(r.Description)))})
		}
	}
	if len(hits) == 0 && len(found.Unresponsive) > 0 {
		return nil, fmt.Errorf("nothing was found, and some of SearXNG's sources failed: %s", engine.quote(fmt.Sprint(found.Unresponsive)))
	}
	return hits, nil
}

// quote makes what the service said fit for an error.
func (e Engine) quote(text string) string {
	if e.Key != "" {
		text = strings.ReplaceAll(text, e.Key, "[key]")
	}
	return excerpt(text)
}

func (e Engine) request(ctx context.Context, query string) (*http.Request, error) {
	if e.Kind == Brave {
		e.URL = cmp.Or(e.URL, braveURL)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL, nil)
	switch {
	case strings.TrimSpace(query) == "":
		return nil, errors.New("the query is empty")
	case err != nil || request.URL.Host == "":
		return nil, errors.New("the search URL in the settings is not valid: give one that starts with https:// or http://")
	}
	values := request.URL.Query()
	values.Set("q", query)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", userAgent)
	switch e.Kind {
	case Brave:
		if e.Key == "" {
			return nil, errors.New("no key is set for Brave Search")
		}
		values.Set("count", fmt.Sprint(maxHits))
		values.Set("text_decorations", "false")
		request.Header.Set("X-Subscription-Token", e.Key)
	case SearXNG:
		values.Set("format", "json")
		request.URL.Path = strings.TrimSuffix(strings.TrimSuffix(request.URL.Path, "/"), "/search") + "/search"
		if e.Key != "" {
			request.Header.Set("Authorization", "Bearer "+e.Key)
		}
	default:
		return nil, fmt.Errorf("the search engine %q is not known: use %s or %s", e.Kind, SearXNG, Brave)
	}
	request.URL.RawQuery = values.Encode()
	return request, nil
}

func (e Engine) ask(ctx context.Context, query string) ([]byte, error) {
	request, err := e.request(ctx, query)
	if err != nil {
		return nil, err
	}
	proxy, err := proxyFor(e.Proxy, request.URL)
	if err != nil {
		return nil, err
	}
	// A redirect would take the key along.
	client := http.Client{Transport: newTransport(proxy), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("could not reach the search engine at %s: %s", request.URL.Host, e.quote(cmp.Or(errors.Unwrap(err), err).Error()))
	}
	defer response.Body.Close()
	body, err := readLimited(response.Body, response.ContentLength, maxTextBytes)
	if err != nil {
		return nil, fmt.Errorf("the search engine's answer cannot be read: %s", e.quote(err.Error()))
	}
	advice := ""
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		return body, nil
	case status == http.StatusForbidden && e.Kind == SearXNG:
		advice = "its JSON format is probably off; add json to search.formats in its settings.yml"
	case status == http.StatusUnauthorized, status == http.StatusForbidden, strings.Contains(string(body), "SUBSCRIPTION_TOKEN_INVALID"):
		advice = "it refused the key; check the key and its plan"
	case status == http.StatusTooManyRequests && e.Kind == SearXNG:
		advice = "too many requests; wait, or let this machine past its limiter"
	case status == http.StatusTooManyRequests:
		advice = "too many requests, or the plan's quota is used up; wait and try again"
	case status/100 == 3:
		advice = "it redirects; put the final address in the settings, and leave !! out of queries"
	default:
		advice = cmp.Or(e.quote(string(body)), http.StatusText(status))
	}
	return nil, fmt.Errorf("%s answered %d: %s", e.Kind, response.StatusCode, advice)
}
