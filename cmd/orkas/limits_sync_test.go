//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

func (tm *terminal) inHome(name string) string {
	content, _ := os.ReadFile(filepath.Join(tm.home, name))
	return string(content)
}

func syncNoise(size int64) string {
	return string(surely(io.ReadAll(io.LimitReader(rand.Reader, size))))
}

func TestLimitSyncFilesPathsAndAttachments(t *testing.T) {
	t.Parallel()
	g := newSyncGroup(t, "when Look\nsay Seen.", 2)
	a, b := g.devices[0], g.devices[1]
	a.keepsItsHost()
	b.keepsItsHost()
	folder := "skills" + strings.Repeat("/"+strings.Repeat("f", 200), 5) + "/"
	longest := folder + strings.Repeat("n", 1024-len(folder))
	for _, name := range []string{"skills/s/grown", longest, longest + "n", longest + "-folder/file"} {
		a.write(filepath.Join(a.home, name), "small")
	}
	a.expect(`(?s)n-folder stays on this device: its path is longer than 1024 bytes.*nn stays on this device.*Sent 2 files`, "sync", "now")

	a.run("run", "Look")
	id := a.ids()[0]
	dropped := filepath.Join(a.home, "attachments", id, "upload", "dropped.txt")
	a.write(dropped, "small")
	a.run("run", "--continue", "--attach", dropped, "Look")
	a.swell(dropped)
	grown := a.swell(filepath.Join(a.home, "skills/s/grown"))
	a.expect(`(?s)grown stays on this device: it is larger than 256 MiB.*dropped.txt of conversation \w+ stays on this device: it is larger than 256 MiB`, "sync", "now")
	if syncs(b); b.inHome("skills/s/grown") != "small" || b.inHome(longest) != "small" || b.run("export", id) != a.run("export", id) {
		t.Error("what is within the limits did not arrive, or was taken for deleted")
	}
	b.write(filepath.Join(b.home, "skills/s/grown"), "edited")
	syncs(b)
	if a.expect("grown waits: it is larger than 256 MiB", "sync", "now"); surely(os.Stat(grown)).Size() != 16<<30 {
		t.Error("the large file was written over")
	}
	a.refuses("up to 60 minutes", "sync", "invite", "--expires", "100000h")
	newTerminal(t, "").refuses("has expired", "sync", "join", a.run("sync", "invite", "--expires", "1ns"))
}

func TestLimitSyncStorage(t *testing.T) {
	t.Parallel()
	g := newSyncGroup(t, "", 2)
	a, b := g.devices[0], g.devices[1]
	a.keepsItsHost()
	g.operator.run("hub", "user", "limit", "owner", "1MB")
	a.write(filepath.Join(a.home, "skills/s/data"), syncNoise(24<<20))
	a.refuses("ask its operator for more room", "sync", "now")
	g.operator.expect(`owner +\d+(\.\d+)?KB +1MB`, "hub", "user", "list")
	if syncs(b); len(b.synced()) > 0 {
		t.Error("a part of the file arrived")
	}
	g.operator.run("hub", "user", "limit", "owner", "30MB")
	if syncs(a, b); len(b.synced()) != 1 || !maps.Equal(a.synced(), b.synced()) {
		t.Error("the file did not arrive once there was room")
	}
}

func TestLimitSyncDevices(t *testing.T) {
	slowLimit(t)
	t.Parallel()
	g, visitor := newSyncGroup(t, "", 1), newTerminal(t, "")
	first := g.devices[0]
	first.keepsItsHost()
	for had := 1; had < 255; had++ {
		visitor.run("sync", "join", first.run("sync", "invite"))
		if visitor.run("sync", "leave"); had%4 == 0 {
			first.run("sync", "refill") // each new device reads the whole log
		}
	}
	last, late := first.run("sync", "invite"), first.run("sync", "invite")
	visitor.run("sync", "join", last)
	newTerminal(t, "").refuses("has had 256 devices", "sync", "join", late)
	first.refuses("has had 256 devices", "sync", "invite")
	first.write(filepath.Join(first.home, "skills/s/file"), "text")
	first.run("sync", "refill")
	if syncs(visitor); visitor.inHome("skills/s/file") != "text" {
		t.Error("a full group does not sync")
	}
}

func TestLimitSyncPatience(t *testing.T) {
	slowLimit(t)
	t.Parallel()
	mute, tm := surely(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true})), newTerminal(t, "")
	mute.Start()
	defer mute.Shutdown()
	url := fmt.Sprint("nats://", mute.Addr())
	conn := hubClient(t, url)
	surely(conn.Subscribe("$JS.API.>", func(*nats.Msg) {}))
	sure(conn.Flush())
	tm.keepsItsHost()
	tm.refuses("does not answer", "sync", "init", url)
	tm.expect(`"paired":false`, "sync", "status", "--json")
}
