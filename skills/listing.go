package skills

import (
	"fmt"
	"slices"
	"strings"

	"orkas/internal/rank"
	"orkas/skills/skillfile"
)

// Row is a line of the user's list of skills: a skill, or something that was skipped.
type Row struct {
	Skill
	// Shadows are the tiers of the skills of the same name that lose to it, and ShadowedBy is the tier of the one that it loses to.
	Shadows    []Tier `json:"shadows,omitempty"`
	ShadowedBy Tier   `json:"shadowed_by,omitempty"`
	Skipped    string `json:"skipped,omitempty"`
}

// Rows lists every skill by priority and then what was skipped, or with a query the skills that match it, best first.
func (c *Catalogue) Rows(query string) []Row {
	rows := make([]Row, 0, len(c.trusted)+len(c.untrusted)+len(c.Skipped))
	winners := map[string]int{}
	for _, skill := range c.all() {
		row := Row{Skill: *skill}
		if at, taken := winners[skill.Name]; taken {
			row.ShadowedBy, rows[at].Shadows = rows[at].Tier, append(rows[at].Shadows, skill.Tier)
		} else if skill.Tier != Private {
			winners[skill.Name] = len(rows)
		}
		rows = append(rows, row)
	}
	if query != "" {
		return rank.Best(rows, query, func(r Row) (string, string) { return r.Name, r.Description })
	}
	for _, skip := range c.Skipped {
		rows = append(rows, Row{Skill: Skill{Found: skillfile.Found{Path: skip.Path}, Tier: skip.Tier}, Skipped: skip.Reason})
	}
	return rows
}

func (c *Catalogue) all() []*Skill { return unwrap(c.trusted, c.untrusted) }

func unwrap(trusted []Trusted, untrusted []Untrusted) []*Skill {
	skills := make([]*Skill, 0, len(trusted)+len(untrusted))
	for _, t := range trusted {
		skills = append(skills, t.skill)
	}
	for _, u := range untrusted {
		skills = append(skills, u.foreign)
	}
	return skills
}

// Find returns the skill of the highest tier that has a name.
func (c *Catalogue) Find(name string) (*Skill, error) {
	if skill := named(c.all(), name); skill != nil {
		return skill, nil
	}
	return nil, fmt.Errorf("there is no skill named %q: `orkas skill list` shows them", name)
}

func (c *Catalogue) at(path string) *Skill {
	all := c.all()
	if i := slices.IndexFunc(all, func(s *Skill) bool { return s.Path == path }); i >= 0 {
		return all[i]
	}
	return nil
}

func named(skills []*Skill, name string) *Skill {
	name = skillfile.Normalise(name)
	if i := slices.IndexFunc(skills, func(s *Skill) bool { return s.Name == name }); i >= 0 {
		return skills[i]
	}
	return nil
}

// Note says in a few words how a skill stands to others.
func (r Row) Note() string {
	var notes []string
	for _, tier := range r.Shadows {
		notes = append(notes, "shadows "+string(tier))
	}
	if r.ShadowedBy != "" {
		notes = append(notes, "shadowed by "+string(r.ShadowedBy))
	} else if r.Manual {
		notes = append(notes, "only for agents that list it")
	}
	return strings.Join(slices.Compact(notes), ", ")
}

// Opened is a skill with its instructions.
type Opened struct {
	*Skill
	Text string `json:"text"`
}

// Open reads the skill with a name for the user. A path picks one of those that share the name.
func (c *Catalogue) Open(name, path string) (opened Opened, err error) {
	if opened.Skill = c.at(path); opened.Skill == nil {
		if opened.Skill, err = c.Find(name); err != nil {
			return opened, err
		}
	}
	opened.Text, err = opened.Body()
	return opened, err
}
