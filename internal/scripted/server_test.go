package scripted

import (
	"net/http"
	"strings"
	"testing"
)

func TestRejectsWhatProvidersReject(t *testing.T) {
	const (
		user   = `{"role":"user","content":"go"}`
		result = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	)
	calling := func(arguments string) string {
		return `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"` + arguments + `"}}]}`
	}
	for fault, messages := range map[string][]string{
		"":                      {user, calling("{}"), result},
		"without a result":      {user, calling("{}"), user},
		"result without a call": {user, result},
		"duplicate id":          {user, calling("{}"), result, calling("{}"), result},
		"empty content":         {user, `{"role":"assistant","content":" "}`, user},
		"invalid argument JSON": {user, calling("{"), result},
		"expected":              {user, calling("{}"), strings.Replace(result, "ok", "no", 1)},
	} {
		server, err := Start("when go\ncall f {}\nthen\nexpect ok\nsay done")
		if err != nil {
			t.Fatal(err)
		}
		body := `{"model":"m","stream":true,"messages":[` + strings.Join(messages, ",") + `]}`
		response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		err = server.Close()
		if fault == "" && (err != nil || response.StatusCode != 200) {
			t.Errorf("a valid request got %d, %v", response.StatusCode, err)
		}
		if fault != "" && (err == nil || !strings.Contains(err.Error(), fault) || response.StatusCode != 400) {
			t.Errorf("want 400 and %q, got %d and %v", fault, response.StatusCode, err)
		}
	}
}
