// Package archive is a conversation as a file: JSON Lines that import reads back exactly, or Markdown for people.
package archive

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orkas/events"
)

const (
	// blobField holds, on the line of an event that names a blob, that blob.
	blobField = "blob_data"
	// MaxBytes bounds a file to import, and maxEventBytes one of its events without the blob.
	MaxBytes      = 1 << 30
	maxEventBytes = 1 << 20
	maxLineBytes  = events.MaxProposalBytes + maxEventBytes
)

// ErrTooLarge refuses a file of more than MaxBytes.
var ErrTooLarge = fmt.Errorf("the file is larger than %d MiB, which is the most that can be imported", MaxBytes>>20)

// Load returns a stored event with its blob. It keeps nothing of raw.
func Load(raw []byte, blobs events.BlobReader) (sealed events.Sealed, err error) {
	sealed.JSON = bytes.Clone(raw)
	if sealed.Event, err = events.Decode(raw); err == nil && sealed.Event.Blob != "" {
		sealed.Blob, err = blobs(sealed.Event.Conversation, sealed.Event.Blob)
	}
	return sealed, err
}

// WriteLine writes an event as the journal has it, and its blob as one more field.
func WriteLine(out io.Writer, sealed events.Sealed) (err error) {
	if sealed.Blob == nil {
		_, err = fmt.Fprintf(out, "%s\n", sealed.JSON)
	} else {
		_, err = fmt.Fprintf(out, "%s,%q:%s}\n", sealed.JSON[:len(sealed.JSON)-1], blobField, sealed.Blob)
	}
	return err
}

// Read returns a file's events, or else names the first line that is wrong: half a conversation could not be carried on.
func Read(file io.Reader) (all []events.Sealed, err error) {
	limited := &io.LimitedReader{R: file, N: MaxBytes + 1}
	lines := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), 64<<10)
	for number, last := 1, false; !last; number++ {
		line, err := nextLine(lines)
		if last = errors.Is(err, io.EOF); limited.N == 0 {
			return nil, ErrTooLarge
		} else if err != nil && !last {
			return nil, fmt.Errorf("line %d: %w", number, err)
		} else if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		sealed, err := readLine(line)
		if err == nil {
			err = checkPlace(sealed.Event, all)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w. Nothing was imported; the lines before it can be imported by themselves", number, err)
		}
		all = append(all, sealed)
	}
	if len(all) == 0 {
		return nil, errors.New("the file is empty: import takes what `orkas export` writes")
	}
	return all, nil
}

// nextLine returns a line that lasts until the next call, and io.EOF with the last. A long one is
// kept in pieces until its end is found, so that one without an end is held only once.
func nextLine(lines *bufio.Reader) ([]byte, error) {
	var pieces [][]byte
	for size := 0; size <= maxLineBytes; size += lines.Size() {
		piece, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			pieces = append(pieces, bytes.Clone(piece))
		} else if pieces == nil {
			return piece, err
		} else {
			return slices.Concat(append(pieces, piece)...), err
		}
	}
	return nil, fmt.Errorf("it is longer than %d MiB, which no line that `orkas export` writes is", maxLineBytes>>20)
}

func readLine(line []byte) (events.Sealed, error) {
	if line[0] != '{' || !json.Valid(line) { // gjson would follow any nesting on its stack
		return events.Sealed{}, errors.New("this is not a whole JSON object, as `orkas export` writes them")
	}
	blob := gjson.GetBytes(line, blobField)
	line, _ = sjson.DeleteBytes(line, blobField) // the path is a valid one
	if len(line) > maxEventBytes {
		return events.Sealed{}, errors.New("the event is larger than any that Orkas writes")
	}
	sealed, err := Load(line, func(_, _ string) ([]byte, error) {
		if !blob.Exists() {
			return nil, errors.New("the event's blob is missing: use `orkas export`, since `replay --json` leaves blobs out")
		}
		return []byte(blob.Raw), nil
	})
	if err != nil {
		return sealed, err
	}
	whole := *sealed.Event
	if err = whole.Unseal(func(_, _ string) ([]byte, error) { return sealed.Blob, nil }); err == nil && !reflect.DeepEqual(shape(whole.Data), shape(sealed.Event.Data)) {
		err = errors.New("the event and its blob do not agree")
	}
	return sealed, err
}

// shape is the part of an event's data that sealing leaves as it is.
func shape(data events.Data) events.Data {
	data.Text, data.Arguments, data.Reasoning, data.Images, data.Files, data.Calls = "", "", nil, nil, nil, slices.Clone(data.Calls)
	for i := range data.Calls {
		data.Calls[i].Arguments = ""
	}
	return data
}

func checkPlace(e *events.Event, before []events.Sealed) error {
	switch {
	case !events.ValidID(e.Conversation) || !e.Kind.Durable():
		return errors.New("this is not an event that this version of Orkas knows")
	case len(before) > 0 && e.Conversation != before[0].Event.Conversation:
		return errors.New("this event is of another conversation, and a file holds one")
	case e.Seq != uint64(len(before))+1:
		return fmt.Errorf("this is event %d, where %d should be", e.Seq, len(before)+1)
	}
	return nil
}

// Same reports whether two lists hold the very same events.
func Same(a, b []events.Sealed) bool {
	return slices.EqualFunc(a, b, func(x, y events.Sealed) bool { return bytes.Equal(x.JSON, y.JSON) })
}

// Rename moves an event to another conversation, and changes no other byte of it.
func Rename(sealed *events.Sealed, conversation string) (err error) {
	if sealed.Event.Conversation == conversation {
		return nil
	}
	if sealed.JSON, err = sjson.SetBytes(sealed.JSON, "conversation", conversation); err == nil {
		sealed.Event, err = events.Decode(sealed.JSON)
	}
	return err
}
