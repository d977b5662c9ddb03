package evolution

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"orkas/events"
	"orkas/internal/memory/scan"
	"orkas/internal/secrets"
	"orkas/internal/tools"
	"orkas/skills/skillfile"
)

// The limits, in characters but for maxSkills.
const (
	maxSkills, maxSkill = 12, 4000
	maxCompetence       = 1500
	maxLine             = 300
)

type edit struct {
	Name, Description, Body, Reason string
	Old                             string `json:"old_string"`
	New                             string `json:"new_string"`
	Competence
}

// tools are all that a reflection can do. An agent that is denied skills gets none.
func (r *reflection) tools() tools.Set {
	define := func(name, description string, do func(edit) error, params ...tools.Param) tools.Tool {
		params = append(params, tools.Param{Name: "reason", Type: "string", Description: "One sentence for the user: what in the record calls for it", Optional: true})
		return tools.Define(tools.Signature{Name: name, Description: description, Params: params}, false,
			func(_ context.Context, _ *tools.Workspace, e edit) (tools.Result, error) {
				return tools.Result{}, do(e)
			})
	}
	text := func(name, description string) tools.Param {
		return tools.Param{Name: name, Type: "string", Description: description}
	}
	set := tools.Set{define("set_competence", fmt.Sprintf("Replace the whole competence profile, in up to %d characters.", maxCompetence), r.setCompetence,
		tools.Param{Name: "strengths", Type: "array", Items: `{"type":"string"}`},
		tools.Param{
			Name: "weaknesses", Type: "array", Description: "cues are a few specific words, one of which a request of that kind would have",
			Items: `{"type":"object","properties":{"text":{"type":"string"},"cues":{"type":"array","items":{"type":"string"}}},"required":["text","cues"]}`,
		})}
	if slices.Contains(r.definition.Denied, "skill") {
		return set
	}
	return append(set,
		define("create_skill", fmt.Sprintf("Add a private skill, of up to %d characters.", maxSkill), r.createSkill,
			text("name", "Lower-case words joined by hyphens"), text("description", "When to use it, in one line"), text("body", "Markdown")),
		define("patch_skill", "Replace the one place in a private skill that has old_string.", r.patchSkill,
			text("name", ""), text("old_string", ""), text("new_string", "")))
}

func (c Competence) check(known secrets.Redactor) error {
	var cues []string
	for _, weakness := range c.Weaknesses {
		cues = append(cues, weakness.Cues...)
	}
	text := c.Lines() + strings.Join(cues, " ")
	if size := utf8.RuneCountInString(text); size > maxCompetence {
		return fmt.Errorf("the profile has %d characters, and may have %d", size, maxCompetence)
	}
	return scan.Check(text, known)
}

func (r *reflection) setCompetence(e edit) error {
	if err := e.check(r.known); err != nil {
		return err
	} else if e.Lines() == "" && r.learnt.Lines() == "" {
		return nil
	}
	return r.stage("", encode(e.Competence), e.Reason)
}

func (r *reflection) createSkill(e edit) error {
	switch e.Name = skillfile.Normalise(e.Name); {
	case r.learnt.Skills[e.Name] != "":
		return fmt.Errorf("the skill %s exists: patch it", e.Name)
	case len(r.learnt.Skills) >= maxSkills:
		return fmt.Errorf("an agent may have %d private skills: patch one of them", maxSkills)
	}
	// YAML would write an invisible character as an escape, which no later scan could see.
	if err := scan.Check(scan.Tidy(e.Description), r.known); err != nil {
		return err
	}
	text, err := skillfile.Draft(e.Name, e.Description, scan.Tidy(e.Body))
	if err != nil {
		return err
	}
	return r.stageSkill(e, text)
}

func (r *reflection) patchSkill(e edit) error {
	e.Name = skillfile.Normalise(e.Name)
	text := r.learnt.Skills[e.Name]
	if text == "" {
		return fmt.Errorf("the agent has no private skill named %q, and the shared ones cannot be changed: create one", e.Name)
	} else if n := strings.Count(text, e.Old); n != 1 {
		return fmt.Errorf("old_string is in the skill %d times, not once", n)
	}
	return r.stageSkill(e, strings.Replace(text, e.Old, e.New, 1))
}

// stageSkill allows no front matter but a name and a description, so that a skill can grant itself nothing.
func (r *reflection) stageSkill(e edit, text string) error {
	head, body, _ := strings.Cut(strings.ReplaceAll(text, "\r\n", "\n"), "\n---\n")
	var fields map[string]string
	switch size := utf8.RuneCountInString(text); {
	case size > maxSkill:
		return fmt.Errorf("the skill would have %d characters, and may have %d", size, maxSkill)
	case !strings.HasPrefix(head, "---\n") || yaml.Unmarshal([]byte(head), &fields) != nil || len(fields) != 2 || fields["name"] != e.Name:
		return errors.New("the front matter must have the skill's own name, a description and nothing else")
	case fields["description"] == "" || utf8.RuneCountInString(fields["description"]) > maxLine || strings.TrimSpace(body) == "":
		return fmt.Errorf("a skill needs a body, and a description of up to %d characters", maxLine)
	}
	err := cmp.Or(scan.Check(scan.Tidy(text), r.known), scan.Check(fields["description"], r.known))
	if err == nil {
		err = r.stage(e.Name, text, e.Reason)
	}
	if err == nil {
		r.learnt.Skills[e.Name] = text
	}
	return err
}

func (r *reflection) stage(skill, text, reason string) (err error) {
	change := Change{Agent: r.Agent, Skill: skill, After: text, Reason: events.Headline(reason, maxLine)}
	if err := scan.Check(change.Reason, r.known); err != nil {
		return err
	}
	if i := slices.IndexFunc(r.staged, func(c Change) bool { return c.Skill == skill }); i >= 0 {
		r.staged[i].After, r.staged[i].Reason = text, cmp.Or(r.staged[i].Reason, change.Reason)
		return nil
	}
	if change.Before = r.learnt.Skills[skill]; skill == "" {
		change.Before, err = readText(r.store.target(r.Agent, ""))
	}
	if err == nil {
		r.staged = append(r.staged, change)
	}
	return err
}
