package documents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	childName = "orkas-pdf"
	// childRefused is the exit code of a child whose standard error is a message for the reader.
	childRefused = 3

	maxPDFTime   = 3 * time.Minute
	maxPDFMemory = 1 << 30
)

// readPDF has a child process do the work, so that stopping it is certain and its memory goes with it.
func (r Reader) readPDF(ctx context.Context, file []byte) (converted, error) {
	self, err := "/proc/self/exe", error(nil) // still this program after an upgrade has replaced its file
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return converted{}, err
		}
	}
	engineDir := ""
	if r.CacheDir != "" {
		engineDir = filepath.Join(r.CacheDir, "pdfium")
	}
	ctx, cancel := context.WithTimeout(ctx, maxPDFTime)
	defer cancel()
	var text, complaint strings.Builder
	child := exec.CommandContext(ctx, self)
	child.Args, child.Env = []string{childName, engineDir}, []string{}
	child.Stdin, child.Stdout, child.Stderr = bytes.NewReader(file), &text, &complaint
	switch err := child.Run(); {
	case err == nil:
		return converted{kind: PDF, text: text.String()}, nil
	case ctx.Err() != nil:
		return converted{}, fmt.Errorf("this PDF takes more than %.0f minutes to read, which is the limit: split it into smaller files", maxPDFTime.Minutes())
	case child.ProcessState.ExitCode() == childRefused:
		return converted{}, errors.New(complaint.String())
	default:
		cause, _, _ := strings.Cut(complaint.String(), "\n")
		return converted{}, fmt.Errorf("the PDF reader stopped (%w) %s: try again, or convert the file with a command such as `pdftotext`", err, cause)
	}
}

// ServeIfChild reads a PDF and exits, if this process was started for that. A
// program that uses a Reader calls it first in main.
func ServeIfChild() {
	if os.Args[0] != childName {
		return
	}
	// The parent stops a child that takes too long, unless the parent has died.
	time.AfterFunc(maxPDFTime+time.Minute, func() { os.Exit(1) })
	if err := extractPDF(os.Stdout, os.Stdin, os.Args[1]); err != nil {
		fmt.Fprint(os.Stderr, err)
		os.Exit(childRefused)
	}
	os.Exit(0)
}
