package child

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// Work is what a job does in its process.
type Work func(input []byte, labels []string) (Result, error)

// Serve does the work and exits, if this process was started for the job.
func (j Job) Serve(work Work) {
	if os.Args[0] != j.Name {
		return
	}
	go exitIfOrphaned(os.Getppid(), time.Now().Add(j.Time+time.Minute))
	if err := answer(work); err != nil {
		fmt.Fprint(os.Stderr, err)
		syscall.Exit(refused)
	}
	syscall.Exit(0)
}

// exitIfOrphaned stands in for a parent that has died. Windows does not say so, and there the deadline does it.
func exitIfOrphaned(parent int, deadline time.Time) {
	for os.Getppid() == parent && time.Now().Before(deadline) {
		time.Sleep(100 * time.Millisecond)
	}
	syscall.Exit(1)
}

func answer(work Work) error {
	from := bufio.NewReader(os.Stdin)
	var h header
	if err := gob.NewDecoder(from).Decode(&h); err != nil {
		return err
	}
	input := make([]byte, h.Size)
	n, err := io.ReadFull(from, input)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	result, err := work(input[:n], h.Labels)
	if err == nil {
		err = gob.NewEncoder(os.Stdout).Encode(header{result.Labels, int64(len(result.Body))})
	}
	if err == nil {
		_, err = os.Stdout.WriteString(result.Body)
	}
	return err
}

// LimitMemory ends the process once it holds more than limit bytes, garbage aside. Only Work may call it.
func LimitMemory(limit int64) {
	debug.SetMemoryLimit(limit)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(10 * time.Millisecond) {
			if metrics.Read(live); live[0].Value.Uint64() > uint64(limit) {
				syscall.Exit(1)
			}
		}
	}()
}
