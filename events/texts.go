package events

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The parts of a step's outcome that a later step's input can refer to.
const (
	OutputSummary = "output_summary"
	OutputFiles   = "output_files"
)

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*step_?(\w*)\.?([\w.]*)\s*\}\}`) })

// FillReferences replaces each {{step_N.field}} in a step's input. A number that is not one is passed as 0.
func FillReferences(input string, fill func(number int, field string) string) string {
	return reference().ReplaceAllStringFunc(input, func(found string) string {
		parts := reference().FindStringSubmatch(found)
		number, _ := strconv.Atoi(parts[1])
		return fill(number, parts[2])
	})
}

// WithAttachments is a request as a model reads it.
func WithAttachments(text string, paths []string) string {
	if len(paths) == 0 {
		return text
	}
	return text + "\n\nAttached, to be read with read_file:\n- " + strings.Join(paths, "\n- ")
}

// Answer is the user's answer to a question as a model reads it: a form's values, or else the user's words.
func (d Data) Answer() string { return WithAttachments(cmp.Or(d.Arguments, d.Text), d.Attachments) }
