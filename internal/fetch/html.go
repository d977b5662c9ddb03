package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"orkas/events"
	"orkas/internal/child"
)

const (
	maxNodes  = 1_000_000
	maxMemory = 1 << 30
)

var (
	errTooComplex = errors.New("it is too complex: the limits are a million nodes, nested 512 deep, and 1 GiB of memory if that is free. Download it with a command instead")

	conversion = child.Job{Name: "orkas-html", Time: timeLimit}
)

func init() {
	conversion.Serve(func(source []byte, labels []string) (child.Result, error) {
		child.LimitMemory(maxMemory)
		address, err := url.Parse(labels[0])
		if err != nil {
			return child.Result{}, err
		}
		title, text, err := markdown(string(source), address)
		return child.Result{Labels: []string{title}, Body: events.Clip(text, maxTextBytes)}, err
	})
}

// readHTML is markdown in a child process, where the memory in use is this page's alone. HTML has
// every unclosed <b> copied into each later paragraph, so a small page can ask for gigabytes.
func readHTML(ctx context.Context, source string, address *url.URL) (title, text string, err error) {
	result, err := conversion.Run(ctx, strings.NewReader(source), int64(len(source)), address.String())
	if errors.Is(err, child.ErrMemory) {
		return "", "", unreadable(errTooComplex)
	} else if err != nil {
		return "", "", err
	}
	return result.Labels[0], result.Body, nil
}

func unreadable(cause error) error { return fmt.Errorf("the page's HTML cannot be read: %w", cause) }

// parseHTML refuses a tree that is too large. The parser itself refuses one deeper than 512 elements.
func parseHTML(source string) (*html.Node, error) {
	document, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errTooComplex, err)
	}
	nodes := 0
	for range document.Descendants() {
		if nodes++; nodes > maxNodes {
			return nil, errTooComplex
		}
	}
	return document, nil
}
