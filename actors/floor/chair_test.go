package floor

import (
	"fmt"
	"strings"
	"testing"

	"orkas/events"
)

func newChair() *Chair {
	return NewChair(Terms{Conversation: "c", Ticket: "ask", Workspace: "/w", Model: "p/m", MaxParallel: 1})
}

func propose(c *Chair, from string, drafts ...events.Event) events.Receipt {
	for i := range drafts {
		if drafts[i].ID == "" {
			drafts[i].ID = events.NewID()
		}
		drafts[i].Turn = max(drafts[i].Turn, 1)
	}
	return c.Decide(from, events.Proposal{Drafts: drafts}, events.Now())
}

var ask = events.Event{ID: "ask", Kind: events.Message, Data: events.Data{Text: "go"}}

func dispatch(call string) events.Event {
	return events.Event{Kind: events.Message, To: []string{"coder"}, Data: events.Data{Call: call, Text: "work"}}
}

// busyChair has task 1 in progress and task 2 queued.
func busyChair() *Chair {
	c := newChair()
	propose(c, events.User, ask)
	reply := events.Event{Kind: events.ModelReply, Data: events.Data{Calls: []events.Call{{ID: "a"}, {ID: "b"}}}}
	propose(c, events.Commander, reply, dispatch("a"), dispatch("b"))
	return c
}

func TestARetriedDraftIsNotASecondEvent(t *testing.T) {
	c := newChair()
	first, again := propose(c, events.User, ask), propose(c, events.User, ask)
	if first != (events.Receipt{Seq: 1, Turn: 1, TurnSeq: 1}) || again != first || c.State.Head != 2 {
		t.Errorf("receipts %+v and %+v, with %d events", first, again, c.State.Head)
	}
}

func TestOnlyTheTicketStartsATurn(t *testing.T) {
	c := newChair()
	if receipt := propose(c, events.User, events.Event{Kind: events.Message, Data: events.Data{Text: "mine"}}); !receipt.Retry || c.State.Head != 0 {
		t.Errorf("another terminal's message got %+v", receipt)
	}
}

func TestNobodyDoesAnothersPart(t *testing.T) {
	for name, attempt := range map[string]struct {
		from  string
		draft events.Event
	}{
		"a second dispatch of one call":   {events.Commander, dispatch("a")},
		"a dispatch that no model made":   {events.Commander, dispatch("z")},
		"an answer while calls are open":  {events.Commander, events.Event{Kind: events.Message}},
		"a result in a worker's place":    {events.Commander, events.Event{Kind: events.ToolResult, Data: events.Data{Call: "a"}}},
		"a status written by a worker":    {"coder", events.Event{Kind: events.TaskEnded, Task: 1, Data: events.Data{Status: events.Done}}},
		"a report from another agent":     {"other", events.Event{Kind: events.Message, Task: 1}},
		"a report on a queued task":       {"coder", events.Event{Kind: events.Message, Task: 2}},
		"a report from another turn":      {"coder", events.Event{Kind: events.Message, Task: 1, Turn: 2}},
		"a worker speaking as commander":  {"coder", events.Event{Kind: events.Failure, From: events.Commander}},
		"a worker stopping the turn":      {"coder", events.Event{Kind: events.Stop, Task: 1}},
		"a result that no call asked for": {events.Tools, events.Event{Kind: events.ToolResult, Task: 1, Data: events.Data{Call: "z"}}},
		"a worker delegating":             {"coder", events.Event{Kind: events.Plan, Task: 1}},
		"an agent approving":              {events.Commander, events.Event{Kind: events.Approval, Data: events.Data{Status: events.AllowedOnce}}},
		"a user ending a task":            {events.User, events.Event{Kind: events.TaskEnded, Task: 1}},
	} {
		c := busyChair()
		head := c.State.Head
		if receipt := propose(c, attempt.from, attempt.draft); receipt.Refusal == "" || c.State.Head != head {
			t.Errorf("%s got %+v", name, receipt)
		}
	}
}

func TestAReportEndsItsTaskAndReleasesTheNext(t *testing.T) {
	c := busyChair()
	c.Take()
	propose(c, "coder", events.Event{Kind: events.Message, Task: 1, To: []string{events.User}, Data: events.Data{Text: "@other over to you"}})
	batch, _ := c.Take()
	var got []string
	for _, sealed := range batch {
		got = append(got, string(sealed.Event.Kind)+" to "+sealed.Event.Recipient())
	}
	if want := "message to commander, task_ended to coder, task_started to coder"; strings.Join(got, ", ") != want {
		t.Errorf("got %v", got)
	}
}

func TestACommanderCannotDelegateWithoutEnd(t *testing.T) {
	c := newChair()
	propose(c, events.User, ask)
	drafts := []events.Event{{Kind: events.ModelReply}}
	for i := range maxTurnTasks + 1 {
		drafts[0].Data.Calls = append(drafts[0].Data.Calls, events.Call{ID: fmt.Sprint(i)})
		drafts = append(drafts, dispatch(fmt.Sprint(i)))
	}
	propose(c, events.Commander, drafts...)
	if ledger := c.State.Ledger; len(ledger.Tasks) != maxTurnTasks || len(ledger.Running) != 1 || len(c.State.Calls.Open[0]) != maxTurnTasks {
		t.Errorf("%d tasks, of which %d run, and %d open calls", len(ledger.Tasks), len(ledger.Running), len(c.State.Calls.Open[0]))
	}
}
