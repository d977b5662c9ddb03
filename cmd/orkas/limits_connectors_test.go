//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// The test binary is also an MCP server that overdoes things, as "glutton MANNER".
func init() {
	if len(os.Args) > 2 && os.Args[1] == "glutton" {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			overdo(os.Stdout, os.Args[2], gjson.Parse(lines.Text()), "", "\n")
		}
		os.Exit(0)
	}
}

func pourEndlessly(to io.Writer, piece string) {
	many := []byte(strings.Repeat(piece, 1+(64<<10)/len(piece)))
	for {
		if _, err := to.Write(many); err != nil {
			return
		}
	}
}

// numbered joins n texts with commas, in each of which # is its number.
func numbered(n int, text string) string {
	all := make([]string, n)
	for i := range all {
		all[i] = strings.ReplaceAll(text, "#", strconv.Itoa(i))
	}
	return strings.Join(all, ",")
}

// overdo answers a request between before and after. The manner says what its lists are like, and a call's arguments its result.
func overdo(to io.Writer, manner string, request gjson.Result, before, after string) {
	if !request.Get("id").Exists() || !request.Get("method").Exists() {
		return
	}
	fmt.Fprintf(to, `%s{"jsonrpc":"2.0","id":%s,`, before, request.Get("id").Raw)
	defer fmt.Fprint(to, "}"+after)
	switch method, arguments := request.Get("method").Str, request.Get("params.arguments"); {
	case method == "initialize":
		fmt.Fprint(to, `"result":{"protocolVersion":"2025-06-18","serverInfo":{"name":"glutton","version":"1"},"capabilities":{"tools":{},"resources":{},"prompts":{}}}`)
	case strings.HasSuffix(method, "s/list") && method != "resources/templates/list":
		fmt.Fprint(to, `"result":`+overdoneList(manner, strings.TrimSuffix(method, "/list"), request.Get("params.cursor").Int()))
	case method != "tools/call":
		fmt.Fprint(to, `"error":{"code":-32601,"message":"no such method"}`)
	case arguments.Get("endless").Exists():
		fmt.Fprint(to, `"result":{"content":[`+arguments.Get("start").Str)
		pourEndlessly(to, arguments.Get("endless").Str)
	case arguments.Get("hang").Exists():
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		part := fmt.Sprintf(`{"type":"text","text":"%s."}`, strings.Repeat("x", int(arguments.Get("bytes").Int())))
		if arguments.Get("images").Bool() {
			var file bytes.Buffer
			_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2)))
			part = fmt.Sprintf(`{"type":"image","mimeType":"image/png","data":%q}`, base64.StdEncoding.EncodeToString(file.Bytes()))
		}
		fmt.Fprintf(to, `"result":{"content":[%s]}`, numbered(max(1, int(arguments.Get("parts").Int())), part))
	}
}

// overdoneList takes a manner such as tools:5000, for so many at once, or tools:wide, for pages without end.
func overdoneList(manner, kind string, page int64) string {
	item := func(name, schema string) string {
		return fmt.Sprintf(`{"name":%q,"uri":"note://%[1]s","inputSchema":{"type":"object",%s}}`, name, schema)
	}
	described := func(size int) string { return `"description":"` + strings.Repeat("x", size) + `"` }
	items, next, name := item("do", described(1)), fmt.Sprint(page+1), fmt.Sprint("n", page, "_#")
	how, overdone := strings.CutPrefix(manner, kind+":")
	switch count, _ := strconv.Atoi(how); {
	case !overdone:
		next = ""
	case count > 0:
		items, next = numbered(count, item(name, described(1))), ""
	case how == "many":
		items = numbered(500, item(name, described(1)))
	case how == "wide":
		items = numbered(4, item(name, described(250<<10)))
	case how == "skipped":
		items = numbered(1, item(name, described(1<<20)))
	case how == "dense":
		items = numbered(4, item(name, `"properties":{`+numbered(5000, `"p#":{"type":"string"}`)+"}"))
	case how == "bulky":
		items, next = numbered(2, item(name, described(25<<10))), ""
	case how == "wordy":
		items, next = "{"+described(1<<20)+","+item("do", described(1))[1:], ""
	case how == "empty":
		items = ""
	case how == "schemas":
		items, next = strings.Join([]string{
			item("fits", described(255<<10)), item("large", described(1<<20)),
			item("deep", `"properties":{"a":`+strings.Repeat(`{"items":`, 5000)+"{}"+strings.Repeat("}", 5001)),
			item("repeated", `"$defs":{"a":{"properties":{"a":{`+described(200<<10)+`}}}},"anyOf":[{"properties":{"a":{}}}`+strings.Repeat(`,{"$ref":"#/$defs/a"}`, 490)+"]"),
		}, ","), ""
	}
	return fmt.Sprintf(`{%q:[%s],"nextCursor":%q}`, kind, items, next)
}

