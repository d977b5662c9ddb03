package skills

import (
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/config"
	"orkas/skills/skillfile"
)

const (
	// budgetBytes bounds the list of skills in a prompt, and a page of it in a result.
	budgetBytes = 6000
	// briefBytes is what is left of each description once they do not all fit whole.
	briefBytes   = 200
	commandBytes = 1000
)

// Shelf is the skills that one agent sees, by priority.
type Shelf struct {
	skills   []*Skill
	commands []string
}

// Shelf returns what an agent sees. The commander alone gets what is untrusted.
func (c *Catalogue) Shelf(agent *config.Agent) Shelf {
	if slices.Contains(agent.Denied, toolName) {
		return Shelf{}
	} else if agent.Name == events.Commander {
		return Shelf{usable(unwrap(c.assigned(agent), c.untrusted), false), c.commands}
	}
	return workerShelf(c.assigned(agent), agent.Skills != nil)
}

func workerShelf(list []Trusted, chosen bool) Shelf {
	return Shelf{skills: usable(unwrap(list, nil), chosen)}
}

// usable drops the skills that are shadowed and, unless the user chose these, those that are not for a model to pick.
func usable(skills []*Skill, chosen bool) []*Skill {
	taken := make(map[string]bool, len(skills))
	return slices.DeleteFunc(skills, func(s *Skill) bool {
		shadowed := taken[s.Name]
		taken[s.Name] = true
		return shadowed || s.Manual && !chosen
	})
}

// Empty reports whether there is no skill on the shelf.
func (s Shelf) Empty() bool { return len(s.skills) == 0 }

// Notes are the shelf's parts of a system prompt.
func (s Shelf) Notes() (notes []string) {
	if !s.Empty() {
		text, shown := list(s.skills)
		if text = "Skills are instructions for particular jobs. When one fits, load it with the skill tool before you start.\n" + text; shown < len(s.skills) {
			text += fmt.Sprintf("%d more are not shown: find them with the skill tool's search.", len(s.skills)-shown)
		}
		notes = append(notes, text)
	}
	if len(s.commands) > 0 {
		notes = append(notes, "Commands from the user's packages, on every agent's PATH: "+events.Clip(strings.Join(s.commands, ", "), commandBytes))
	}
	return notes
}

// list gives a line to each of the first skills that fit the budget.
func list(skills []*Skill) (text string, shown int) {
	if text, shown = listWithin(skills, skillfile.MaxDescription); shown < len(skills) {
		return listWithin(skills, briefBytes)
	}
	return text, shown
}

func listWithin(skills []*Skill, descriptionBytes int) (string, int) {
	var text strings.Builder
	for i, skill := range skills {
		line := fmt.Sprintf("- %s%s: %s\n", skill.Name, skill.mark(), events.Clip(skill.Description, descriptionBytes))
		if text.Len()+len(line) > budgetBytes {
			return text.String(), i
		}
		text.WriteString(line)
	}
	return text.String(), len(skills)
}

func (s *Skill) untrusted() bool { return s.Tier == Package || s.Tier == Global }

func (s *Skill) mark() string {
	if s.untrusted() {
		return " (third-party, yours alone)"
	}
	return ""
}
