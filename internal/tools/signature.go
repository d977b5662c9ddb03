package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"orkas/providers"
)

// Signature describes a tool once, for the model and for checking its calls.
type Signature struct {
	Name        string
	Description string
	Params      []Param
	// Schema is the JSON Schema of a tool that checks its own arguments, and has no Params.
	Schema []byte
}

// Param is one argument of a tool. Type is its JSON Schema type.
type Param struct {
	Name        string `json:"-"`
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	// Items is the JSON Schema of an array's elements.
	Items    string `json:"-"`
	Optional bool   `json:"-"`
}

// Spec offers the tool to a model.
func (s Signature) Spec() providers.ToolSpec {
	if s.Schema != nil {
		return providers.ToolSpec{Name: s.Name, Description: s.Description, Schema: s.Schema}
	}
	// A map would sort the arguments, and models write them in the schema's order.
	var properties, required []string
	for _, param := range s.Params {
		property, _ := json.Marshal(param) // strings always encode
		if param.Items != "" {
			property = fmt.Appendf(property[:len(property)-1], `,"items":%s}`, param.Items)
		}
		properties = append(properties, fmt.Sprintf("%q:%s", param.Name, property))
		if !param.Optional {
			required = append(required, fmt.Sprintf("%q", param.Name))
		}
	}
	return providers.ToolSpec{Name: s.Name, Description: s.Description, Schema: fmt.Appendf(nil,
		`{"type":"object","properties":{%s},"required":[%s]}`, strings.Join(properties, ","), strings.Join(required, ","))}
}

// Parse checks a call's arguments against its signature and decodes them.
func Parse[Args any](s Signature, arguments string) (args Args, err error) {
	if err = s.check(arguments); err == nil {
		err = json.Unmarshal([]byte(arguments), &args)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a %s", mismatch.Field, mismatch.Value)
	}
	if err != nil {
		return args, fmt.Errorf("%w. Call %s again with: %s", err, s.Name, s.usage())
	}
	return args, nil
}

func (s Signature) check(arguments string) error {
	var given map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &given) != nil {
		return errors.New("the arguments are not a whole, valid JSON object (if your reply was cut off, send less at a time)")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(s.Params, func(p Param) bool { return p.Name == name }) {
			return fmt.Errorf("unknown argument %q", name)
		}
	}
	for _, param := range s.Params {
		if value := given[param.Name]; !param.Optional && (value == nil || string(value) == "null") {
			return fmt.Errorf("%s is missing", param.Name)
		}
	}
	return nil
}

func (s Signature) usage() string {
	parts := make([]string, len(s.Params))
	for i, param := range s.Params {
		kind := param.Type
		if param.Optional {
			kind = "optional " + kind
		}
		parts[i] = fmt.Sprintf("%s (%s)", param.Name, kind)
	}
	return strings.Join(parts, ", ")
}
