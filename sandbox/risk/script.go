package risk

import (
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxParserFrames = 2000

// shallowReader stops the parser, which has no limit on nesting, before its stack grows large.
type shallowReader struct{ source *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	midway := r.source.Len() > 0 && r.source.Len() < int(r.source.Size())
	if midway && runtime.Callers(maxParserFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("it is nested too deeply")
	}
	return r.source.Read(p)
}

// script reads text that the current shell runs.
func (a *assessor) script(text string) {
	if strings.Contains(text, unknown) {
		a.unparsed("runs shell text that cannot be known beforehand")
	}
	// A file's name that is pasted into a script may hold a command.
	a.Opaque = a.Opaque || strings.Contains(text, wild+"*"+vague)
	// To the parser a carriage return is a space. To bash it neither continues a line nor lets a comment start.
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\\\r\n", "\\_\n"), "\r#", "_#")
	for a.spend(1 + len(text)/64) {
		file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(shallowReader{strings.NewReader(text)}, "")
		if mended := a.endComment(file, text); mended != text {
			text = mended
			continue
		}
		if err != nil {
			a.unparsed("cannot be parsed: " + shorten(strings.Map(printable, readable(err.Error()))))
		}
		// Bash runs the commands that come before a syntax error.
		a.list(file.Stmts)
		return
	}
}

// endComment removes a backslash from the end of a comment, where the parser joins the next line and bash does not.
func (a *assessor) endComment(file *syntax.File, text string) string {
	if !strings.Contains(text, "\\\n") || !strings.Contains(text, "#") {
		return text
	}
	mended := text
	syntax.Walk(file, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok && mended == text && strings.HasSuffix(comment.Text, "\\\n") {
			start := int(comment.Hash.Offset())
			mended = text[:start] + strings.Replace(text[start:], "\\\n", "\n", 1)
		}
		return node != nil && mended == text && a.spend(1)
	})
	return mended
}
