// Package scripted is a model for tests: a server that plays a text script over
// real HTTP as Chat Completions, Responses and Anthropic Messages, and rejects
// what real providers reject.
//
// A script is a list of threads. A request belongs to the first thread whose
// "when" text is in its last user message, and gets the step that follows the
// replies which it holds since that message. Nothing depends on the order of
// requests, so one that is repeated gets the same reply, and is counted.
//
//	when TEXT         starts a thread and its first step
//	then              starts the next step
//	expect TEXT       the messages since the last reply must have TEXT
//	recall TEXT       some message must have TEXT
//	never TEXT        no message may have TEXT
//	tools NAME...     exactly these tools must be offered
//	images N          the messages since the last reply must hold N images
//	hold NAME         waits until the test releases NAME
//	wait DURATION     takes that long, for benchmarks
//	think TEXT        reasons first; the same format and model want it back unchanged, and others reject it
//	say TEXT          streams TEXT, in which \n and \e are a line end and an escape
//	pad N             streams N more bytes
//	call TOOL JSON    calls a tool
//	length            ends the reply at the output limit
//	cut               ends the stream early
//	fail STATUS BODY  answers with an HTTP error, whose message is BODY
//
//	usage IN OUT CACHED      reports these tokens, of which IN is the whole context
//	refuse KEY STATUS BODY   answers a request with that key or model name with this very body
//	failfirst N STATUS BODY  answers so the first N requests for the step that are not refused
//	window N                 counts three bytes a token, reports that, and refuses a request of more than N
//	times N                  answers the thread's first N requests, with {n} in a call as the number of each
//	header NAME VALUE        goes with each of the step's failures
package scripted

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type thread struct {
	when  string
	steps []*step
	// served counts the answers of a thread that starts with a repeated step.
	served int
}

type step struct {
	line                  int
	expect, recall, never []string
	tools                 []string
	images                *int
	hold                  string

	thought, text string
	calls         []call
	usage         usage
	length, cut   bool
	window, times int
	wait          time.Duration

	// status makes text the message of an error.
	status   int
	refusals map[string]failure
	first    []failure
	header   http.Header
}

type usage struct{ input, output, cached int }

type failure struct {
	status int
	body   string
}

func parseFailure(text string) (f failure, err error) {
	status, body, _ := strings.Cut(text, " ")
	f.status, err = strconv.Atoi(status)
	f.body = body
	return f, err
}

type call struct{ tool, arguments string }

var escapes = strings.NewReplacer(`\n`, "\n", `\e`, "\x1b")

func parse(script string) (threads []*thread, err error) {
	for i, line := range strings.Split(script, "\n") {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if word == "" || word == "#" {
			continue
		}
		if word == "when" {
			threads = append(threads, &thread{when: rest})
		} else if len(threads) == 0 {
			return nil, fmt.Errorf("line %d: a script starts with when", i+1)
		}
		last := threads[len(threads)-1]
		if word == "when" || word == "then" {
			last.steps = append(last.steps, &step{line: i, usage: usage{InputTokens, OutputTokens, 0}, refusals: map[string]failure{}, header: http.Header{}})
		} else if err := last.steps[len(last.steps)-1].add(word, rest); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return threads, nil
}

func (s *step) add(word, rest string) (err error) {
	first, more, _ := strings.Cut(rest, " ")
	switch word {
	case "expect":
		s.expect = append(s.expect, escapes.Replace(rest))
	case "recall":
		s.recall = append(s.recall, escapes.Replace(rest))
	case "never":
		s.never = append(s.never, escapes.Replace(rest))
	case "tools":
		s.tools = append([]string{}, strings.Fields(rest)...)
	case "hold":
		s.hold = rest
	case "say":
		s.text += escapes.Replace(rest)
	case "pad":
		var n int
		n, err = strconv.Atoi(rest)
		s.text += strings.Repeat("x", n)
	case "call":
		s.calls = append(s.calls, call{first, more})
	case "fail":
		s.status, err = strconv.Atoi(first)
		s.text = more
	case "images":
		s.images = new(int)
		*s.images, err = strconv.Atoi(rest)
	case "think":
		s.thought += escapes.Replace(rest)
	case "usage":
		_, err = fmt.Sscan(rest, &s.usage.input, &s.usage.output, &s.usage.cached)
	case "refuse":
		s.refusals[first], err = parseFailure(more)
	case "failfirst":
		n, badCount := strconv.ParseUint(first, 10, 16)
		f, badStatus := parseFailure(more)
		s.first, err = append(s.first, slices.Repeat([]failure{f}, int(n))...), errors.Join(badCount, badStatus)
	case "header":
		s.header.Add(first, more)
	case "wait":
		s.wait, err = time.ParseDuration(rest)
	case "window":
		s.window, err = strconv.Atoi(rest)
	case "times":
		s.times, err = strconv.Atoi(rest)
	case "length":
		s.length = true
	case "cut":
		s.cut = true
	default:
		err = fmt.Errorf("unknown directive %q", word)
	}
	return err
}
