package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"orkas/internal/home"
)

const fileName = "config.toml"

// Text returns a home's config.toml as it is written, or nothing if there is none.
func Text(dir home.Home) (string, error) {
	text, err := readText(filepath.Join(string(dir), fileName))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(text), err
}

// Save replaces a home's config.toml, unless Load would refuse the text.
func Save(dir home.Home, text string) error {
	if err := dir.Create(); err != nil {
		return err
	}
	trial, err := os.MkdirTemp(string(dir), ".new")
	if err != nil {
		return err
	}
	defer os.RemoveAll(trial)
	if err := os.WriteFile(filepath.Join(trial, fileName), []byte(text), 0o600); err != nil {
		return err
	}
	if _, err := Load(trial); err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), trial+string(filepath.Separator), ""))
	}
	return replaceTarget(filepath.Join(string(dir), fileName), text)
}

// Switch sets `enabled` in a table of a home's config.toml.
func Switch(dir home.Home, table string, on bool) error { return setBool(dir, on, table, "enabled") }

func setBool(dir home.Home, value bool, key ...string) error {
	text, err := Text(dir)
	if err != nil {
		return err
	}
	return Save(dir, WithBool(text, value, key...))
}

// replaceTarget leaves a symbolic link in place, as to a file among the user's dotfiles.
func replaceTarget(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return home.Replace(path, []byte(text))
}

// WithString returns a TOML document in which key has a string value, and all else is as it was, comments included.
func WithString(text, value string, key ...string) string {
	return withValue(text, tomlString(value), unstable.String, key)
}

// WithBool is WithString for a switch.
func WithBool(text string, value bool, key ...string) string {
	return withValue(text, strconv.FormatBool(value), unstable.Bool, key)
}

func withValue(text, literal string, kind unstable.Kind, key []string) string {
	end := "\n"
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	parent, line := key[:len(key)-1], key[len(key)-1]+" = "+literal+end
	var parser unstable.Parser
	var table []string
	header := -1
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		expression := parser.Expression()
		var path []string
		var at int
		for parts := expression.Key(); parts.Next(); {
			path, at = append(path, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
		}
		if expression.Kind != unstable.KeyValue {
			if table = path; slices.Equal(table, parent) {
				header = at
			}
		} else if old := expression.Value(); old.Kind == kind && slices.Equal(slices.Concat(table, path), key) {
			return text[:old.Raw.Offset] + literal + text[old.Raw.Offset+old.Raw.Length:]
		}
	}
	if len(parent) == 0 {
		return line + text
	} else if text != "" && !strings.HasSuffix(text, "\n") {
		text += end
	}
	if header >= 0 {
		below := header + strings.IndexByte(text[header:], '\n') + 1
		return text[:below] + line + text[below:]
	}
	names := slices.Clone(parent)
	for i, name := range names {
		if strings.Trim(name, variableCharacters+"-") != "" {
			names[i] = tomlString(name)
		}
	}
	return text + end + "[" + strings.Join(names, ".") + "]" + end + line
}

// tomlString relies on TOML having all the escapes that JSON is written with.
func tomlString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(bytes.TrimSpace(quoted))
}

// WriteAgent stores the text of an agent's file, in place of the agent named was if that has a file.
func WriteAgent(dir home.Home, was, text string) error {
	team, err := LoadTeam(string(dir))
	if err != nil {
		return err
	}
	old, path := team.Find(was), "agent.md"
	if old != nil && old.Path != "" {
		path = old.Path
	}
	agent, err := parseAgent(path, text)
	if err != nil {
		return err
	} else if old == nil || old.Path == "" {
		_, err = SaveAgent(string(dir), agent)
		return err
	} else if other := team.Find(agent.Name); other != nil && other != old && other.Path != "" {
		return fmt.Errorf("there is an agent named %s already: choose another name", agent.Name)
	}
	return replaceTarget(path, text)
}
