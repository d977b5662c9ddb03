// Package jsonschema takes the place of the validator that mcp-go imports, by a replace in Orkas's go.mod.
// That one compiles five meta-schemas at each start of the program. This has the part of its API that
// mcp-go calls, on another validator that mcp-go links already.
package jsonschema

import (
	"encoding/json"
	"io"

	google "github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/message"
)

// UnmarshalJSON decodes a schema or a value.
func UnmarshalJSON(r io.Reader) (value any, err error) {
	err = json.NewDecoder(r).Decode(&value)
	return value, err
}

// Compiler holds schemas by their URLs.
type Compiler map[string][]byte

// NewCompiler returns an empty one.
func NewCompiler() Compiler { return Compiler{} }

// AddResource adds a decoded schema.
func (c Compiler) AddResource(url string, schema any) (err error) {
	c[url], err = json.Marshal(schema)
	return err
}

// Compile prepares a schema that has been added.
func (c Compiler) Compile(url string) (*Schema, error) {
	var schema google.Schema
	if err := json.Unmarshal(c[url], &schema); err != nil {
		return nil, err
	}
	resolved, err := schema.Resolve(nil)
	return &Schema{resolved}, err
}

// Schema is a compiled one.
type Schema struct{ resolved *google.Resolved }

// Validate returns nil or a *ValidationError.
func (s *Schema) Validate(value any) error {
	if err := s.resolved.Validate(value); err != nil {
		return &ValidationError{ErrorKind: ErrorKind(err.Error())}
	}
	return nil
}

// ValidationError has the whole reason, with its place, in ErrorKind.
type ValidationError struct {
	ErrorKind        ErrorKind
	InstanceLocation []string
	Causes           []*ValidationError
}

func (e *ValidationError) Error() string { return string(e.ErrorKind) }

// ErrorKind is a reason in English.
type ErrorKind string

// LocalizedString returns the reason.
func (k ErrorKind) LocalizedString(*message.Printer) string { return string(k) }
