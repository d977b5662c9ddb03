package replica

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/klauspost/compress/zstd"

	"orkas/internal/control"
)

const (
	// A batch is sent once it has batchBytes. One large event or file may take it up to maxBatchBytes.
	batchBytes    = 4 << 20
	maxFileBytes  = 256 << 20
	maxBatchBytes = 2 * maxFileBytes
)

var errMalformed = fmt.Errorf("a device has sent a batch that cannot be read, and %w", errTampered)

// Neither fails with these options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBatchBytes), zstd.WithDecoderConcurrency(1))
		return decoder
	})
)

// item is one change. It travels as two frames, its JSON and its body, and a frame is a length and as many bytes.
type item struct {
	Names map[string]string `json:"names,omitempty"`

	// Conversation, in one of its lives, has a Grave, a Dropped file or Count more events.
	Conversation string `json:"conversation,omitempty"`
	Life         int    `json:"life,omitempty"`
	Grave        reach  `json:"grave,omitempty"`
	// Dropped names the body, which came with the event that Of reaches.
	Dropped string `json:"dropped,omitempty"`
	Of      reach  `json:"of,omitempty"`
	// The body has a frame for each event and one for its blob. They follow event After, whose hash is Base.
	Count int    `json:"count,omitempty"`
	After uint64 `json:"after,omitempty"`
	Base  string `json:"base,omitempty"`

	// Path, in the home, has the body as its Version.
	Path    string  `json:"path,omitempty"`
	Version version `json:"version,omitzero"`

	body []byte
}

func appendFrame(frames, content []byte) []byte {
	return append(binary.AppendUvarint(frames, uint64(len(content))), content...)
}

// eachPair passes visit the frames two by two.
func eachPair(frames []byte, visit func(first, second []byte) error) error {
	for len(frames) > 0 {
		var pair [2][]byte
		for i := range pair {
			size, n := binary.Uvarint(frames)
			if n <= 0 || size > uint64(len(frames)-n) {
				return errMalformed
			}
			pair[i], frames = frames[n:n+int(size)], frames[n+int(size):]
		}
		if err := visit(pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func (it item) appendTo(frames []byte) []byte {
	return appendFrame(appendFrame(frames, encode(it)), it.body)
}

func eachItem(frames []byte, visit func(item) error) error {
	return eachPair(frames, func(raw, body []byte) error {
		it := item{body: body}
		if json.Unmarshal(raw, &it) != nil {
			return errMalformed
		}
		return visit(it)
	})
}

// outbox gathers items into batches.
type outbox struct {
	send   func(batch []byte) error
	frames []byte
}

func (o *outbox) add(it item) { o.frames = it.appendTo(o.frames) }

func (o *outbox) put(it item) error {
	if o.add(it); len(o.frames) < batchBytes {
		return nil
	}
	return o.flush()
}

func (o *outbox) flush() error {
	if len(o.frames) == 0 {
		return nil
	}
	batch := compressor().EncodeAll(o.frames, make([]byte, 0, compressor().MaxEncodedSize(len(o.frames))))
	o.frames = nil
	return o.send(batch)
}

// takeBatch moves the marks, and then brings this device in line with each item that counted.
func (r *Replica) takeBatch(batch []byte, own bool) error {
	frames, err := decompressor().DecodeAll(batch, nil)
	if err != nil {
		return errMalformed
	}
	return eachItem(frames, func(it item) error {
		maps.Copy(r.state.Names, it.Names)
		maps.Copy(r.state.Log.Names, it.Names)
		counts, err := r.mark(it)
		if err != nil || !counts {
			return err
		} else if own {
			it.tally(&r.outcome.Sent)
		}
		return r.applyOrPark(it)
	})
}

func (r *Replica) mark(it item) (counts bool, err error) {
	switch {
	case it.Conversation != "":
		return r.markConversation(it)
	case it.Path != "" && travels(it.Path):
		r.unsaved[fileMarks+it.Path] = encode(it.Version)
		return true, nil
	case it.Path != "":
		r.notify("Another device sent the file %q, which has no place here.", it.Path)
	}
	return false, nil
}

func (it item) tally(traffic *control.Traffic) {
	switch {
	case it.Count > 0:
		traffic.Events += it.Count
	case it.Grave != nil || it.Path != "" && it.Version.Hash == "":
		traffic.Deletions++
	default:
		traffic.Files++
	}
}

// apply must leave things as they are when it is given an item again.
func (r *Replica) apply(it item) error {
	if it.Path != "" {
		return r.takeFile(it)
	}
	r.Still.Lock()
	defer r.Still.Unlock()
	life, err := r.lifeOf(it.Conversation)
	switch {
	case err != nil:
	case it.Grave != nil:
		err = r.takeGrave(it, life)
	case it.Dropped != "":
		err = r.takeDropped(it, life)
	default:
		err = r.takeEvents(it, life)
	}
	if errors.Is(err, errUnfit) {
		r.notify("Events of conversation %s were left out: %v.", it.Conversation, err)
		return nil
	}
	return err
}
