package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// chapter is one of the commander's parts. A message with a word that starts with one of its cues asks for it.
type chapter struct {
	name, offer string
	cues        []string
	play        func(*scene) string
}

const (
	fixing    = "fix the checks"
	reporting = "write the report"
	tidying   = "tidy up"
	teaching  = "teach me"
)

func chapters() []chapter {
	return []chapter{
		{fixing, "to set the team to work", []string{"fix", "check"}, fix},
		{reporting, "to fill in a form and get a page of today's takings", []string{"report", "taking"}, report},
		{tidying, "to see a command wait for your approval", []string{"tidy", "clean", "delet"}, tidy},
		{teaching, "to talk with the tutor about the bug", []string{"teach", "tutor", "explain"}, handOff},
	}
}

// choose returns the chapter that a message asks for, or else the first that has not been told.
func choose(message string, told []string) chapter {
	for word := range strings.FieldsFuncSeq(strings.ToLower(message), func(r rune) bool { return r < 'a' || r > 'z' }) {
		for _, c := range chapters() {
			if startsWith(word, c.cues...) {
				return c
			}
		}
	}
	if c, ok := untold(told); ok {
		return c
	}
	return chapter{play: func(*scene) string { return finale }}
}

func untold(told []string) (chapter, bool) {
	for _, c := range chapters() {
		if !slices.Contains(told, c.name) {
			return c, true
		}
	}
	return chapter{}, false
}

const finale = "That is the whole script. The rest needs no model:\n\n" +
	"- Go back through the conversation's past, see it as one agent did, or fork it.\n" +
	"- Undo the first turn's changes and say **" + fixing + "**, then steer or stop a worker while it runs.\n\n" +
	"For work of your own, end the demo and run `orkas` in your project, with a real model."

// offer names what to try after the chapter that is ending.
func (s *scene) offer(ending string) string {
	if c, ok := untold(append(slices.Clip(s.told), ending)); ok {
		return fmt.Sprintf("Next, say **%s** %s.", c.name, c.offer)
	}
	return finale
}

func fix(s *scene) string {
	s.think("The checks will show what is wrong, so they come before any plan.")
	checks := s.bash("First I'll run the till's checks.", "bash check.sh")
	if !failed(checks) {
		return "The checks pass, so there is nothing to fix:" + quoted(checks) + s.offer(fixing)
	} else if !strings.Contains(checks, "\nFAIL ") {
		return "The checks did not run:" + quoted(checks) + "Say **" + fixing + "** to try again."
	}
	s.think("Prices and amounts are in separate files, so two coders can work at once. A review has to wait for both.")
	s.callJSON("The checks say **"+lastLine(checks)+"**. Two coders will take a file each while the researcher looks up the rules, and then the reviewer reads the result.",
		"plan_set", fmt.Sprintf(`{"steps":[
			{"title":"Fix the discount","assignee":"coder","input":%q,"wait_for":[]},
			{"title":"Fix the amounts","assignee":"coder","input":%q,"wait_for":[]},
			{"title":"Look up the rules","assignee":"researcher","input":%q,"wait_for":[]},
			{"title":"Review both fixes","assignee":"reviewer","input":%q,"wait_for":[1,2,3]}]}`, priceBrief, moneyBrief, rulesBrief, reviewBrief))
	return recheck(s)
}

func recheck(s *scene) string {
	checks := s.bash("The team has stopped. I'll run all the checks myself before I tell you anything.", "bash check.sh")
	if failed(checks) {
		return "The checks do not pass yet:" + quoted(checks) + "Retry a task that did not finish, or say **" + fixing + "** for a new plan."
	}
	return "The checks now pass:" + quoted(checks) + s.offer(fixing)
}

func meanwhile(*scene) string {
	return "Your message reached me while the team works. A real model could change the plan now; I let it run, and will report when it ends."
}

func retried(s *scene) string {
	_, outcome, _ := strings.Cut(s.request, "\n")
	return "Here is how the second try went:" + quoted(outcome) + s.offer("")
}

func report(s *scene) string {
	answer := s.callJSON("A report needs two choices from you.", "ask_user", `{"question":"How should the report look?","fields":[
		{"name":"title","label":"Title","type":"text","optional":true},
		{"name":"colour","label":"Colour","type":"choice","options":["amber","teal","plum"]}]}`)
	var form struct{ Title, Colour string }
	thanks := "Thank you."
	if json.Unmarshal([]byte(answer), &form) != nil {
		thanks = "I can only read the form's fields, so I'll use my own title and colour."
	}
	title := cmp.Or(strings.Join(strings.Fields(form.Title), " "), "Today's takings")
	outcome := s.call(thanks+" The analyst will take it from here.", "dispatch_to",
		args{"to": "analyst", "message": fmt.Sprintf("%s\n\nTitle: %s\nColour: %s", reportBrief, title, cmp.Or(form.Colour, "amber"))})
	if !strings.Contains(outcome, reportWritten) {
		return "The report was not written:" + quoted(outcome) + "Say **" + reporting + "** to try again."
	}
	return "The report is ready: open `report.html` to see it.\n\n" + s.offer(reporting)
}

func tidy(s *scene) string {
	found := s.call("I'll see what is lying about.", "search_files", args{"pattern": "old-receipts/*"})
	if !strings.Contains(found, ".txt") {
		return "I found no old receipts, so there is nothing to delete.\n\n" + s.offer(tidying)
	}
	outcome := s.bash("There are old receipts in `old-receipts`. Deleting a folder needs your approval, and either answer is fine.", "rm -r old-receipts")
	switch {
	case denied(outcome):
		return "That was denied, so the command never ran and the receipts stay.\n\n" + s.offer(tidying)
	case failed(outcome):
		return "The command failed:" + quoted(outcome) + s.offer(tidying)
	}
	return "`old-receipts` is deleted. Undoing this turn would bring it back.\n\n" + s.offer(tidying)
}

// handOff has last words only if the tutor does not answer.
func handOff(s *scene) string {
	outcome := s.call("The tutor will talk with you directly, until it hands back.", "hand_off_to", args{"to": "tutor", "message": lessonBrief})
	return "The tutor did not get to speak:" + quoted(outcome) + "Say **" + teaching + "** to try again."
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
