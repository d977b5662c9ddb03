package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"orkas/internal/display"
	"orkas/internal/forms"
)

var errNoInput = errors.New("the terminal's input has ended")

// keyboard is the terminal, even where standard input is a pipe, or nil.
var keyboard = sync.OnceValue(func() *os.File {
	if display.IsTerminal(os.Stdin) {
		return os.Stdin
	}
	terminal, _ := os.Open("/dev/tty")
	return terminal
})

// typedLines reads it from the first prompt on.
var typedLines = sync.OnceValue(func() <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for input := bufio.NewScanner(keyboard()); input.Scan(); {
			lines <- strings.TrimSpace(input.Text())
		}
	}()
	return lines
})

func readLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(os.Stderr, display.Safe(prompt))
	select {
	case line, open := <-typedLines():
		if open {
			return line, nil
		}
		fmt.Fprintln(os.Stderr)
		return "", errNoInput
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
		return "", ctx.Err()
	}
}

// discardTypedAhead keeps a line that was meant for something else from answering the next prompt.
func discardTypedAhead() {
	for open := true; open; {
		select {
		case _, open = <-typedLines():
		case <-time.After(20 * time.Millisecond):
			return
		}
	}
}

func canAsk() bool { return display.IsTerminal(os.Stderr) && keyboard() != nil }

// confirm is false where there is no terminal to ask on.
func confirm(ctx context.Context, question string) bool {
	if !canAsk() {
		return false
	}
	line, _ := readLine(ctx, question+" [y/N] ")
	yes, _ := forms.YesOrNo(line)
	return yes
}
