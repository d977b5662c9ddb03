//go:build linux

package main

import (
	"crypto/rand"
	byteorder "encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/tidwall/gjson"
	"golang.org/x/crypto/chacha20poly1305"

	"orkas/events"
	"orkas/internal/hub"
	"orkas/internal/nodes"
)

func TestLimitNodeAgentsSlotsAndPatience(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "when Build\nsay Built.", 30)
	m, agents := f.spare("spare"), []string{}
	for i := range 10_000 {
		agents = append(agents, fmt.Sprint("agent", i))
	}
	f.refuses("from 1 to 32 agents", "node", "add", "big", "--agent", strings.Join(agents, ","))
	f.refuses("from 1 to 32 agents", "node", "add", "big", "--agent", strings.Join(agents[:33], ","))
	f.refuses("up to 64 letters", "node", "add", strings.Repeat("a", 100_000), "--agent", "builder")
	for _, seconds := range []string{"1", "31"} {
		f.refuses("from 2 to 30 seconds", "node", "connect", f.url, "--patience", seconds)
	}
	url := f.run("node", "add", "big", "--agent", strings.Join(agents[:32], ","))
	m.refuses("from 1 to 256", "node", url, "--slots", "257")
	for _, agent := range agents[:32] {
		m.write(filepath.Join(m.home, "agents", agent+".md"), "---\ndescription: Builds\n---\nYou build.\n")
	}
	// As JSON this description is larger than a message on the hub.
	m.write(filepath.Join(m.home, "agents", "agent0.md"), "---\ndescription: Long "+strings.Repeat(`\`, 600_000)+"\n---\nYou build.\n")
	f.run("node", "remove", "spare")
	m.serve(url, "--slots", "256")
	f.awaitFree()
	f.await("the description's arrival", func() bool { f.run("node", "list"); return strings.Contains(f.inHome("nodes.json"), "Long ") })
	f.answers("Built.", "run", "--agent", "agent31", "Build")
}

// faultyNode takes every task for the builder, and then does as it is told. Its frames are a signal, two counts of bytes and the data.
func (f *fleet) faultyNode(t *testing.T, work func(send func(signal byte, at uint64, data string), heard <-chan []byte)) {
	p := surely(nodes.ParsePairing(f.spare("faulty").URL))
	conn, cipher := surely(hub.Dial(p.Address)), surely(chacha20poly1305.NewX(p.Key[:]))
	t.Cleanup(conn.Close)
	seen := map[string]bool{}
	surely(conn.Subscribe("orkas.node.builder.offer", func(m *nats.Msg) {
		offer := gjson.GetManyBytes(m.Data, "task", "nonce")
		if seen[offer[1].Str] {
			return
		}
		seen[offer[1].Str] = true
		route, heard := ".faulty."+offer[0].Str+"."+offer[1].Str+events.NewID(), make(chan []byte, 10_000)
		surely(conn.Subscribe("orkas.node.builder.slice"+route, func(m *nats.Msg) {
			heard <- surely(cipher.Open(nil, m.Data[:cipher.NonceSize()], m.Data[cipher.NonceSize():], []byte(m.Subject)))
		}))
		send := func(signal byte, at uint64, data string) {
			subject, nonce := "orkas.node.builder.say"+route, []byte(rand.Text()[:cipher.NonceSize()])
			frame := byteorder.BigEndian.AppendUint64(byteorder.BigEndian.AppendUint64([]byte{signal}, at), 0)
			_ = conn.Publish(subject, cipher.Seal(nonce, nonce, append(frame, data...), []byte(subject)))
		}
		send(0, 0, "")
		work(send, heard)
	}))
	sure(conn.Flush())
}

const frameThatEnds = 2

func TestLimitNodeEvent(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+"expect an event is larger than 60 MiB\nsay Told.", 30)
	f.keepsItsHost()
	f.faultyNode(t, func(send func(byte, uint64, string), heard <-chan []byte) {
		piece, sent := strings.Repeat("a", 128<<10), uint64(0)
		for frame := <-heard; frame[0] != frameThatEnds; frame = <-heard {
			for got := byteorder.BigEndian.Uint64(frame[9:]); sent < got+2<<20; sent += uint64(len(piece)) {
				send(0, sent, piece)
			}
		}
	})
	f.answers("Told.", "run", "Delegate")
}

func TestLimitNodeLostAttempts(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+"expect 3 attempts were lost\nsay Told.", 30)
	f.keepsItsHost()
	f.faultyNode(t, func(send func(byte, uint64, string), _ <-chan []byte) {
		send(frameThatEnds, 0, strings.Repeat("gave up ", 100_000))
	})
	if f.answers("Told.", "run", "Delegate"); len(f.run("replay", "--json")) > 100_000 {
		t.Error("the node's reason was not cut")
	}
}

func TestLimitNodeThatNeverAnswers(t *testing.T) {
	t.Parallel()
	f := newFleet(t, delegateJob+"expect for 8s\nsay Told.", 2)
	f.keepsItsHost()
	f.spare("absent")
	f.answers("Told.", "run", "Delegate")
}
