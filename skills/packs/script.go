package packs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxInlineBytes keeps a script that is passed as an argument within the kernel's limit for one.
const maxInlineBytes = 64 << 10

// interpreter returns the program for a script with no #! line, or nothing.
func interpreter(script string) string {
	return map[string]string{
		".py": systemPython(), ".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node", ".ts": "node", ".rb": "ruby", ".pl": "perl", ".ps1": "pwsh",
	}[strings.ToLower(filepath.Ext(script))]
}

// Environment is where a script's own dependencies are, if they exist: in Root's node_modules, and in a virtual environment.
type Environment struct{ Root, Venv string }

// Line returns the shell command that runs a script, with its own dependencies ahead of the system's.
func (e Environment) Line(script string, args []string) (string, error) {
	words, err := e.words(script)
	if err != nil {
		return "", err
	} else if words = append(words, args...); slices.ContainsFunc(words, func(word string) bool { return strings.ContainsRune(word, 0) }) {
		return "", errors.New("a command cannot hold a NUL character")
	}
	own := slices.DeleteFunc([]string{filepath.Join(e.Venv, venvPrograms()), filepath.Join(e.Root, "node_modules", ".bin")}, missing)
	if len(own) == 0 {
		return quote(words...), nil
	}
	return "PATH=" + quote(strings.Join(own, ":")) + `:"$PATH" ` + quote(words...), nil
}

// words names the interpreter itself, so that a script needs no execute bit, and may have Windows line ends.
func (e Environment) words(script string) ([]string, error) {
	text, executable, err := peek(script)
	if err != nil {
		return nil, err
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(text, "\uFEFF"), "\n")
	var words []string
	if shebang, ok := strings.CutPrefix(first, "#!"); ok {
		words = strings.Fields(shebang)
	}
	for len(words) > 1 && (filepath.Base(words[0]) == "env" || words[0] == "-S") {
		words = words[1:]
	}
	if len(words) == 0 {
		words = strings.Fields(interpreter(script))
	}
	if len(words) == 0 && !executable {
		return nil, fmt.Errorf("%s is not a script: it has no #! line and no known extension", filepath.Base(script))
	} else if len(words) == 0 {
		return []string{script}, nil
	}
	program, python := filepath.Base(words[0]), filepath.Join(e.Venv, venvPrograms(), "python"+venvSuffix())
	switch {
	case strings.HasPrefix(program, "python") && !missing(python):
		words[0] = python
	case (program == "sh" || program == "bash") && strings.HasSuffix(first, "\r") && len(text) < maxInlineBytes:
		return append(words, "-c", strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), script), nil
	}
	return append(words, script), nil
}

func peek(path string) (head string, executable bool, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", false, fmt.Errorf("there is no file %s", filepath.Base(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	var text bytes.Buffer
	_, err = text.ReadFrom(io.LimitReader(file, maxInlineBytes))
	return text.String(), info.Mode()&0o111 != 0, err
}

func isProgram(path string) bool {
	head, executable, _ := peek(path)
	return executable || strings.HasPrefix(head, "#!")
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil { // it has a line end or the like
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func onWindows(there, elsewhere string) string {
	if runtime.GOOS == "windows" {
		return there
	}
	return elsewhere
}

func systemPython() string { return onWindows("python", "python3") }
func venvPrograms() string { return onWindows("Scripts", "bin") }
func venvSuffix() string   { return onWindows(".exe", "") }
