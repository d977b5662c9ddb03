package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"
)

// connectorsOf returns the editor's MCP servers as mcpServers JSON, or nil for none.
func connectorsOf(servers []sdk.McpServer) []byte {
	type entry struct {
		Type    string            `json:"type"`
		Command []string          `json:"command,omitempty"`
		Env     map[string]string `json:"env,omitempty"`
		URL     string            `json:"url,omitempty"`
		Headers map[string]string `json:"headers,omitempty"`
	}
	remote := func(kind, address string, headers []sdk.HttpHeader) entry {
		e := entry{Type: kind, URL: address, Headers: map[string]string{}}
		for _, header := range headers {
			e.Headers[header.Name] = header.Value
		}
		return e
	}
	entries := map[string]entry{}
	for _, server := range servers {
		switch {
		case server.Http != nil:
			entries[server.Http.Name] = remote("http", server.Http.Url, server.Http.Headers)
		case server.Sse != nil:
			entries[server.Sse.Name] = remote("sse", server.Sse.Url, server.Sse.Headers)
		case server.Stdio != nil:
			e := entry{Type: "stdio", Command: append([]string{server.Stdio.Command}, server.Stdio.Args...), Env: map[string]string{}}
			for _, variable := range server.Stdio.Env {
				e.Env[variable.Name] = variable.Value
			}
			entries[server.Stdio.Name] = e
		}
	}
	if len(entries) == 0 {
		return nil
	}
	raw, _ := json.Marshal(map[string]map[string]entry{"mcpServers": entries}) // strings always encode
	return raw
}
