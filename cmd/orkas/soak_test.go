//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"orkas/internal/control"
)

var soak = flag.Duration("soak", 0, "how long the soak test lasts; with 0 it makes a few rounds")

const soakJob = `
when part
  call bash {"command":"seq 2000"}
  call search_files {"pattern":"*"}
then
  pad 20000
  say Done.
when team job
  call dispatch_to {"to":"coder","message":"part one"}
  call dispatch_to {"to":"coder","message":"part two"}
then
  say The job is done.
`

// footprint is what a host holds. Its descriptors leave out the journal's tables, of which Pebble keeps up to maxOpenTables open.
type footprint struct{ goroutines, descriptors, tables, residentMB, peakMB int }

const maxOpenTables = 64

func (tm *terminal) footprint() footprint {
	var host control.HostInfo
	if err := json.Unmarshal([]byte(tm.run("host", "status", "--json")), &host); err != nil || host.PID == 0 {
		tm.t.Fatalf("there is no host: %v", err)
	}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", host.PID))
	tables := 0
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasSuffix(target, ".sst") {
			tables++
		}
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", host.PID))
	megabytes := func(field string) int {
		kilobytes, _ := strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]))
		return kilobytes >> 10
	}
	return footprint{host.Goroutines, len(descriptors) - tables, tables, megabytes("VmRSS"), megabytes("VmHWM")}
}

// flaky puts a provider before the model that overloads, limits the rate, hangs up and cuts streams.
func (tm *terminal) flaky(rng *rand.Rand) {
	target, _ := url.Parse(strings.TrimSuffix(tm.model.URL, "/v1"))
	proxy := httputil.NewSingleHostReverseProxy(target)
	var mu sync.Mutex
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		luck := rng.IntN(40)
		mu.Unlock()
		switch luck {
		case 0, 1:
			w.Header().Set("Retry-After", "0")
			http.Error(w, `{"error":{"message":"try again"}}`, []int{429, 503}[luck])
		case 2:
			panic(http.ErrAbortHandler)
		case 3:
			_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"Half"}}]}`+"\n\n")
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	tm.t.Cleanup(provider.Close)
	tm.env = append(tm.env, "OPENAI_BASE_URL="+provider.URL+"/v1")
}

// stall subscribes to everything at an observer's URL, and never reads.
func stall(t *testing.T, address *url.URL) net.Conn {
	conn, err := net.Dial("tcp", address.Host)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := address.User.Password()
	_ = conn.(*net.TCPConn).SetReadBuffer(1024)
	fmt.Fprintf(conn, "CONNECT {\"user\":%q,\"pass\":%q}\r\nSUB > 1\r\n", address.User.Username(), password)
	return conn
}

// TestSoak holds what a host has at rest, after turns with a flaky provider and stalling observers, to what it had early on.
func TestSoak(t *testing.T) {
	tm := newTerminal(t, soakJob)
	tm.flaky(rand.New(rand.NewPCG(*tortureSeed, 1)))
	line, _ := tm.start("observe").stdout.ReadString('\n')
	address, err := url.Parse(strings.TrimSpace(line))
	if err != nil {
		t.Fatal(err)
	}
	turns := 0
	round := func() {
		defer stall(t, address).Close()
		for range 1 + min(int(soak.Seconds()), 9) {
			var together sync.WaitGroup
			for range 2 {
				turns++
				together.Go(func() {
					if output, err := tm.command("run", "team job").CombinedOutput(); err != nil {
						t.Errorf("%v: %s", err, output)
					}
				})
			}
			together.Wait()
		}
	}
	work := func(span time.Duration) {
		for end := time.Now().Add(span); ; tm.model.ForgetRequests() {
			if round(); time.Now().After(end) || t.Failed() {
				return
			}
		}
	}
	work(*soak / 4)
	early := tm.footprint()
	t.Logf("after %d turns: %+v", turns, early)
	for range 3 {
		work(*soak / 4)
		t.Logf("after %d turns: %+v", turns, tm.footprint())
	}
	var late footprint
	if !eventually(func() bool {
		late = tm.footprint()
		return late.goroutines <= early.goroutines+10 && late.descriptors <= early.descriptors+3 && late.tables <= maxOpenTables && late.residentMB <= early.residentMB*3/2
	}) {
		t.Errorf("the host grew from %+v to %+v in %d turns", early, late, turns)
	}
}
