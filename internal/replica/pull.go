package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
)

var (
	errTampered = errors.New("nothing past it was taken in. `orkas sync refill`, on a device that is in the group, replaces the hub's data with the devices' own")
	errNewer    = errors.New("another device has sent something in a newer format: upgrade Orkas on this one")
)

// pull folds in the log's new records.
func (r *Replica) pull(ctx context.Context) (err error) {
	if r.parked, err = r.parkedNames(); err != nil {
		return err
	}
	// A log that is replaced while it is being read looks tampered with, but only once.
	if err = r.catchUp(ctx); errors.Is(err, errTampered) {
		err = r.catchUp(ctx)
	}
	if err == nil {
		err = r.unpark()
	}
	if err == nil && r.state.Reread && !r.state.Log.Doubted {
		if err = r.forgetLog(); err == nil {
			err = r.catchUp(ctx)
		}
	}
	if r.state.Reread = false; err != nil {
		return err
	}
	return r.separateAgents()
}

func (r *Replica) catchUp(ctx context.Context) (err error) {
	var first uint64
	if first, r.tail, err = r.relay.span(ctx); err != nil {
		return err
	}
	if log := r.state.Log; log.Head != "" {
		head, err := r.relay.get(ctx, log.HeadSeq)
		if err != nil {
			return err
		} else if digest(head) == log.Head {
			first = log.HeadSeq + 1
		} else {
			r.notify("The hub's data was lost, cut short or replaced, so this device checks all that it has against it.")
			if err := r.forgetLog(); err != nil {
				return err
			}
		}
	}
	return r.relay.read(ctx, first, r.tail, r.fold)
}

// fold checks the stream's next message, and takes it in unless it is to be passed over.
func (r *Replica) fold(seq uint64, raw []byte) error {
	rec, log := parse(raw), &r.state.Log
	if rec == nil {
		return fmt.Errorf("record %d on the hub has been altered, and %w", seq, errTampered)
	}
	seenAt, err := note[uint64](r, seenNotes+rec.hash)
	author, follows := rec.author(log.Members), rec.Previous == log.Head
	switch {
	case err != nil:
		return err
	case !follows && log.Head != "" && seenAt != 0 && seenAt != seq:
		r.notify("Record %d on the hub is a replay of an earlier one, and was ignored.", seq)
		return nil
	case author.Signer == nil && !follows:
		return fmt.Errorf("the hub has lost or withheld what comes before record %d, and %w", seq, errTampered)
	case !verify(author.Signer, rec.signed(r.me.Group), rec.signature):
		return fmt.Errorf("record %d on the hub has been altered, and %w", seq, errTampered)
	case author.Removed:
		r.notify("The removed device %s still writes to the hub, and is ignored: change the hub's credentials to keep it out.", r.nameOf(rec.Author))
		return nil
	case !follows && !rec.opens():
		return fmt.Errorf("the hub has lost or withheld what comes before record %d, and %w", seq, errTampered)
	case rec.Join != nil && !log.Members.admits(author):
		return fmt.Errorf("record %d on the hub is from a device that has no invitation, and %w", seq, errTampered)
	case rec.Format > format:
		return errNewer
	}
	return r.accept(rec, seq, seenAt != 0)
}

// accept moves on to a record that is in its place. One from a device that was removed in another log has no other effect.
func (r *Replica) accept(rec *record, seq uint64, seen bool) error {
	log, known := &r.state.Log, r.state.Known
	added := rec.Members
	if rec.Join != nil {
		added = roster{rec.Author: *rec.Join}
	}
	if rec.opens() {
		if err := r.forgetLog(); err != nil {
			return err
		}
		*log = position{Opening: rec.hash, OpeningSeq: seq, Members: roster{}, Names: map[string]string{}, Sending: map[string]progress{}}
	}
	trusted := seen || rec.hash == r.me.Anchor || known.active(rec.Author) || known.vouchesFor(rec.Author, added)
	maps.Copy(log.Members, added)
	log.Members.remove(rec.Remove)
	log.Head, log.HeadSeq, log.Exposed = rec.hash, seq, rec.Key == nil && (log.Exposed || rec.Remove != "")
	if rec.Key != nil {
		log.Keys = append(log.Keys, rec.Key)
	}
	if rec.hash != r.written {
		r.heard++
	}
	readable := r.currentKey() != nil
	if log.Doubted = log.Doubted || !trusted || !readable; trusted {
		known.merge(added)
		known.remove(rec.Remove)
		r.state.Wrote[rec.Author], r.unsaved[seenNotes+rec.hash] = rec.Time, encode(seq)
	}
	if trusted && readable && rec.Batch != "" {
		return r.takePart(rec)
	} else if err := r.save(); err != nil || !r.removed() {
		return err
	}
	return errRemoved
}

// takePart keeps a batch's parts in a file of its author's, and applies it with the last. Doing so twice changes nothing.
func (r *Replica) takePart(rec *record) error {
	sending, path := r.state.Log.Sending, filepath.Join(r.Home.Sync(), "parts", rec.Author)
	part, err := decrypt(r.currentKey(), rec.body, rec.line)
	if err != nil {
		return fmt.Errorf("record %d on the hub cannot be decrypted, and %w", r.state.Log.HeadSeq, errTampered)
	} else if rec.Offset != 0 && sending[rec.Author] != (progress{rec.Batch, rec.Offset}) || rec.Offset > maxBatchBytes {
		return r.save()
	}
	sending[rec.Author] = progress{rec.Batch, rec.Offset + int64(len(part))}
	if !rec.Last {
		err = writeAt(path, part, rec.Offset)
	} else if batch, whole := completed(path, part, rec.Offset); whole {
		err = r.takeBatch(batch, rec.hash == r.written)
	} else { // the home was restored without its start
		r.state.Reread = true
		return r.save()
	}
	if err == nil {
		err = r.save()
	}
	if err == nil && rec.Last {
		err = os.RemoveAll(path)
	}
	return err
}

// completed returns a file's bytes up to offset and then the last part, in one allocation.
func completed(path string, last []byte, offset int64) (batch []byte, whole bool) {
	if offset == 0 {
		return last, true
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	batch = make([]byte, offset, offset+int64(len(last)))
	_, err = io.ReadFull(file, batch)
	return append(batch, last...), err == nil
}

func writeAt(path string, part []byte, offset int64) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(part, offset)
	return errors.Join(err, file.Sync(), file.Close())
}
