package projections

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"orkas/events"
)

type happenings = []events.Event

func said(from, to string, task int, text string) happenings {
	return happenings{{Kind: events.Message, From: from, To: []string{to}, Task: task, Data: events.Data{Text: text}}}
}

// worked is a dispatch and its report, around the given steps.
func worked(agent string, task int, request string, steps ...happenings) happenings {
	return slices.Concat(said(events.Commander, agent, task, request), slices.Concat(steps...), said(agent, events.Commander, task, "Done."), ended(task, events.Done))
}

func ended(task int, status events.Status) happenings {
	return happenings{{Kind: events.TaskEnded, From: events.Floor, Task: task, Data: events.Data{Status: status}}}
}

// called is a step of task 1, which fails if there is a fault.
func called(tool, fault string) happenings {
	result := events.Data{Tool: tool, Status: events.Done}
	if fault != "" {
		result = events.FailedResult(events.Call{Tool: tool}, fault)
	}
	return happenings{
		{Kind: events.ModelReply, Task: 1}, {Kind: events.ToolCall, Task: 1, Data: events.Data{Tool: tool, Arguments: `{"name":"pdf"}`}},
		{Kind: events.ToolResult, From: events.Tools, Task: 1, Data: result},
	}
}

func TestSignals(t *testing.T) {
	user := func(text string) happenings { return said(events.User, events.Commander, 0, text) }
	failed := func(status events.Status) happenings {
		failure := events.Event{Kind: events.Failure, From: "coder", Task: 1, Data: events.Data{Status: status}}
		return slices.Concat(said(events.Commander, "coder", 1, "Go"), called("skill", ""), happenings{failure}, ended(1, events.Failed))
	}
	ok, two := called("bash", ""), append(worked("coder", 1, "Go"), worked("writer", 2, "Go")...)
	for name, c := range map[string]struct {
		story []happenings
		want  string
	}{
		"plain work":              {[]happenings{worked("coder", 1, "Go", ok), user("Thanks")}, ""},
		"a correction":            {[]happenings{two, user("That’s wrong")}, "coder correction 0.9;writer correction 0.9;"},
		"one that names an agent": {[]happenings{two, user("No, the writer's part")}, "writer correction 0.9;"},
		"one of something later":  {[]happenings{two, user("Next"), user("That's wrong")}, ""},
		"one while it works":      {[]happenings{worked("coder", 1, "Go", said(events.User, "coder", 1, "No, use tabs"))}, "coder correction 0.9;"},
		"an answer to a tutor":    {[]happenings{said(events.User, "tutor", 1, "Hi"), said("tutor", events.User, 1, "Is 9 prime?"), ended(1, events.Done), said(events.User, "tutor", 1, "No.")}, ""},
		"unnamed agents":          {[]happenings{worked(events.Anonymous, 1, "Go"), worked(events.Commander, 2, "Go"), user("That's wrong")}, ""},
		"a skill, corrected":      {[]happenings{worked("coder", 1, "Go", called("skill", "")), user("不对")}, "coder correction 0.9;coder unhelpful_skill 0.85;"},
		"a skill, and a failure":  {[]happenings{failed("")}, "coder unhelpful_skill 0.85;"},
		"a skill, and an outage":  {[]happenings{failed(events.Transient)}, ""},
		"a recovery":              {[]happenings{worked("coder", 1, "Go", called("bash", "exit status 2\nno rule"), ok)}, "coder recovery 0.8;"},
		"no recovery":             {[]happenings{worked("coder", 1, "Go", ok, called("bash", "exit status 2\nno rule"))}, ""},
		"no real errors":          {[]happenings{worked("coder", 1, "Go", called("bash", "exit status 1\n"), called("bash", "not run: denied"), called("web_fetch", "503 Service Unavailable"), ok)}, ""},
		"a weakness overcome":     {[]happenings{worked("coder", 1, "Parse the Dates.")}, "coder weakness_overcome 0.75;"},
		"a weakness hit":          {[]happenings{worked("coder", 1, "修复时区问题", called("bash", "broken"))}, "coder weakness_hit 0.7;"},
		"a cue inside a word":     {[]happenings{worked("coder", 1, "Update it")}, ""},
		"a complex task":          {[]happenings{worked("coder", 1, "Go", slices.Repeat(ok, complexCalls))}, "coder complex_task 0.5;"},
	} {
		var whole, stored Efforts
		for i, e := range slices.Concat(c.story...) {
			e.Seq, e.Time = uint64(i+1), time.Unix(int64(i+1), 0).UTC()
			whole.Apply(&e)
			stored.Apply(&e)
			raw, _ := json.Marshal(stored)
			if stored = (Efforts{}); json.Unmarshal(raw, &stored) != nil || !reflect.DeepEqual(whole, stored) {
				t.Fatalf("%s: a fold that was stored differs at event %d", name, e.Seq)
			}
		}
		got := ""
		for _, effort := range whole.All {
			for _, signal := range effort.Signals([]Weakness{{"Times", []string{"date", "时区", " "}}}, time.Time{}) {
				got += fmt.Sprintf("%s %s %g;", effort.Agent, signal.Kind, signal.Weight)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCorrections(t *testing.T) {
	for want, texts := range map[bool][]string{
		true:  {"No, use pnpm", "@coder nope", "WRONG file", "That is not what I asked for", "It still fails", "I told you to keep the tests", "Don't do that again", "Actually, use UTC", "Das ist falsch"},
		false: {"No, thanks", "No problem", "Now add tests", "What is wrong with this function?", "Note the date", "Is there no other way?", ""},
	} {
		for _, text := range texts {
			if IsCorrection(text, false) != want {
				t.Errorf("%q: want %t", text, want)
			}
		}
	}
}
