// Package child runs work whose cost a small input can multiply in another
// process of this program. Stopping it is then certain, its memory goes with
// it, and running out of memory does not end the caller.
package child

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// ErrMemory says that the work passed its LimitMemory, or that the system had no more to give it.
var ErrMemory = errors.New("out of memory")

// refused is the exit code of a child whose standard error is the error of its work.
const refused = 3

// Job is a kind of work. The init of its package calls Serve.
type Job struct {
	// Name is what the process is listed as.
	Name string
	// Time is how long one run may take.
	Time time.Duration
}

// Result is what a run made, with short facts about it.
type Result struct {
	Labels []string
	Body   string
}

// header comes before an input or a result, so that room for that is made just once.
type header struct {
	Labels []string
	Size   int64
}

// Run gives a new process labels and an input of up to size bytes. Past the job's time, its error is context.DeadlineExceeded.
func (j Job) Run(ctx context.Context, input io.Reader, size int64, labels ...string) (Result, error) {
	self, err := "/proc/self/exe", error(nil) // still this program after an upgrade has replaced its file
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return Result{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, j.Time)
	defer cancel()
	var start, complaint bytes.Buffer
	if err := gob.NewEncoder(&start).Encode(header{labels, size}); err != nil {
		return Result{}, err
	}
	process := exec.CommandContext(ctx, self)
	process.Args, process.Env = []string{j.Name}, []string{}
	process.Stdin, process.Stderr = io.MultiReader(&start, input), &complaint
	output, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return Result{}, cmp.Or(context.Cause(ctx), fmt.Errorf("%s could not start (%w): try again", j.Name, err))
	}
	result, unread := receive(bufio.NewReader(output))
	err = process.Wait()
	cause, _, _ := strings.Cut(complaint.String(), "\n")
	switch code := process.ProcessState.ExitCode(); {
	case err == nil:
		return result, unread
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case code == 0: // the input could not be read
		return Result{}, err
	case code == refused:
		return Result{}, errors.New(complaint.String())
	case strings.HasPrefix(cause, "panic:"):
		return Result{}, fmt.Errorf("a fault in Orkas ended the work (%s): use a shell command instead", cause)
	}
	// The runtime and the kernel have several ways to end a process for which there is no memory.
	return Result{}, fmt.Errorf("%w: %s", ErrMemory, cmp.Or(cause, err.Error()))
}

func receive(from *bufio.Reader) (Result, error) {
	var h header
	if err := gob.NewDecoder(from).Decode(&h); err != nil {
		return Result{}, err
	}
	var body strings.Builder
	body.Grow(int(h.Size))
	_, err := io.CopyN(&body, from, h.Size)
	return Result{h.Labels, body.String()}, err
}
