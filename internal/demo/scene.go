package demo

import (
	"slices"
	"strings"

	"orkas/events"
)

// reply is the model's next step. With no tool it ends the agent's work.
type reply struct{ thought, text, tool, arguments string }

// scene lets an agent's part be written as straight code, which is run again
// for each request: calls that have been made give their real results, and the
// first that has not is the reply.
type scene struct {
	// request is the message that began it, and told the chapters that the commander has finished.
	request string
	told    []string
	results []string

	thought string
	reply   *reply
}

type args map[string]string

// think gives the next step its reasoning.
func (s *scene) think(thought string) { s.thought = thought }

func (s *scene) call(text, tool string, arguments args) (result string) {
	return s.callJSON(text, tool, encode(arguments))
}

func (s *scene) callJSON(text, tool, arguments string) (result string) {
	if len(s.results) > 0 {
		result, s.results = s.results[0], s.results[1:]
	} else if s.reply == nil {
		s.reply = &reply{s.thought, text, tool, arguments}
	}
	s.thought = ""
	return result
}

func (s *scene) bash(text, command string) string {
	return s.call(text, "bash", args{"command": command})
}

func (s *scene) read(text, path string) string { return s.call(text, "read_file", args{"path": path}) }

// play returns the next step of a part, which returns its last words.
func (s *scene) play(part func(*scene) string) reply {
	if last := part(s); s.reply == nil {
		return reply{text: last}
	}
	return *s.reply
}

// note records a call's result, unless the call was cut off, and so is to be made again.
func (s *scene) note(result string) {
	if denied(result) || !startsWith(result, "Error: not run: ", "Error: interrupted") {
		s.results = append(s.results, result)
	}
}

func failed(result string) bool { return strings.HasPrefix(result, "Error: ") }

func denied(result string) bool {
	return strings.HasPrefix(result, "Error: not run: it needs approval")
}

func startsWith(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// quoted shows a tool's own words as a code block.
func quoted(result string) string {
	return "\n\n```text\n" + strings.ReplaceAll(strings.TrimSpace(result), "```", "'''") + "\n```\n\n"
}

// next is what an agent says after these messages.
func next(agent string, messages []message) reply {
	var r reply
	var steered bool
	switch agent {
	case events.Commander:
		r, steered = command(messages)
	case "tutor":
		r = teach(messages)
	default:
		r, steered = work(agent, messages)
	}
	if steered {
		r.text = "Your message reached me. A real model would act on it; I keep to my script.\n\n" + r.text
	}
	if agent == events.Commander && !slices.ContainsFunc(messages, func(m message) bool { return m.Role == "assistant" }) {
		r.thought = ""
		r.text = "I am a **scripted model**: my lines are written in advance, but the agents, tools and files are real.\n\n" + r.text
	}
	return r
}

// command finds the commander's place in the story. It is steered if a message has come in the middle of a chapter.
func command(messages []message) (r reply, steered bool) {
	var current chapter
	var s scene
	// begun is set once the present chapter is past changing, and planning while the plan runs.
	var begun, planning bool
	end := func(told bool) {
		if told && current.name != "" && !slices.Contains(s.told, current.name) {
			s.told = append(s.told, current.name)
		}
		current, s, begun, steered = chapter{}, scene{told: s.told}, false, false
	}
	for _, m := range messages {
		switch text := string(m.Content); {
		case m.Role == "assistant" && len(m.Calls) > 0:
			begun, steered = true, false
		case m.Role == "assistant", m.Role == "tool" && strings.HasPrefix(text, "tutor answered the user"):
			end(true)
		case m.Role == "tool" && strings.HasPrefix(text, "The plan goes on meanwhile"):
			end(false)
			planning = true
		case m.Role == "tool":
			s.note(text)
		case strings.HasPrefix(text, "[Meanwhile, "):
		case strings.HasPrefix(text, "[That turn ended early"):
			end(false)
			planning = false
		case startsWith(text, "The plan has ended.", "The plan has halted,"):
			end(false)
			current, begun, planning = chapter{name: fixing, play: recheck}, true, false
		case strings.HasPrefix(text, "The user had a task tried again.\n"):
			end(false)
			current, s.request = chapter{play: retried}, text
		case begun:
			steered = true
		case !planning:
			current = choose(text, s.told)
		}
	}
	if current.play == nil {
		current.play = meanwhile
	}
	return s.play(current.play), steered
}

// work finds a worker's place in the job that it was last given.
func work(agent string, messages []message) (r reply, steered bool) {
	var s scene
	part := offScript
	for _, m := range messages {
		switch text := string(m.Content); {
		case m.Role == "tool":
			s.note(text)
		case m.Role == "user" && jobOf(agent, text) != nil:
			s, part, steered = scene{request: text}, jobOf(agent, text), false
		case m.Role == "user":
			steered = s.request != ""
		case len(m.Calls) == 0 && len(s.results) == 0: // an earlier task, which it only recalls
			s, part, steered = scene{}, offScript, false
		default:
			steered = false
		}
	}
	return s.play(part), steered
}
