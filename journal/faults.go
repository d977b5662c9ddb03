package journal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/rs/zerolog"
)

// spareBytes is what opening for writing needs beyond a copy of the write-ahead logs.
const spareBytes = 256 << 10

// Failed is closed once a write has failed. The journal takes no more writes
// after that; everything acknowledged is there when it is next opened.
func (j *Journal) Failed() <-chan struct{} { return j.health.Done() }

// Failure is the error of the write that failed, if one has.
func (j *Journal) Failure() error { return context.Cause(j.health) }

// Writable returns the reason why Append would fail, if it would.
func (j *Journal) Writable() error {
	if j.readOnly {
		return j.explain("write", syscall.ENOSPC)
	}
	return j.Failure()
}

// HasRoom reports whether the disk has the space to open the journal for writing.
func (j *Journal) HasRoom() bool {
	usage, err := j.fs.GetDiskUsage(j.dir)
	if err != nil {
		return true // no journal yet: creating it will tell
	}
	need := uint64(spareBytes)
	names, _ := j.fs.List(j.dir)
	for _, name := range names {
		if !strings.HasSuffix(name, ".log") {
			continue
		}
		if info, err := j.fs.Stat(j.fs.PathJoin(j.dir, name)); err == nil {
			need += uint64(info.Size())
		}
	}
	return usage.AvailBytes >= need
}

func (j *Journal) explain(verb string, err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk that holds %s is full (%w): free some space, then `orkas resume` carries on an unfinished turn",
			j.place, syscall.ENOSPC)
	}
	return fmt.Errorf("cannot %s the journal in %s: %w", verb, j.place, err)
}

// guard turns the panics with which Pebble reports a failed write into errors.
func guard(write func() error) (err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case error:
			err = reason
		default:
			err = fmt.Errorf("%v", reason)
		}
	}()
	return write()
}

type pebbleLogger struct{ log zerolog.Logger }

func (l pebbleLogger) Infof(format string, args ...any)  { l.log.Debug().Msgf(format, args...) }
func (l pebbleLogger) Errorf(format string, args ...any) { l.log.Error().Msgf(format, args...) }

// Fatalf must not return. It panics with the cause, for guard to recover.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			panic(err)
		}
	}
	panic(fmt.Errorf(format, args...))
}
