package journal

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"
)

// The key layout is part of the stored format; docs/architecture.md lists it.
const (
	deviceKey       = "m/device"
	eventPrefix     = "e/"
	blobPrefix      = "b/"
	cardPrefix      = "c/"
	deletedPrefix   = "d/"
	recencyPrefix   = "r/"
	workspacePrefix = "w/"
)

func eventsOf(conversation string) []byte { return []byte(eventPrefix + conversation + "/") }

func eventKey(conversation string, seq uint64) []byte {
	return binary.BigEndian.AppendUint64(eventsOf(conversation), seq)
}

func seqOf(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

func blobKey(conversation, hash string) []byte {
	return []byte(blobPrefix + conversation + "/" + hash)
}

// contentOf bounds a conversation's events, and its blobs.
func contentOf(conversation string) []*pebble.IterOptions {
	return []*pebble.IterOptions{under(eventsOf(conversation)), under(blobKey(conversation, ""))}
}

func deletedKey(conversation string) []byte { return []byte(deletedPrefix + conversation) }

func cardKey(conversation string) []byte { return []byte(cardPrefix + conversation) }

// recencyIndex is the prefix under which a workspace's cards lie in order of
// time; the empty workspace has those of all.
func recencyIndex(workspace string) []byte {
	if workspace == "" {
		return []byte(recencyPrefix)
	}
	sum := sha256.Sum256([]byte(workspace))
	return append(append([]byte(workspacePrefix), sum[:16]...), '/')
}

func recencyKeys(card *Card) [2][]byte {
	at := append(binary.BigEndian.AppendUint64(nil, uint64(card.Updated.UnixMilli())), card.ID...)
	return [2][]byte{append(recencyIndex(""), at...), append(recencyIndex(card.Workspace), at...)}
}

// under bounds an iterator to the keys that start with prefix, whose last byte is ASCII.
func under(prefix []byte) *pebble.IterOptions {
	end := append([]byte(nil), prefix...)
	end[len(end)-1]++
	return &pebble.IterOptions{LowerBound: prefix, UpperBound: end}
}
