// Package evolution has named agents learn from their own work: a round of
// reflections writes their private skills and competence profiles, in changes that can be reverted.
package evolution

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"orkas/internal/home"
	"orkas/internal/memory/scan"
	"orkas/internal/secrets"
	"orkas/projections"
)

// These folders lie beside the agents' own, and no agent's name starts so.
const changesFolder, effortsFolder = "_changes", "_efforts"

// Store is a home's record of what agents have learnt. The host and its clients may use it at once.
type Store struct{ Home home.Home }

func (s Store) path(names ...string) string {
	return filepath.Join(s.Home.Evolution(), filepath.Join(names...))
}

// target is the file of one of an agent's skills, or for no skill that of its competence profile.
func (s Store) target(agent, skill string) string {
	if skill == "" {
		return s.path(agent, "competence.json")
	}
	return s.path(agent, "skills", skill, "SKILL.md")
}

// readText returns nothing for a file that does not exist.
func readText(path string) (string, error) {
	raw, err := home.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(raw), err
}

func readJSON[Value any](path string) (value Value, err error) {
	text, err := readText(path)
	if text != "" && json.Unmarshal([]byte(scan.Tidy(text)), &value) != nil {
		return *new(Value), fmt.Errorf("%s is damaged: mend it or delete it", path)
	}
	return value, err
}

func encode[Value any](value Value) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // our own types always encode
	return text.String()
}

// names lists the files or the folders in dir, which need not exist, without what is hidden.
func names(dir string, folders bool) (found []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && entry.IsDir() == folders {
			found = append(found, entry.Name())
		}
	}
	return found, err
}

// Competence is what an agent is known to do well and badly.
type Competence struct {
	Strengths  []string               `json:"strengths"`
	Weaknesses []projections.Weakness `json:"weaknesses"`
}

// Lines is the profile as an agent is told it.
func (c Competence) Lines() (text string) {
	for _, strength := range c.Strengths {
		text += "Strength: " + strength + "\n"
	}
	for _, weakness := range c.Weaknesses {
		text += "Weakness: " + weakness.Text + "\n"
	}
	return text
}

func (s Store) competence(agent string) (Competence, error) {
	return readJSON[Competence](s.target(agent, ""))
}

// Prompts returns, by agent, what each is told of its competence, and warns of the profiles that cannot be used.
func (s Store) Prompts(agents []string, known secrets.Redactor) (prompts map[string]string, warnings []string) {
	prompts = map[string]string{}
	for _, agent := range agents {
		competence, err := s.competence(agent)
		if err == nil {
			err = competence.check(known)
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("the competence profile of %s is left out: %s", agent, err))
		} else if lines := competence.Lines(); lines != "" {
			prompts[agent] = "<competence> What your earlier work has shown of you:\n" + lines + "</competence>"
		}
	}
	return prompts, warnings
}

// Learnt is what an agent has from its reflections.
type Learnt struct {
	Agent string `json:"agent"`
	Competence
	// Skills has the text of each private skill, by name.
	Skills map[string]string `json:"skills"`
}

// Learnt returns what one agent has learnt.
func (s Store) Learnt(agent string) (learnt Learnt, err error) {
	learnt = Learnt{Agent: agent, Skills: map[string]string{}}
	skills, err := names(s.path(agent, "skills"), true)
	for _, skill := range skills {
		if text, err := readText(s.target(agent, skill)); err != nil {
			return learnt, err
		} else if text != "" {
			learnt.Skills[skill] = text
		}
	}
	if err == nil {
		learnt.Competence, err = s.competence(agent)
	}
	return learnt, err
}
