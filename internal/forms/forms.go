// Package forms checks the forms that agents ask the user to fill in, and the answers.
package forms

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"orkas/events"
)

const maxFields = 30

// Spec is a field as a model writes it: an object, or just a name.
type Spec struct {
	events.Field
	Required *bool    `json:"required"`
	Choices  []string `json:"choices"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Spec) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, &s.Name) == nil {
		return nil
	}
	type plain Spec
	return json.Unmarshal(raw, (*plain)(s))
}

// Schema is the JSON Schema of one field.
const Schema = `{"type":"object","properties":{"name":{"type":"string"},"label":{"type":"string"},` +
	`"type":{"type":"string","enum":["text","number","boolean","choice"]},"options":{"type":"array","items":{"type":"string"}},"optional":{"type":"boolean"}},"required":["name"]}`

// Fields checks what a model wrote, and puts it in one form.
func Fields(specs []Spec) (fields []events.Field, err error) {
	if len(specs) > maxFields {
		return nil, fmt.Errorf("a form has at most %d fields: ask for less at once", maxFields)
	}
	for _, spec := range specs {
		f := spec.Field
		f.Name, f.Options = strings.TrimSpace(cmp.Or(f.Name, f.Label)), append(f.Options, spec.Choices...)
		f.Optional = f.Optional || spec.Required != nil && !*spec.Required
		f.Type = map[string]string{
			"": "text", "text": "text", "string": "text", "number": "number", "integer": "number",
			"boolean": "boolean", "bool": "boolean", "choice": "choice", "select": "choice", "enum": "choice",
		}[strings.ToLower(f.Type)]
		switch {
		case f.Name == "" || find(fields, f.Name) >= 0:
			return nil, errors.New("each field needs a name of its own")
		case f.Type == "":
			return nil, fmt.Errorf("the type of %s must be text, number, boolean or choice", f.Name)
		case f.Type == "choice" && len(f.Options) == 0:
			return nil, fmt.Errorf("the choice %s needs options", f.Name)
		case len(f.Options) > 0:
			f.Type = "choice"
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func find(fields []events.Field, name string) int {
	name = strings.TrimSpace(name)
	return slices.IndexFunc(fields, func(f events.Field) bool {
		return strings.EqualFold(f.Name, name) || name != "" && strings.EqualFold(f.Label, name)
	})
}

// Fill reads an answer, which is a JSON object, name=value pairs, or the value of a
// form's only field, and returns the typed values as JSON. An answer to several
// fields that names none is in the user's own words, and gives nothing.
func Fill(fields []events.Field, answer string) (values string, err error) {
	given := named(fields, strings.TrimSpace(answer))
	if len(given) == 0 && len(fields) != 1 {
		return "", nil
	} else if len(given) == 0 {
		given[0] = answer
	}
	var pairs []string
	for i, field := range fields {
		value, err := Value(field, given[i])
		if err != nil {
			return "", fmt.Errorf("%w. The question is still open: answer it again, as name=value for each field", err)
		} else if value != "" {
			pairs = append(pairs, quote(field.Name)+":"+value)
		}
	}
	return "{" + strings.Join(pairs, ",") + "}", nil
}

// named returns the text that an answer gives for each field, by the field's place.
func named(fields []events.Field, answer string) map[int]string {
	given := map[int]string{}
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(answer), &object) == nil {
		for name, raw := range object {
			if at, text := find(fields, name), string(raw); at >= 0 && text != "null" {
				_ = json.Unmarshal(raw, &text) // anything but a string stays as it is written
				given[at] = text
			}
		}
		return given
	}
	// A separator ends a value only where the name of a field follows it.
	at, from := -1, 0
	for start := range len(answer) {
		if start > 0 && !strings.ContainsAny(answer[start-1:start], "\n,; ") {
			continue
		}
		ahead := answer[start:min(start+100, len(answer))]
		end := strings.IndexAny(ahead, "=:")
		next := find(fields, ahead[:max(end, 0)])
		if _, taken := given[next]; next < 0 || taken || start < from || at < 0 && start > 0 {
			continue
		}
		if at >= 0 {
			given[at] = strings.TrimRight(answer[from:start], ",; \r\n")
		}
		at, from = next, start+end+1
		given[at] = answer[from:]
	}
	return given
}

// Value returns what was typed for a field as JSON, or nothing for an optional one that was left blank.
func Value(field events.Field, typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	switch {
	case typed == "" && field.Optional:
		return "", nil
	case typed == "":
		return "", fmt.Errorf("%s needs a value", field.Name)
	case field.Type == "number":
		number, err := strconv.ParseFloat(typed, 64)
		if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
			return "", fmt.Errorf("%s must be a number, such as 1234.5", field.Name)
		} else if json.Valid([]byte(typed)) {
			return typed, nil // a long one keeps its digits
		}
		return strconv.FormatFloat(number, 'f', -1, 64), nil
	case field.Type == "boolean":
		if yes, ok := YesOrNo(typed); ok {
			return strconv.FormatBool(yes), nil
		}
		return "", fmt.Errorf("%s must be yes or no", field.Name)
	case field.Type == "choice":
		if at := slices.IndexFunc(field.Options, func(option string) bool { return strings.EqualFold(option, typed) }); at >= 0 {
			return quote(field.Options[at]), nil
		}
		return "", fmt.Errorf("%s must be one of: %s", field.Name, strings.Join(field.Options, ", "))
	}
	return quote(typed), nil
}

// YesOrNo reads an answer that is just one of those.
func YesOrNo(typed string) (yes, ok bool) {
	yes, ok = map[string]bool{"y": true, "yes": true, "true": true, "n": false, "no": false, "false": false}[strings.ToLower(strings.TrimSpace(typed))]
	return yes, ok
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(quoted.String())
}

// Describe says what a field takes, for the user.
func Describe(field events.Field) string {
	takes := map[string]string{"boolean": "yes or no", "choice": strings.Join(field.Options, " | ")}[field.Type]
	if takes = cmp.Or(takes, field.Type); field.Optional {
		takes += ", optional"
	}
	if field.Label != "" && field.Label != field.Name {
		return fmt.Sprintf("%s: %s (%s)", field.Name, field.Label, takes)
	}
	return fmt.Sprintf("%s (%s)", field.Name, takes)
}
