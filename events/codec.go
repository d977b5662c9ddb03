package events

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/goccy/go-json"
)

const (
	// blobThreshold is the encoded size past which an event's data moves to a blob.
	blobThreshold = 64 << 10
	previewBytes  = 4 << 10
	previewFiles  = 100
)

// Encode returns the event as one line of JSON.
func Encode(e *Event) ([]byte, error) {
	return json.MarshalWithOption(e, json.DisableHTMLEscape())
}

// Decode reads an event that Encode wrote.
func Decode(raw []byte) (*Event, error) {
	e := new(Event)
	if err := json.Unmarshal(raw, e); err != nil {
		return nil, fmt.Errorf("read an event: %w", err)
	}
	if e.Version > Version {
		return nil, fmt.Errorf("event %d of conversation %s is in format %d, and this Orkas reads up to %d: upgrade Orkas",
			e.Seq, e.Conversation, e.Version, Version)
	}
	return e, nil
}

// Sealed is an event in the form in which it is stored and published.
type Sealed struct {
	Event *Event
	JSON  []byte
	// Blob is the content that Event.Blob names, if it names any.
	Blob []byte
}

// Seal encodes e. Large data moves to a blob and e keeps a preview, so that
// every event fits a stock NATS payload and folds need not load large outputs.
func Seal(e Event) (Sealed, error) {
	if len(e.Data.Text)+len(e.Data.Arguments) <= blobThreshold { // or it need not be encoded to tell
		if raw, err := Encode(&e); err != nil || len(raw) <= blobThreshold {
			return Sealed{Event: &e, JSON: raw}, err
		}
	}
	blob, err := json.MarshalWithOption(e.Data, json.DisableHTMLEscape())
	if err != nil {
		return Sealed{}, err
	}
	e.Blob, e.Data = digest(blob), e.Data.abridged()
	raw, err := Encode(&e)
	return Sealed{Event: &e, JSON: raw, Blob: blob}, err
}

// BlobReader returns a conversation's blob by its hash.
type BlobReader func(conversation, hash string) ([]byte, error)

// Unseal puts the whole data back into an event that names a blob.
func (e *Event) Unseal(read BlobReader) error {
	if e.Blob == "" {
		return nil
	}
	blob, err := read(e.Conversation, e.Blob)
	if err != nil {
		return err
	}
	if digest(blob) != e.Blob {
		return fmt.Errorf("blob %s of conversation %s is damaged", e.Blob, e.Conversation)
	}
	e.Data = Data{}
	return json.Unmarshal(blob, &e.Data)
}

func (d Data) abridged() Data {
	d.Text = Clip(d.Text, previewBytes)
	d.Arguments = Clip(d.Arguments, previewBytes)
	if d.Reasoning != nil {
		d.Reasoning = &Reasoning{Origin: d.Reasoning.Origin, Text: Clip(d.Reasoning.Text, previewBytes)}
	}
	d.Files = d.Files[:min(len(d.Files), previewFiles)]
	d.Images = slices.Clone(d.Images)
	for i := range d.Images {
		d.Images[i].Content = nil
	}
	d.Calls = slices.Clone(d.Calls)
	for i := range d.Calls {
		d.Calls[i].Arguments = Clip(d.Calls[i].Arguments, previewBytes/len(d.Calls))
	}
	return d
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
