// Package journal is the append-only log of every conversation, kept in Pebble.
// A reader never sees what a power cut could still take back.
package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"orkas/events"
)

// ErrNotFound means that the journal has no such conversation or blob.
var ErrNotFound = errors.New("not found")

// Journal is safe for concurrent use, with one writer for each conversation.
type Journal struct {
	db *pebble.DB
	fs vfs.FS
	// place is dir as messages name it.
	dir, place string
	device     string
	readOnly   bool

	// health is cancelled, with the cause, by the first write that fails.
	health context.Context
	fail   context.CancelCauseFunc

	// Pebble shows a batch to readers before it is synced. unsynced maps a
	// conversation to the first sequence number of such a batch, and a batch
	// with a card holds cards shared, so that readers can wait it out.
	unsynced sync.Map
	cards    sync.RWMutex
	// writing is held, shared, by each append.
	writing sync.RWMutex
	// scrubbing keeps a scrub apart from a deletion, whose mark it would clear, and from a copy, whose logs it would wipe.
	scrubbing sync.Mutex
	// tracking makes each append leave a note of its conversation.
	tracking atomic.Bool
}

// Open opens the journal in dir, creating it if need be. On a full disk it
// opens read-only, so that history can still be read.
func Open(fs vfs.FS, dir string, log zerolog.Logger) (*Journal, error) {
	j := &Journal{fs: fs, dir: dir}
	j.place, _ = filepath.Abs(dir)
	j.health, j.fail = context.WithCancelCause(context.Background())
	j.readOnly = !j.HasRoom()

	// Pebble retries a failing flush for ever, also while it opens.
	opened := make(chan error, 1)
	go func() { opened <- guard(func() error { return j.open(log) }) }()
	select {
	case err := <-opened:
		if err != nil && j.readOnly {
			return nil, j.Writable()
		} else if err != nil {
			return nil, j.explain("open", err)
		}
		return j, nil
	case <-j.Failed():
		return nil, j.Writable()
	}
}

func (j *Journal) open(log zerolog.Logger) (err error) {
	compactions := newCompactor()
	options := &pebble.Options{
		FS:                 orderedFS{j.fs},
		ReadOnly:           j.readOnly,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		// Each host leaves a small table behind; the default lets 500 pile up.
		L0CompactionFileThreshold: 8,
		// Otherwise each table that has been read keeps a descriptor and its index, up to 1,000.
		MaxOpenFiles: 74,
		// What is in the memtable at a crash is replayed at the next start.
		MemTableSize:  2 << 20,
		Logger:        pebbleLogger{log},
		EventListener: &pebble.EventListener{BackgroundError: func(err error) { j.fail(j.explain("write", err)) }},
	}
	// Conversations are read in order, so a read of 4 KiB, the default, is mostly overhead. Lower levels take this size too.
	options.Levels[0].BlockSize = 32 << 10
	options.Experimental.CompactionScheduler = compactions
	if j.db, err = pebble.Open(j.dir, options); err != nil {
		return err
	} else if !j.readOnly {
		compactions.start()
	}
	device, err := j.get([]byte(deviceKey))
	if errors.Is(err, ErrNotFound) && !j.readOnly {
		// The first append syncs this along with the event that names it.
		device = []byte(events.NewID())
		err = j.db.Set([]byte(deviceKey), device, pebble.NoSync)
	}
	j.device = string(device)
	return err
}

// Device identifies this journal in the events that are written to it.
func (j *Journal) Device() string { return j.device }

// Close releases the journal. Leave one that has failed for the process's exit
// to release, because Pebble may be stuck inside the failed write.
func (j *Journal) Close() error { return guard(j.db.Close) }

func (j *Journal) get(key []byte) ([]byte, error) {
	value, closer, err := j.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	return bytes.Clone(value), closer.Close()
}
