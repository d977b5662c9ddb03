package replica

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxDevices bounds a roster, removed devices included, so that it fits a record.
const maxDevices = 256

var errFull = fmt.Errorf("the group has had %d devices, which is the most: leave it, and start another with `orkas sync init`", maxDevices)

// member is a device's public keys, and the proof that it was invited. The first device has no such proof.
type member struct {
	Signer    ed25519.PublicKey `json:"signer"`
	Recipient string            `json:"recipient"`
	// Sponsor signed Ticket, an invitation's key, as Voucher. Ticket signed the two keys above as Proof.
	Sponsor string            `json:"sponsor,omitempty"`
	Ticket  ed25519.PublicKey `json:"ticket,omitempty"`
	Voucher []byte            `json:"voucher,omitempty"`
	Proof   []byte            `json:"proof,omitempty"`
	Removed bool              `json:"removed,omitempty"`
}

// ID follows from both keys, so that neither can be changed under it.
func (m member) ID() string { return shortID(m.keys()) }

func shortID(content []byte) string {
	sum := sha256.Sum256(content)
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:15]))
}

func (m member) keys() []byte {
	return slices.Concat([]byte("orkas sync device\n"), m.Signer, []byte(m.Recipient))
}

func voucherText(ticket ed25519.PublicKey) []byte {
	return slices.Concat([]byte("orkas sync invitation\n"), ticket)
}

func verify(key ed25519.PublicKey, message, signature []byte) bool {
	return len(key) == ed25519.PublicKeySize && ed25519.Verify(key, message, signature)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// roster has devices by their ids. None ever leaves it, so a removal cannot be undone.
type roster map[string]member

func (r roster) has(id string) bool    { return r[id].Signer != nil }
func (r roster) active(id string) bool { return r.has(id) && !r[id].Removed }

func (r roster) remove(id string) {
	if m, ok := r[id]; ok {
		m.Removed = true
		r[id] = m
	}
}

// admits reports whether m holds an unused invitation from a device that is still in the group.
func (r roster) admits(m member) bool {
	for id, other := range r {
		if id == m.ID() || bytes.Equal(other.Ticket, m.Ticket) {
			return false
		}
	}
	return len(r) < maxDevices && r.active(m.Sponsor) && verify(r[m.Sponsor].Signer, voucherText(m.Ticket), m.Voucher) && verify(m.Ticket, m.keys(), m.Proof)
}

// vouchesFor reports whether a device is in r, or a chain of invitations in other leads to it from one that is.
func (r roster) vouchesFor(id string, other roster) bool {
	reached := maps.Clone(r)
	for count := 0; count != len(reached); {
		count = len(reached)
		for id, m := range other {
			if reached.admits(m) {
				m.Removed = false
				reached[id] = m
			}
		}
	}
	return reached.active(id)
}

func (r roster) merge(other roster) {
	for id, m := range other {
		m.Removed = m.Removed || r[id].Removed
		r[id] = m
	}
}

// covers reports whether r has all of other's devices and removals.
func (r roster) covers(other roster) bool {
	for id, m := range other {
		if !r.has(id) || m.Removed && !r[id].Removed {
			return false
		}
	}
	return true
}
