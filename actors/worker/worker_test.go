package worker

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"orkas/events"
	"orkas/internal/engine"
	"orkas/providers"
)

type recorder struct{ context strings.Builder }

func (r *recorder) Window() int { return 0 }

func (r *recorder) Stream(_ context.Context, request providers.Request, _ providers.Listener) (providers.Answer, error) {
	for _, m := range request.Messages {
		fmt.Fprintf(&r.context, "%.9s/%d ", m.Text, len(m.Text)>>10)
	}
	return providers.Answer{Reply: providers.Reply{Text: "done"}}, nil
}

func TestAWorkerRecallsTheStartOfItsAgentsLatestTasks(t *testing.T) {
	r, loop := &role{name: "coder", task: 8, requests: map[int]string{}}, engine.New("prompt", nil)
	dispatch := func(task int) {
		r.Apply(loop, &events.Event{Kind: events.Message, From: events.Commander, Task: task, Data: events.Data{Call: "c", Text: fmt.Sprint("request ", task)}})
	}
	report := func(task int) {
		r.Apply(loop, &events.Event{Kind: events.Message, From: "coder", Task: task, Data: events.Data{Text: fmt.Sprint("report ", task, strings.Repeat(".", 50_000))}})
	}
	for task := 1; task <= 6; task++ {
		dispatch(task)
		report(task)
	}
	dispatch(7)
	dispatch(8)
	report(7)

	var model recorder
	_, err := loop.Question().Ask(t.Context(), &model, 1, providers.Listener{})
	want := "prompt/0 request 3/0 report 3./2 request 4/0 report 4./2 request 5/0 report 5./2 request 6/0 report 6./2 request 8/0 "
	if got := model.context.String(); err != nil || got != want {
		t.Errorf("the context is %q, %v", got, err)
	}
}
