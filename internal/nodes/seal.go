package nodes

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"

	"github.com/nats-io/nats.go"
	"golang.org/x/crypto/chacha20poly1305"
)

// key is shared by one node and the desktops that it works for. The hub never has it.
type key [chacha20poly1305.KeySize]byte

// publish seals a message to its subject. Whatever is lost is noticed and sent again, or not needed.
func (k key) publish(conn *nats.Conn, subject string, plain []byte) {
	aead, _ := chacha20poly1305.NewX(k[:]) // fails only for a key of another size
	nonce := make([]byte, aead.NonceSize(), aead.NonceSize()+len(plain)+aead.Overhead())
	_, _ = rand.Read(nonce)
	_ = conn.Publish(subject, aead.Seal(nonce, nonce, plain, []byte(subject)))
}

func (k key) open(m *nats.Msg) (plain []byte, ok bool) {
	aead, _ := chacha20poly1305.NewX(k[:])
	if len(m.Data) < aead.NonceSize() {
		return nil, false
	}
	plain, err := aead.Open(nil, m.Data[:aead.NonceSize()], m.Data[aead.NonceSize():], []byte(m.Subject))
	return plain, err == nil
}

func (k key) presence(m *nats.Msg) (p presence, ok bool) {
	plain, ok := k.open(m)
	return p, ok && json.Unmarshal(plain, &p) == nil
}

// frame is one message of an attempt: a piece of the sender's stream, and how much it has of the other.
type frame struct {
	signal  signal
	at, got uint64
	data    []byte
}

type signal byte

const (
	carryOn signal = iota
	// missed asks for the stream again from got.
	missed
	// over ends the attempt, with the reason as its data.
	over
)

const frameHeader = 1 + 8 + 8

func (k key) send(conn *nats.Conn, subject string, f frame) {
	plain := append(make([]byte, 0, frameHeader+len(f.data)), byte(f.signal))
	plain = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(plain, f.at), f.got)
	k.publish(conn, subject, append(plain, f.data...))
}

func (k key) end(conn *nats.Conn, subject, reason string) {
	k.send(conn, subject, frame{signal: over, data: []byte(reason)})
}

func (k key) frame(m *nats.Msg) (frame, bool) {
	plain, ok := k.open(m)
	if !ok || len(plain) < frameHeader {
		return frame{}, false
	}
	return frame{signal(plain[0]), binary.BigEndian.Uint64(plain[1:]), binary.BigEndian.Uint64(plain[9:]), plain[frameHeader:]}, true
}
