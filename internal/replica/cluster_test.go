//go:build linux

package replica

import (
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"orkas/events"
	"orkas/internal/control"
)

var (
	stockProgram = flag.String("nats-server", "", "the path of a nats-server to test with, in place of the library's")
	stockConfig  = flag.String("stock-config", "", "be a NATS server with this configuration, until standard input ends")
)

func beStockServer(t *testing.T) {
	options, err := server.ProcessConfigFile(*stockConfig)
	must(t, err)
	s, err := server.NewServer(options)
	must(t, err)
	s.Start()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// startCluster returns three servers' processes by their names, once they can hold a stream.
func startCluster(t *testing.T) (url string, servers map[string]*os.Process) {
	var listeners []net.Listener
	var addresses []string
	for range 6 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		listeners, addresses = append(listeners, listener), append(addresses, listener.Addr().String())
	}
	servers = map[string]*os.Process{}
	for i := range 3 {
		name, dir := fmt.Sprint("s", i), t.TempDir()
		config := filepath.Join(dir, "nats.conf")
		must(t, os.WriteFile(config, fmt.Appendf(nil, "server_name: %s\nlisten: %q\njetstream {store_dir: %q}\nauthorization {user: me, password: secret}\n"+
			"cluster {name: stock, listen: %q, routes: [nats://%s]}\n", name, addresses[i], dir, addresses[3+i], strings.Join(addresses[3:], ", nats://")), 0o600))
		cmd := exec.Command(os.Args[0], "-test.run", t.Name(), "-stock-config", config)
		if *stockProgram != "" {
			cmd = exec.Command(*stockProgram, "-c", config)
		}
		cmd.Env = os.Environ()
		_, err := cmd.StdinPipe()
		must(t, err)
		_, _ = listeners[i].Close(), listeners[3+i].Close()
		must(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		servers[name] = cmd.Process
	}
	url = "nats://me:secret@" + strings.Join(addresses[:3], ",")
	for probe, deadline := newDevice(t), time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if _, err := probe.Init(t.Context(), control.Pairing{Way: url}); err == nil || time.Now().After(deadline) {
			must(t, err)
			return url, servers
		}
	}
}

func TestAStockClusterLosesItsLeader(t *testing.T) {
	if *stockConfig != "" {
		beStockServer(t)
		return
	}
	t.Parallel()
	url, servers := startCluster(t)
	all, id := group(t, url, "a", "b"), events.NewID()
	all[0].say(id, text("before"))
	all[0].sync()
	_, stream := all[0].stream()
	if cluster := stream.CachedInfo().Cluster; len(cluster.Replicas) != 2 {
		t.Fatalf("the log is on %d servers", 1+len(cluster.Replicas))
	}
	must(t, servers[stream.CachedInfo().Cluster.Leader].Kill())
	all[1].sync()
	all[1].say(id, text("after"))
	converge(t, append(all, all[1].bring("c")), "before", "after")
}
