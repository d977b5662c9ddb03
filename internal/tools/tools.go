// Package tools holds what agents can do in a workspace, one file for each tool.
package tools

import (
	"context"
	"slices"

	"orkas/sandbox"
)

// Workspace is the tools' only way to the machine.
type Workspace struct {
	Files *sandbox.Policy
	Shell *sandbox.Executor
}

// Tool is something that a model can call.
type Tool struct {
	Signature
	// ReadOnly calls change nothing, so they may run side by side, and again after a crash.
	ReadOnly bool
	// Run is given the arguments as the model wrote them. Its error is shown to
	// the model, and says what to do next.
	Run func(ctx context.Context, workspace Workspace, arguments string) (string, error)
}

// Set is the tools that one agent has.
type Set []Tool

// Ordinary returns the tools that an agent has unless its file lists some.
func Ordinary() Set {
	return Set{
		{Signature: readFileSignature, ReadOnly: true, Run: readFile},
		{Signature: writeFileSignature, Run: writeFile},
		{Signature: editFileSignature, Run: editFile},
		{Signature: bashSignature, Run: bash},
	}
}

// Only returns the tools that have one of the names.
func (s Set) Only(names []string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(t Tool) bool { return !slices.Contains(names, t.Name) })
}

// Find returns the tool with that name, or nil.
func (s Set) Find(name string) *Tool {
	if i := slices.IndexFunc(s, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return &s[i]
	}
	return nil
}

// Names lists the tools.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, tool := range s {
		names[i] = tool.Name
	}
	return names
}
