package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"orkas/events"
	"orkas/providers"
)

// windowed is a model that refuses what does not fit its window, or would not be a valid history.
type windowed struct {
	t *testing.T
	// window is the real one, and told what it admits to. Its tokenizer counts percent of our estimate.
	window, told, percent int
	silent, mute          bool
	summaries, overflows  int
	last                  providers.Request
}

func (m *windowed) Window() int { return m.told }

func (m *windowed) Stream(_ context.Context, request providers.Request, _ providers.Listener) (providers.Answer, error) {
	size, open := 0, 0
	for _, message := range request.Messages {
		if size += message.Tokens() * m.percent / 100; message.Role == providers.Tool {
			open--
		} else if open != 0 {
			m.t.Fatal("a call and its result were parted")
		}
		open += len(message.Calls)
	}
	if size+request.MaxOutput > m.window {
		m.overflows++
		return providers.Answer{}, &providers.Error{Class: providers.Overflow, Message: "too long"}
	}
	answer := providers.Answer{Reply: providers.Reply{Text: "going on", Usage: &events.Usage{InputTokens: size}}, Context: size}
	if m.silent {
		answer.Context = 0
	}
	if request.MaxOutput == 0 {
		m.last = request
	} else if m.summaries++; len(request.Tools) > 0 {
		m.t.Error("a summary's request has tools")
	} else if answer.Text = strings.Repeat("summary ", request.MaxOutput/2); m.mute {
		answer.Text, answer.Cut = "", true
	}
	return answer, nil
}

func (m *windowed) saw(text string) bool {
	for _, message := range m.last.Messages {
		if strings.Contains(message.Text, text) {
			return true
		}
	}
	return false
}

// stepper drives a loop as an agent does.
type stepper struct {
	*Loop
	seq uint64
}

func newStepper() *stepper { return &stepper{Loop: New("prompt", []providers.ToolSpec{{Name: "t"}})} }

func (s *stepper) hear(text string) { s.seq++; s.Hear(s.seq, text) }

// step asks until the model has replied, and has that reply make one call for each result.
func (s *stepper) step(t *testing.T, model providers.Model, results ...string) error {
	for {
		output, err := s.Question().Ask(t.Context(), model, 1000, quiet)
		if s.seq++; err != nil {
			return err
		} else if output.IsSummary {
			s.Summarised(output.Data)
			continue
		}
		for i := range results {
			output.Calls = append(output.Calls, events.Call{ID: fmt.Sprint(s.seq, ".", i), Tool: "r", Arguments: fmt.Sprint(s.seq, i)})
		}
		s.Replied(s.seq, output.Data, manners)
		for i, result := range results {
			s.Finished(output.Calls[i].ID, result, nil)
		}
		return nil
	}
}

func TestLongWorkKeepsFittingAndKeepsItsRequests(t *testing.T) {
	fillers := []string{"plain words ", "x := f(1, 2)\n", "汉字没有空格", "ภาษาไทยไม่เว้นวรรค"}
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		model := &windowed{t: t, window: 4000 << random.IntN(3), percent: 80 + random.IntN(45), silent: seed%4 == 1, mute: seed%8 == 2}
		if seed%3 != 0 {
			model.told = model.window
		}
		s := newStepper()
		s.hear("the first request")
		_ = s.step(t, model)
		s.Rest()
		s.hear("the present request")
		for step := range 80 {
			if step == 20 {
				s.hear("the correction")
			}
			var results []string
			for range 1 + random.IntN(3) {
				results = append(results, strings.Repeat(fillers[random.IntN(len(fillers))], 1<<random.IntN(11)))
			}
			if err := s.step(t, model, results...); err != nil {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
			if !model.saw("the present request") || !model.saw("the first request") || model.saw("the correction") != (step >= 20) {
				t.Fatalf("seed %d, step %d: a request is missing", seed, step)
			}
		}
		if model.summaries == 0 || model.told > 0 && !model.silent && model.overflows > 2 {
			t.Errorf("seed %d: %d summaries and %d overflows", seed, model.summaries, model.overflows)
		}
	}
}

func TestCompactionStartsAtFourFifthsOfTheWindow(t *testing.T) {
	model, s := &windowed{t: t, window: 10_000, told: 10_000, percent: 150}, newStepper()
	s.hear("go")
	for before := 0; model.summaries == 0; {
		before = s.history.size()
		_ = s.step(t, model, strings.Repeat("word ", 100))
		if (model.summaries > 0) != (before >= 8000) {
			t.Fatalf("%d summaries at %d tokens", model.summaries, before)
		}
	}
}

func TestAHistoryOfSeveralWindowsIsSummarisedInParts(t *testing.T) {
	s := newStepper()
	s.hear("go")
	for range 40 {
		_ = s.step(t, &windowed{t: t, window: 1e6, told: 1e6, percent: 100}, strings.Repeat("word ", 1000))
	}
	small := &windowed{t: t, window: 8000, told: 8000, percent: 100}
	if err := s.step(t, small); err != nil || small.summaries < 2 || small.overflows > 0 {
		t.Errorf("%d summaries and %d overflows, with %v", small.summaries, small.overflows, err)
	}
}

func TestACompactionThatGainsNothingIsSkipped(t *testing.T) {
	model, s := &windowed{t: t, window: 10_000, told: 10_000, percent: 100}, newStepper()
	s.hear(strings.Repeat("word ", 8000))
	for range 3 {
		if err := s.step(t, model, "small"); err != nil || model.summaries > 0 {
			t.Fatalf("%d summaries, with %v", model.summaries, err)
		}
	}
}

func TestWhatCanNeverFitFailsAndNamesTheCause(t *testing.T) {
	model, s := &windowed{t: t, window: 4000, percent: 100}, newStepper()
	s.hear("go")
	_ = s.step(t, model, strings.Repeat("word ", 500))
	s.hear(strings.Repeat("word ", 8000))
	if err := s.step(t, model); err == nil || !strings.Contains(err.Error(), "compacting gains no more room") || model.overflows > 1 || model.summaries > 0 {
		t.Errorf("%d overflows, with %v", model.overflows, err)
	}
}

func TestACountFarBelowTheEstimateIsNotBelieved(t *testing.T) {
	s := newStepper()
	s.hear(strings.Repeat("word ", 6000))
	output, err := s.Question().Ask(t.Context(), &windowed{t: t, window: 4096, percent: 30}, 1, quiet)
	if s.Replied(2, output.Data, manners); err != nil || !output.Truncated || s.history.size() < 6000 {
		t.Errorf("the size is %d, with %+v, %v", s.history.size(), output, err)
	}
}

func TestACutResultCanBeReadToItsEnd(t *testing.T) {
	var whole strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&whole, "ligne %d é 字\n", i)
	}
	model, s := &windowed{t: t, window: 8000, told: 8000, percent: 100}, newStepper()
	s.hear("go")
	_ = s.step(t, model, whole.String(), "small")
	_ = s.step(t, model)
	cut := model.last.Messages[3].Text
	head, note, _ := strings.Cut(cut, "\n[")
	if !strings.HasSuffix(cut, "ligne 2999 é 字\n") || !model.saw("small") || !strings.Contains(note, `path "result:2.0"`) {
		t.Fatalf("the result is %q", cut)
	}
	for read := head; read != whole.String(); {
		part, err := s.ReadResult("2.0", len([]rune(read)), 0)
		if part, _, _ = strings.Cut(part, "\n[It goes on"); err != nil || !strings.HasPrefix(whole.String(), read+part) {
			t.Fatalf("after %d bytes: %q, %v", len(read), part, err)
		}
		read += part
	}
}