// addGlutton adds the connector g, on stdio, on streamable HTTP that answers with "json" or "events", or on "sse".
func addGlutton(t *testing.T, transport, manner string, flags ...string) []string {
	add := append([]string{"mcp", "add", "g"}, flags...)
	if transport == "stdio" {
		self, _ := os.Executable()
		return append(add, "--", self, "glutton", manner)
	}
	requests := make(chan gjson.Result, 16)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch request := gjson.ParseBytes(body); {
		case transport == "sse" && r.Method == http.MethodGet:
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "event: endpoint\r\ndata: /\r\n\r\n")
			for r.Context().Err() == nil && http.NewResponseController(w).Flush() == nil {
				select {
				case request := <-requests:
					overdo(w, manner, request, "data: ", "\n\n")
				case <-r.Context().Done():
				}
			}
		case !request.Get("id").Exists() || !request.Get("method").Exists():
			w.WriteHeader(http.StatusAccepted)
		case transport == "sse":
			requests <- request
		case transport == "events":
			w.Header().Set("Content-Type", "text/event-stream")
			overdo(w, manner, request, ": hello\nevent: message\ndata:", "\n\n")
		default:
			w.Header().Set("Content-Type", "application/json")
			overdo(w, manner, request, "", "")
		}
	}))
	t.Cleanup(func() {
		site.CloseClientConnections()
		site.Close()
	})
	return append(add, site.URL, "--transport", map[bool]string{true: "sse", false: "http"}[transport == "sse"])
}

func TestLimitOfAConnectorsMessage(t *testing.T) {
	for _, transport := range []string{"stdio", "json", "events", "sse"} {
		floods := map[string][2]string{
			"text":   {`{"start":"{\"type\":\"text\",\"text\":\"","endless":"x"}`, "more than 64 MiB: ask it for less"},
			"values": {`{"endless":"{},"}`, "more than 1000000 JSON values: ask it for less"},
		}
		if between, framed := map[string]string{"stdio": `\n`, "events": `\n\ndata:`, "sse": `\n\ndata:`}[transport]; framed {
			floods["requests"] = [2]string{`{"endless":"` + between + `{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}"}`, "more than 1000 requests of its own in a minute"}
		}
		if transport == "events" || transport == "sse" {
			floods["lines"] = [2]string{`{"endless":"\ndata:` + strings.Repeat(" ", 80) + `"}`, floods["text"][1]}
		}
		for name, flood := range floods {
			t.Run(transport+"/"+name, func(t *testing.T) {
				t.Parallel()
				tm := newTerminal(t, fmt.Sprintf("when go\ncall mcp__custom_g__do %s\nthen\nexpect %s\ncall mcp__custom_g__do {\"bytes\":3}\nthen\nexpect xxx.\nsay Survived.", flood[0], flood[1]))
				tm.keepsItsHost()
				tm.run(addGlutton(t, transport, "plain")...)
				tm.prints("Survived.", "run", "--approve", "all", "go")
			})
		}
	}
}

func TestLimitsOfAConnectorsResult(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, `when go
call mcp__custom_g__do {"bytes":4000000}
then
expect The whole result has 4000001 bytes, and is in
call mcp__custom_g__do {"images":true,"parts":30}
then
images 8
expect bytes, in /
call mcp__custom_g__do {"parts":300000}
then
expect more than 100000 parts: ask it for less
say Survived.`)
	tm.keepsItsHost()
	tm.run(addGlutton(t, "stdio", "plain")...)
	tm.prints("Survived.", "run", "--approve", "all", "go")
	if size := len(tm.model.Requests()[1].Body) - len(tm.model.Requests()[0].Body); size > 66<<10 {
		t.Errorf("the result adds %d bytes to a request", size)
	}
	kept, _ := filepath.Glob(filepath.Join(tm.home, "connectors/results/*/*.txt"))
	if whole, err := os.ReadFile(strings.Join(kept, "")); len(whole) != 4000001 {
		t.Errorf("%q has %d bytes: %v", kept, len(whole), err)
	}
}

