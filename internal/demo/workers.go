package demo

import "strings"

// The briefs by which workers know their jobs.
const (
	priceBrief  = "Make the price checks pass. The code is in lib/price.sh."
	moneyBrief  = "Make the money checks pass. The code is in lib/money.sh."
	rulesBrief  = "Find the bakery's rules for prices and amounts."
	reviewBrief = "Review lib/price.sh and lib/money.sh against the bakery's rules."
	reportBrief = "Write report.html from what takings.sh prints."
	lessonBrief = "Teach the user about mistakes at a boundary, using lib/price.sh."
)

// bug is a fault in the sample, in the function and file of that name.
type bug struct{ name, wrong, right, cause string }

func bugs() (price, money bug) {
	return bug{"price", `"$2" -gt 12`, `"$2" -ge 12`, "`-gt 12` leaves out an order of exactly a dozen"},
		bug{"money", `$%d.%d`, `$%d.%02d`, "`%d` drops the leading zero of the cents"}
}

func (b bug) path() string { return "lib/" + b.name + ".sh" }

// jobOf returns the part that a message gives an agent, or nil.
func jobOf(agent, message string) func(*scene) string {
	price, money := bugs()
	brief, _, _ := strings.Cut(message, "\n")
	return map[[2]string]func(*scene) string{
		{"coder", priceBrief}: price.mend, {"coder", moneyBrief}: money.mend,
		{"researcher", rulesBrief}: findRules, {"reviewer", reviewBrief}: review, {"analyst", reportBrief}: writeReport,
	}[[2]string{agent, brief}]
}

func offScript(*scene) string {
	return "I am a scripted model, and know only the jobs that the commander gives me. Write to the commander to go on with the story."
}

func (b bug) mend(s *scene) string {
	source := s.read("I'll read the code before I change anything in it.", b.path())
	done := "I changed nothing, since the fault that I know of is not in `" + b.path() + "`."
	if failed(source) {
		return "I could not read `" + b.path() + "`:" + quoted(source)
	} else if strings.Contains(source, b.wrong) {
		s.think("One small edit should do it, and the checks will show whether it did.")
		edit := s.call("Here is the cause: "+b.cause+".", "edit_file", args{"path": b.path(), "old_string": b.wrong, "new_string": b.right})
		if done = "In `" + b.path() + "` I changed `" + b.wrong + "` to `" + b.right + "`."; failed(edit) {
			done = "My edit failed:" + quoted(edit)
		}
	}
	checks := s.bash("Now I'll run the "+b.name+" checks, to see how it stands.", "bash check.sh "+b.name)
	return done + " The " + b.name + " checks say: " + lastLine(checks)
}

func findRules(s *scene) string {
	found := s.call("The rules should be written down somewhere, so I'll search the documents.", "grep_files", args{"pattern": "Rule: ", "glob": "*.md"})
	var rules []string
	for line := range strings.Lines(found) {
		if place, rule, ok := strings.Cut(line, "- Rule: "); ok {
			rules = append(rules, strings.TrimSpace(rule)+" (`"+strings.Trim(place, ": ")+"`)")
		}
	}
	if len(rules) == 0 {
		return "I found no rules:" + quoted(found)
	}
	return "The rules are:\n\n- " + strings.Join(rules, "\n- ")
}

func review(s *scene) string {
	price, money := bugs()
	return "My review:\n\n- " + price.judge(s) + "\n- " + money.judge(s)
}

func (b bug) judge(s *scene) string {
	name := "`" + b.path() + "`"
	switch source := s.read("Reading "+name+" with the rules in mind.", b.path()); {
	case strings.Contains(source, b.right):
		return name + " has `" + b.right + "`, which follows the rule."
	case strings.Contains(source, b.wrong):
		return name + " is still wrong: " + b.cause + "."
	}
	return name + " is missing, or is not as my script knows it, so I cannot judge it."
}

// teach asks one question, and hands back after the answer.
func teach(messages []message) reply {
	const question = "how many should you order in a test to tell the two apart?"
	var s scene
	var asked bool
	for _, m := range messages {
		switch text := string(m.Content); {
		case m.Role == "tool":
			s.note(text)
		case m.Role == "user":
			s.request, asked = text, asked && text != lessonBrief
		case len(m.Calls) == 0:
			s, asked = scene{}, strings.HasSuffix(text, question)
		}
	}
	return s.play(func(s *scene) string {
		if asked {
			verdict := "The answer is 12."
			if answer := strings.ToLower(s.request); strings.Contains(answer, "12") || strings.Contains(answer, "twelve") || strings.Contains(answer, "dozen") {
				verdict = "Yes, 12."
			}
			return verdict + " The two agree on 11 and on 13, so only a test at the boundary itself can catch the mistake.\n\n" +
				"I'm handing you back to the commander. Say **go on** for what comes next.<handback />"
		}
		lesson := "I am the tutor, and scripted too. "
		if _, rest, ok := strings.Cut(s.read("Let me look at the code first.", "lib/price.sh"), "if ["); ok {
			line, _, _ := strings.Cut(rest, "\n")
			lesson += "This line decides who gets the discount:\n\n```bash\nif [" + line + "\n```\n\n"
		}
		return lesson + "In bash, `-gt` means *more than*, and `-ge` means *at least*. If the discount starts at a dozen, " + question
	})
}
