package external

import (
	"context"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// internal/jsonschema is a module of its own, which `go test ./...` passes over. The bridge's library is what links it.
func TestTheReplacedValidatorServesTheLibrary(t *testing.T) {
	rpc := server.NewMCPServer("test", "1", server.WithInputSchemaValidation())
	rpc.AddTool(mcp.NewToolWithRawSchema("count", "", []byte(`{"type":"object","properties":{"n":{"type":"integer","minimum":1}},"required":["n"]}`)),
		func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("counted"), nil
		})
	for arguments, want := range map[string]string{`{"n":2}`: "counted", `{"n":0}`: "minimum", `{"n":"2"}`: "integer", `{}`: "required"} {
		request := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"count","arguments":` + arguments + `}}`
		if answer := encode(rpc.HandleMessage(t.Context(), []byte(request))); !strings.Contains(answer, want) {
			t.Errorf("%s gives %s", arguments, answer)
		}
	}
}