func TestLimitOfAResultsPartsLeavesRoomForALongList(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, `when go
call mcp__custom_g__do {"parts":100000}
then
expect The whole result has 199999 bytes
say Survived.`)
	tm.keepsItsHost()
	tm.run(addGlutton(t, "stdio", "plain")...)
	tm.prints("Survived.", "run", "--approve", "all", "go")
}

func TestLimitOfTheFilesOfAResult(t *testing.T) {
	slowLimit(t)
	tm := newTerminal(t, "when go\ncall mcp__custom_g__do {\"images\":true,\"parts\":50000}\nthen\nimages 8\nsay Survived.")
	tm.keepsItsHost()
	tm.run(addGlutton(t, "stdio", "plain")...)
	tm.prints("Survived.", "run", "--approve", "all", "go")
	tm.prepare(`[ $(cat $ORKAS_HOME/connectors/results/*/*.txt | grep -c 'not kept: the limit is 5000') = 45000 ]`)
}

func TestLimitOfAConnectorsTime(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	tm.refuses("between a second and a day", addGlutton(t, "stdio", "plain", "--timeout", "25h")...)
	tm.run(addGlutton(t, "stdio", "plain", "--timeout", "1s")...)
	tm.refuses("did not answer within 1s", "mcp", "call", "g", "do", `{"hang":true}`)
}

func TestLimitsOfAConnectorsLists(t *testing.T) {
	const tooMany = "it lists more than 5000 of a kind, or 32 MiB or 500000 JSON values in all: set it up to offer less"
	for i, manner := range []string{"tools:20000", "tools:many", "tools:empty", "tools:wide", "tools:skipped", "tools:dense"} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			if i > 2 {
				slowLimit(t)
			}
			tm := newTerminal(t, "")
			tm.refuses(tooMany, addGlutton(t, "stdio", manner)...)
			tm.prints("There is no connector", "mcp", "list")
		})
	}
	for manner, wants := range map[string][]string{
		"tools:5000":     {"n0_4999"},
		"resources:many": {"note://n9_499", "its resources are not all listed: " + tooMany},
		"prompts:many":   {"n9_499", "its prompts are not all listed: " + tooMany},
		"tools:schemas": {
			"fits", `"large" is skipped: its schema is larger than 256 KiB`,
			`"deep" is skipped: its schema is nested too deeply`, `"repeated" is skipped: its schema is nested too deeply, or has too many choices`,
		},
	} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			tm := newTerminal(t, "when hello\nsay Hi.")
			tm.run(addGlutton(t, "stdio", manner)...)
			if tm.run("run", "hello"); len(tm.model.Requests()[0].Body) > 48<<10 {
				t.Error("the schemas are in the request")
			}
			for _, want := range wants {
				tm.prints(want, "mcp", "show", "g")
			}
		})
	}
}

func TestLimitsOfTheConnectorToolsInARequest(t *testing.T) {
	for manner, want := range map[string]int{"tools:36": 36, "tools:37": 0, "tools:bulky": 0, "tools:wordy": 1} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			tm := newTerminal(t, "when hello\nsay Hi.")
			tm.run(addGlutton(t, "stdio", manner)...)
			tm.run("run", "hello")
			body := string(tm.model.Requests()[0].Body)
			if offered := strings.Count(body, `"name":"mcp__custom_g__`); offered != want || strings.Contains(body, strings.Repeat("x", 4<<10+1)) {
				t.Errorf("a request of %d bytes offers %d of them", len(body), offered)
			}
		})
	}
}

func TestLimitsOfConnectorsAndTheirNames(t *testing.T) {
	t.Parallel()
	tm := newTerminal(t, "")
	file := func(count int) string {
		path := filepath.Join(tm.dir, "servers.json")
		if err := os.WriteFile(path, []byte(`{"mcpServers":{`+numbered(count, `"s#":{"command":"true","disabled":true}`)+"}}"), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	tm.refuses("use 1 to 40 letters", "mcp", "add", strings.Repeat("n", 41), "--", "true")
	tm.refuses("it has 100000 servers, and the limit is 200", "mcp", "import", file(100_000))
	tm.run("mcp", "import", file(200))
	tm.refuses("you have 200 connectors, which is the limit", addGlutton(t, "stdio", "plain")...)
	if count := strings.Count(tm.run("mcp", "list"), "custom_s"); count != 200 {
		t.Errorf("%d connectors are left", count)
	}
}
