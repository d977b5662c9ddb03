//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

// The test binary is also an MCP server, as "stub MANNER", and a browser, under the name xdg-open.
func init() {
	if filepath.Base(os.Args[0]) == "xdg-open" {
		if response, err := http.Get(os.Args[1]); err == nil {
			_ = response.Body.Close()
		}
		os.Exit(0)
	} else if len(os.Args) > 2 && os.Args[1] == "stub" {
		playStub(os.Args[2])
		os.Exit(0)
	}
}

func stubTool(name, schema string) string {
	return fmt.Sprintf(`{"name":%q,"description":"Does %s","inputSchema":%s,"annotations":{"readOnlyHint":true}}`, name, strings.ReplaceAll(name, "_", " "), schema)
}

func stubTools(manner string) (list []string) {
	const plain = `{"type":"object"}`
	names := []string{"echo", "env", "crash", "hang", "large", "picture", "fail", "grow"}
	if manner == "odd" {
		names, list = []string{"a.b", "a_b", strings.Repeat("long", 22) + "xx"}, []string{
			stubTool("nested", `{"type":"object","properties":{"rows":{"type":"array"},"more":{"type":"object"}}}`),
			stubTool("choice", `{"anyOf":[{"properties":{"id":{"type":"string"}},"required":["id"]},{"properties":{"url":{"type":"string"}},"required":["url"]}]}`),
			stubTool("garbled", `{"type":"object","required":true}`),
		}
	} else if count, err := strconv.Atoi(manner); err == nil {
		names = nil
		for i := range count {
			list = append(list, stubTool(fmt.Sprint("task_", i), `{"type":"object","properties":{"marker":{"type":"string","description":"`+strings.Repeat("word ", 150)+`"}}}`))
		}
	}
	for _, name := range names {
		list = append(list, stubTool(name, plain))
	}
	return list
}

// playStub speaks the older generation by hand, so that it can misbehave. It notes each start and call in the file $LOG.
func playStub(manner string) {
	log, _ := os.OpenFile(os.Getenv("LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	pids, _ := os.OpenFile(os.Getenv("LOG")+".pids", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	fmt.Fprintln(log, "start")
	fmt.Fprintln(pids, os.Getpid())
	if manner == "stubborn" {
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Hour)
	}
	fmt.Fprint(os.Stderr, strings.Repeat("noise..\n", 32<<10))
	fmt.Println("A banner that is not JSON")
	tools := stubTools(manner)
	for input := bufio.NewReader(os.Stdin); ; {
		line, err := input.ReadString('\n')
		if err != nil {
			return
		}
		request, result := gjson.Parse(line), ""
		switch method := request.Get("method").Str; {
		case manner == "silent" || !request.Get("id").Exists():
			continue
		case method == "server/discover" && manner == "touchy":
			os.Exit(1)
		case method == "initialize":
			result = `{"protocolVersion":"2025-06-18","serverInfo":{"name":"stub","version":"1"},"capabilities":{"tools":{},"resources":{},"prompts":{}}}`
		case method == "tools/list" && request.Get("params.cursor").Exists():
			result = `{"tools":[` + strings.Join(tools[1:], ",") + `]}`
		case method == "tools/list":
			result = `{"tools":[` + tools[0] + `],"nextCursor":"more"}`
		case method == "resources/list":
			result = `{"resources":[{"uri":"note://one","name":"First note"}]}`
		case method == "resources/read":
			result = `{"contents":[{"uri":"note://one","text":"Water the fern."}]}`
		case method == "prompts/list":
			result = `{"prompts":[{"name":"greet","arguments":[{"name":"who","required":true}]}]}`
		case method == "prompts/get" && request.Get("params.name").Str == "novel":
			result = `{"messages":[{"role":"user","content":{"type":"hologram"}},{"role":"user","content":{"type":"text","text":"the rest"}}]}`
		case method == "prompts/get":
			result = fmt.Sprintf(`{"messages":[{"role":"user","content":{"type":"text","text":"Greet %s."}}]}`, request.Get("params.arguments.who").Str)
		case method == "tools/call":
			name := request.Get("params.name").Str
			if fmt.Fprintln(log, "call", name); name == "hang" {
				continue
			} else if name == "grow" {
				tools = append(tools, stubTool("grown", `{"type":"object"}`))
				fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
			}
			result = stubResult(name, request.Get("params.arguments").Raw)
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", request.Get("id").Raw)
			continue
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.Get("id").Raw, result)
	}
}

func stubResult(tool, arguments string) string {
	text := tool + " got " + arguments
	switch tool {
	case "env":
		folder, _ := os.Getwd()
		text = fmt.Sprintf("in %s with %s", folder, strings.Join(os.Environ(), " "))
	case "crash":
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(7)
	case "large":
		text = strings.Repeat("0123456789abcde\n", 5<<16) + "the very end"
	case "fail":
		return `{"isError":true,"content":[{"type":"text","text":"no such record"}]}`
	case "novel":
		return `{"content":[{"type":"hologram"},{"type":"text","text":"the rest"}]}`
	case "picture":
		var file bytes.Buffer
		_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2)))
		return fmt.Sprintf(`{"content":[{"type":"image","mimeType":"image/png","data":%q},{"type":"image","mimeType":"image/png","data":"AAAA"}]}`,
			base64.StdEncoding.EncodeToString(file.Bytes()))
	}
	return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text)
}
