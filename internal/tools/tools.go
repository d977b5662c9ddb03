// Package tools holds what agents can do in a workspace, one file for each tool.
package tools

import (
	"context"
	"slices"

	"orkas/events"
)

// Result is what a call gives the model. Files is kept beside an error too.
type Result struct {
	Text   string
	Images []events.Image
	// Files are those that the call read or wrote.
	Files []events.File
}

// Tool is something that a model can call.
type Tool struct {
	Signature
	// ReadOnly calls change nothing, so they may run side by side, and again after a crash.
	ReadOnly bool
	// Run is given the arguments as the model wrote them. Its error is shown to
	// the model, and says what to do next. It asks for any consent before it changes anything.
	Run func(ctx context.Context, w *Workspace, arguments string) (Result, error)
}

// Define makes a tool of a function that takes checked arguments.
func Define[Args any](signature Signature, readOnly bool, run func(context.Context, *Workspace, Args) (Result, error)) Tool {
	return Tool{signature, readOnly, func(ctx context.Context, w *Workspace, arguments string) (Result, error) {
		args, err := Parse[Args](signature, arguments)
		if err != nil {
			return Result{}, err
		}
		return run(ctx, w, args)
	}}
}

// Set is the tools that one agent has.
type Set []Tool

// Ordinary returns the tools that an agent has unless its file lists some, leaving out those whose service is not set up.
func Ordinary(services *Services) Set {
	set := Set{
		Define(readFileSignature, true, readFile),
		Define(writeFileSignature, false, writeFile),
		Define(editFileSignature, false, editFile),
		Define(statFileSignature, true, statFile),
		Define(searchFilesSignature, true, searchFiles),
		Define(grepFilesSignature, true, grepFiles),
		Define(bashSignature, false, bash),
		Define(jobsSignature, false, jobs),
		Define(webFetchSignature, true, webFetch),
	}
	if services.Search != nil {
		set = append(set, Define(webSearchSignature, true, webSearch))
	}
	if services.Draw != nil {
		set = append(set, Define(generateImageSignature, false, generateImage))
	}
	return set
}

// Only returns the tools whose names are allowed.
func (s Set) Only(allowed func(name string) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(t Tool) bool { return !allowed(t.Name) })
}

// Find returns the tool with that name, or nil.
func (s Set) Find(name string) *Tool {
	if i := slices.IndexFunc(s, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return &s[i]
	}
	return nil
}
