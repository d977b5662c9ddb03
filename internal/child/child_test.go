package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

var job = Job{Name: "orkas-test-child", Time: 10 * time.Minute}

func init() {
	job.Serve(func(input []byte, labels []string) (Result, error) {
		switch labels[0] {
		case "refuse":
			return Result{}, errors.New("no\nnever")
		case "panic":
			panic("lost")
		case "wait":
			time.Sleep(time.Hour)
		case "delegate":
			return job.Run(context.Background(), strings.NewReader(""), 0, "call", labels[1])
		case "call":
			if line, err := net.Dial("tcp", labels[1]); err == nil {
				_, _ = io.Copy(io.Discard, line)
			}
		case "hoard":
			LimitMemory(16 << 20)
			for kept := [][]byte{}; len(kept) >= 0; time.Sleep(time.Millisecond) {
				kept = append(kept, make([]byte, 1<<20))
			}
		}
		return Result{labels[1:], strings.ToUpper(string(input))}, nil
	})
}

func TestEachEndOfARun(t *testing.T) {
	for action, want := range map[string]string{
		"shout": "{[a b] TEA} <nil>", "refuse": "{[] } no\nnever", "panic": "(panic: lost)", "hoard": ErrMemory.Error(),
	} {
		// The input is shorter than announced, as a file that shrinks would be.
		if got := fmt.Sprintln(job.Run(t.Context(), strings.NewReader("tea"), 9, action, "a", "b")); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", action, got, want)
		}
	}
	hurried := Job{Name: job.Name, Time: 50 * time.Millisecond}
	if _, err := hurried.Run(t.Context(), strings.NewReader(""), 0, "wait"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the time: %v", err)
	}
}

func TestAChildEndsWithItsParent(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, killParent := context.WithCancel(t.Context())
	defer killParent()
	go func() { _, _ = job.Run(ctx, strings.NewReader(""), 0, "delegate", listener.Addr().String()) }()
	line, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer line.Close()
	killParent()
	_ = line.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(line); err != nil {
		t.Errorf("the child lives on: %v", err)
	}
}
