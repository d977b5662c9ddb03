package replica

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"
)

// format is that of the records and batches which this build writes, and the newest that it reads.
const format = 1

// header is the part of a record that the hub can read.
type header struct {
	Format int       `json:"format"`
	Author string    `json:"author"`
	Time   time.Time `json:"time"`
	// Previous is the hash of the record before. The record that opens a log has Members instead.
	Previous string `json:"previous,omitempty"`
	Members  roster `json:"members,omitempty"`
	// Join is the author itself.
	Join   *member `json:"join,omitempty"`
	Remove string  `json:"remove,omitempty"`
	// Key starts an epoch.
	Key []byte `json:"key,omitempty"`
	// The body is the part of Batch at Offset, which may be its Last.
	Batch  string `json:"batch,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	Last   bool   `json:"last,omitempty"`
}

// record travels as a signature, the header as a line of JSON, and the encrypted body.
type record struct {
	header
	hash                  string
	signature, line, body []byte
}

func (r *Replica) compose(h header, plain []byte) (_ []byte, err error) {
	h.Format, h.Author, h.Time = format, r.me.Member.ID(), time.Now().UTC()
	if h.Members == nil {
		h.Previous = r.state.Log.Head
	}
	rec := record{line: encode(h)}
	if h.Batch != "" {
		rec.body, err = encrypt(r.currentKey(), plain, rec.line)
	}
	return slices.Concat(ed25519.Sign(r.me.Signer, rec.signed(r.me.Group)), rec.line, []byte{'\n'}, rec.body), err
}

func (rec *record) signed(group string) []byte {
	body := sha256.Sum256(rec.body)
	return slices.Concat([]byte("orkas sync record\n"+group+"\n"), body[:], rec.line)
}

// parse returns nil for what is not a record.
func parse(raw []byte) *record {
	if len(raw) < ed25519.SignatureSize {
		return nil
	}
	rec, whole := &record{hash: digest(raw), signature: raw[:ed25519.SignatureSize]}, false
	if rec.line, rec.body, whole = bytes.Cut(raw[ed25519.SignatureSize:], []byte{'\n'}); !whole || json.Unmarshal(rec.line, &rec.header) != nil {
		return nil
	}
	for id, m := range rec.Members {
		if id != m.ID() {
			return nil
		}
	}
	if rec.opens() != (rec.Members != nil) || rec.opens() && rec.Key == nil || rec.Join != nil && rec.Join.ID() != rec.Author {
		return nil
	}
	return rec
}

func (rec *record) opens() bool { return rec.Previous == "" }

// author returns the device that the record claims to be from, in a log that has those members.
func (rec *record) author(members roster) member {
	switch {
	case rec.opens():
		return rec.Members[rec.Author]
	case rec.Join != nil && !members.has(rec.Author):
		return *rec.Join
	}
	return members[rec.Author]
}
