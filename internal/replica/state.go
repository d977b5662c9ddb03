package replica

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"orkas/internal/control"
	"orkas/journal"
)

// The names of the journal's notes. Those under markNotes are folded from the log, and go with it.
const (
	stateNote = "state"
	// seenNotes have, by its hash, where in the stream each record was that this device has trusted.
	seenNotes         = "seen/"
	lifeNotes         = "life/"
	fileNotes         = "file/"
	markNotes         = "mark/"
	conversationMarks = markNotes + "conversation/"
	fileMarks         = markNotes + "file/"
)

// state is stored after each record, and holds no secret.
type state struct {
	// Known has every device that this one trusts or has seen removed, in any log.
	Known   roster
	Names   map[string]string
	Wrote   map[string]time.Time
	Log     position
	Synced  time.Time
	Notices []control.SyncNotice
	// Alias is made anew when the log has edits in this home's name that it did not make.
	Alias string
	// Reread is set when the log has events that were passed over, and are wanted after all.
	Reread bool
}

// position is how the log stands after the last record that was read.
type position struct {
	// Opening and Head are the hashes of its first and last records, at OpeningSeq and HeadSeq in the stream.
	Opening, Head       string
	OpeningSeq, HeadSeq uint64
	Members             roster
	Names               map[string]string
	// Keys has each epoch's key, sealed. Exposed is set while a device that has left knows the last.
	Keys    [][]byte
	Exposed bool
	// Doubted is set if the log has a record that this device cannot trust or read.
	Doubted bool
	// Sending has each device's latest batch.
	Sending map[string]progress
}

type progress struct {
	Batch string
	Bytes int64
}

func (r *Replica) storedState() (state, error) {
	s := state{Known: roster{}, Names: map[string]string{}, Wrote: map[string]time.Time{}}
	return s, r.stored(stateNote, &s)
}

// stored leaves value alone if there is no such note.
func (r *Replica) stored(name string, value any) error {
	raw, err := r.Journal.Note(name)
	if errors.Is(err, journal.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(raw, value)
}

func note[Value any](r *Replica, name string) (value Value, err error) {
	if raw, ok := r.unsaved[name]; ok {
		return value, json.Unmarshal(raw, &value)
	}
	return value, r.stored(name, &value)
}

func encode[Value any](value Value) []byte {
	raw, _ := json.Marshal(value) // this package's types always encode
	return raw
}

func (r *Replica) save(dropped ...string) error {
	r.unsaved[stateNote] = encode(r.state)
	defer clear(r.unsaved)
	return r.Journal.SetNotes(r.unsaved, dropped...)
}

// forgetLog prepares to read a log from its start, and to offer it everything.
func (r *Replica) forgetLog() error {
	cards, err := r.Journal.Recent("", 0)
	ids, livesErr := r.Journal.NoteNames(lifeNotes)
	if err := errors.Join(err, livesErr); err != nil {
		return err
	}
	for _, card := range cards {
		ids = append(ids, card.ID)
	}
	for _, id := range ids {
		r.unsaved[journal.Touched+id] = nil
	}
	r.state.Log = position{}
	return r.save(markNotes)
}

// Status does not wait for a sync that is under way.
func (r *Replica) Status() (control.SyncStatus, error) {
	me, err := r.secret().Load()
	if me == nil {
		return control.SyncStatus{}, err
	}
	s, err := r.storedState()
	unsent, unsentErr := r.Journal.NoteNames(journal.Touched)
	status := control.SyncStatus{
		Paired: true, Hub: me.Hub.String(), Live: r.wantsLive(), Synced: s.Synced, Unsent: len(unsent), Notices: s.Notices,
		Problem: *cmp.Or(r.problem.Load(), new("")),
	}
	if s.Known[me.Member.ID()].Removed {
		status.Problem = errRemoved.Error()
	} else if r.held() && status.Problem == "" {
		status.Problem = "this home is a backup, and does not sync by itself until you run `orkas sync now`. " +
			"That also deletes what has been deleted since, so first export what you want of it"
	}
	for _, id := range slices.Sorted(maps.Keys(s.Known)) {
		status.Devices = append(status.Devices, control.Device{
			ID: id, Name: cmp.Or(s.Names[id], id), This: id == me.Member.ID(), Removed: s.Known[id].Removed, Wrote: s.Wrote[id],
		})
	}
	return status, errors.Join(err, unsentErr)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
