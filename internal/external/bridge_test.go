package external

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orkas/events"
	"orkas/internal/home"
	"orkas/internal/tools"
)

func TestTheBridgeServesItsOwnRunAlone(t *testing.T) {
	dir := home.Home(filepath.Join(t.TempDir(), strings.Repeat("deep", 30)))
	offered := Bridged(tools.Set{{Signature: tools.Signature{Name: "skill"}}, {Signature: tools.Signature{Name: "bash"}}})
	open := func() *Bridge {
		b, err := OpenBridge(dir, offered, func(tool, arguments string) (events.Data, error) {
			return events.Data{Status: events.Failed, Text: tool + " got " + arguments}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(b.Close)
		return b
	}
	mine, other := open(), open()
	expect := func(credential, params, want string) {
		t.Helper()
		var output strings.Builder
		if err := Relay(mine.args[1], credential, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+"}\n"), &output); err != nil {
			output.WriteString(err.Error())
		}
		if !strings.Contains(output.String(), want) {
			t.Errorf("%s gives %s", params, output.String())
		}
	}
	expect(mine.credential, `{"name":"skill"}`, `"skill got {}"}],"isError":true`)
	expect(mine.credential, `{"name":"skill","arguments":{"n":9007199254740993}}`, `9007199254740993`)
	expect(mine.credential, `{"name":"bash"}`, "not found")
	expect(other.credential, `{"name":"skill"}`, "is not this run's credential")
	expect("", `{"name":"skill"}`, "is not this run's credential")
	mine.Close()
	expect(mine.credential, `{"name":"skill"}`, "has ended")
	if left, _ := os.ReadDir(dir.Bridges()); len(left) != 1 {
		t.Errorf("%v are left", left)
	}
}
