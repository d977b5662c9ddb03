package fetch

import (
	"context"
	"errors"
	"runtime/metrics"
	"strings"

	"golang.org/x/net/html"
)

const (
	maxNodes       = 1_000_000
	maxParserBytes = 512 << 20
	parserStep     = 1 << 10
)

var errTooManyNodes = errors.New("it is too complex: the limits are a million nodes and 512 MiB to build them")

// parseHTML refuses a tree that is too large. The parser itself refuses one deeper than 512 elements.
func parseHTML(ctx context.Context, source string) (*html.Node, error) {
	reader := meteredReader{ctx, strings.NewReader(source), allocated() + maxParserBytes}
	document, err := html.ParseWithOptions(reader, html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, err
	}
	nodes := 0
	for range document.Descendants() {
		if nodes++; nodes > maxNodes {
			return nil, errTooManyNodes
		}
	}
	return document, nil
}

// meteredReader stops the parser when it has taken too much memory. HTML has
// every unclosed <b> copied into each later paragraph, so a small page can ask for gigabytes.
type meteredReader struct {
	ctx    context.Context
	source *strings.Reader
	limit  uint64
}

func (r meteredReader) Read(p []byte) (int, error) {
	if allocated() > r.limit {
		return 0, errTooManyNodes
	}
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.source.Read(p[:min(len(p), parserStep)])
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
