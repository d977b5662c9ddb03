package replica

import (
	"context"
	"errors"
	"maps"

	"orkas/events"
	"orkas/journal"
)

// partBytes keeps a record, even as base64, well within a stock server's payload.
const partBytes = 256 << 10

var (
	errVoid = errors.New("the invitation is no longer good, since it was used, a device was removed or the hub was refilled: make another with `orkas sync invite`")
	// errShutOut keeps two devices that cannot agree on the group from replacing each other's log for ever.
	errShutOut = errors.New("the device that invited this one was removed before the others heard of it: run `orkas sync leave`, then join with a new invitation")
)

// push sends what the log lacks.
func (r *Replica) push(ctx context.Context) error {
	if err := r.prepareLog(ctx); err != nil {
		return err
	}
	out := &outbox{send: func(batch []byte) error { return r.send(ctx, batch) }}
	if !r.named {
		r.state.Names[r.me.Member.ID()] = r.me.Name
	}
	if !maps.Equal(r.state.Names, r.state.Log.Names) {
		out.add(item{Names: r.state.Names})
	}
	if err := r.offerFiles(out); err != nil {
		return err
	}
	touched, err := r.Journal.NoteNames(journal.Touched)
	for _, id := range touched {
		if err == nil {
			err = errors.Join(r.offerConversation(out, id), ctx.Err())
		}
	}
	if err == nil {
		err = out.flush()
	}
	r.named = r.named || err == nil
	for _, id := range touched {
		if err == nil {
			err = r.settle(id)
		}
	}
	return err
}

// prepareLog writes whatever must come before this device's data can.
func (r *Replica) prepareLog(ctx context.Context) (err error) {
	for me := r.me.Member; err == nil; {
		var next header
		switch log, known := &r.state.Log, r.state.Known; {
		case !known.has(me.ID()) && len(log.Members) >= maxDevices:
			return errFull
		case !known.has(me.ID()) && (log.Opening != r.me.Anchor || log.Doubted || !log.Members.admits(me)):
			return errVoid
		case !known.has(me.ID()):
			next.Join = &me
		case log.Head != "" && !log.Members.has(me.ID()) && log.Members[me.Sponsor].Removed && known[me.Sponsor].Removed:
			return errShutOut
		case log.Head == "" || log.Doubted || !log.Members.covers(known):
			next.Members = known
			next.Key, err = newEpoch(known, "")
		case log.Exposed:
			next.Key, err = newEpoch(log.Members, "")
		default:
			return nil
		}
		if err == nil {
			err = r.write(ctx, next, nil)
		}
		if log := r.state.Log; err == nil && next.Members != nil && log.OpeningSeq > 1 && !log.Doubted {
			err = r.relay.trim(ctx, log.OpeningSeq)
		}
	}
	return err
}

// write appends a record or, if another came first, reads on instead. The caller sees from the log which it was.
func (r *Replica) write(ctx context.Context, h header, plain []byte) error {
	raw, err := r.compose(h, plain)
	if err == nil {
		err = r.relay.put(ctx, raw, r.tail)
	}
	if errors.Is(err, errOvertaken) {
		return r.pull(ctx)
	} else if err != nil {
		return err
	}
	r.tail, r.written = r.tail+1, digest(raw)
	return r.fold(r.tail, raw)
}

// send writes a batch part by part. Other devices may write in between, and every reader drops the items that they outdate.
func (r *Replica) send(ctx context.Context, batch []byte) error {
	if err := r.save(); err != nil { // edits are counted for good before they are told of
		return err
	}
	for id, size := events.NewID(), int64(len(batch)); ; {
		if err := r.prepareLog(ctx); err != nil {
			return err
		}
		var offset int64
		if sent := r.state.Log.Sending[r.me.Member.ID()]; sent.Batch == id {
			offset = sent.Bytes
		}
		if offset == size {
			return nil
		}
		end := min(offset+partBytes, size)
		if err := r.write(ctx, header{Batch: id, Offset: offset, Last: end == size}, batch[offset:end]); err != nil {
			return err
		}
	}
}
