package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/fetch"
)

// maxPageBytes of a page's text are returned. The engine cuts that again to fit the model.
const maxPageBytes = 1 << 20

var webFetchSignature = Signature{
	Name:        "web_fetch",
	Description: "Fetch a web page as Markdown. The user is asked once for each host.",
	Params:      []Param{{Name: "url", Type: "string"}},
}

type webFetchArgs struct {
	URL string `json:"url"`
}

func webFetch(ctx context.Context, w *Workspace, args webFetchArgs) (Result, error) {
	first, err := fetch.Host(args.URL)
	if err != nil {
		return Result{}, err
	}
	allowed := map[string]fetch.Permission{}
	for _, host := range w.AllowedHosts {
		allowed[host] = fetch.AllowedPrivate
	}
	for address, host, hosts := args.URL, first, 0; hosts < maxHosts; hosts++ {
		if allowed[host] == fetch.NotAllowed {
			if allowed[host], err = w.askAbout(ctx, address, host, host == first); err != nil {
				return Result{}, err
			}
		}
		page, err := w.Web.Page(ctx, address, func(host string) fetch.Permission { return allowed[host] })
		if moved, ok := errors.AsType[*fetch.NotAllowedError](err); ok {
			address, host = moved.URL, moved.Host
			continue
		} else if private, ok := errors.AsType[*fetch.PrivateError](err); ok {
			return Result{}, refusePrivate(private.Host)
		} else if err != nil {
			return Result{}, err
		}
		return w.readPage(ctx, page)
	}
	return Result{}, fmt.Errorf("the page redirects through more than %d hosts: use another", maxHosts)
}

const maxHosts = 5

// askAbout asks for a private host only if the call itself named it, and it is not link-local, where clouds serve credentials.
func (w *Workspace) askAbout(ctx context.Context, address, host string, named bool) (fetch.Permission, error) {
	permission, reason := fetch.AllowedPublic, "it contacts "+host
	if fetch.Private(host) {
		ip, err := netip.ParseAddr(host)
		if ip = ip.Unmap(); !named || err == nil && !ip.IsLoopback() && (!ip.IsPrivate() || !ip.Is4()) {
			return fetch.NotAllowed, refusePrivate(host)
		}
		permission, reason = fetch.AllowedPrivate, reason+", which is on this machine or its private network"
	}
	return permission, w.Consent(ctx, address, []events.Concern{{Category: events.FetchConcern, Pattern: "fetch " + host, Reason: reason}})
}

func refusePrivate(host string) error {
	return fmt.Errorf("%s is a private or link-local address, or leads to one, so it was not fetched. The user can list it in allow_hosts, under [web] in config.toml", host)
}

func (w *Workspace) readPage(ctx context.Context, page fetch.Page) (Result, error) {
	if page.Data != nil {
		document, err := w.Documents.Open(ctx, bytes.NewReader(page.Data), int64(len(page.Data)), page.URL)
		if err != nil {
			return Result{}, fmt.Errorf("%s: %w", page.URL, err)
		} else if document.Image != nil {
			return Result{Text: "The image at " + page.URL, Images: []events.Image{*document.Image}}, nil
		}
		text, err := io.ReadAll(io.LimitReader(document.Text, maxPageBytes+1))
		if err != nil {
			return Result{}, err
		}
		page.Text = string(text)
	}
	if len(page.Text) > maxPageBytes {
		page.Text = events.Clip(page.Text, maxPageBytes) + "\n[The page goes on, past what can be shown.]"
	}
	heading := slices.DeleteFunc([]string{page.Title, page.URL}, func(part string) bool { return part == "" })
	return Result{Text: fmt.Sprintf("[%s]\n%s", strings.Join(heading, ", "), page.Text)}, nil
}
