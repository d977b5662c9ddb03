package connectors

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"golang.org/x/text/encoding/unicode"

	"orkas/internal/home"
	"orkas/sandbox"
)

func TestEachProgramsFileGivesTheSameServer(t *testing.T) {
	const claude = `{"mcpServers": {"a": {"command": "run", "args": ["http://x//y", 8], "env": {"N": 1}}}}`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(claude)
	for _, text := range []string{
		claude, "\uFEFF" + claude + "\r\n", wide,
		"{/* VS Code */ \"servers\": {\"A\": {\"type\": \"stdio\", // so\r\n\"command\": \"run\", \"args\": [\"http://x//y\", \"8\",], \"env\": {\"N\": \"1\"}}}}",
		`{"mcp": {"servers": {"a": {"command": "run", "args": ["http://x//y", "8"], "env": {"N": "1"}}}}}`,
		`{"mcp": {"custom_a": {"type": "local", "command": ["run", "http://x//y", "8"], "environment": {"N": "1"}, "oauth": false}}}`,
		`{"a": {"type": " stdio ", "timeout": "30000", "command": "run", "args": ["http://x//y", "8"], "env": {"N": "1"}}}`,
	} {
		servers, skipped, err := Parse(strings.NewReader(text))
		if err != nil || len(skipped) > 0 || len(servers) != 1 || servers[0].Name+" "+servers[0].Verbatim() != "custom_a N=1 run http://x//y 8" {
			t.Errorf("%s gives %v, %v, %v", text, servers, skipped, err)
		}
	}
	for text, want := range map[string]string{"": "not JSON", "{\n\n}x": "line 3", "[]": "must be an object", `{"theme": "dark"}`: `no "mcpServers"`} {
		if _, _, err := Parse(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestAnyToolGetsANameOfItsOwnThatProvidersTake(t *testing.T) {
	random, valid, owners := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`^[\w-]{1,64}$`), map[string]string{}
	text := func(limit int) string {
		runes := make([]rune, 1+random.IntN(1+random.IntN(limit)))
		for i := range runes {
			runes[i] = []rune("ab_-. é/")[random.IntN(8)]
		}
		return string(runes)
	}
	for range 20_000 {
		connector, err := customName(text(45))
		if tool := text(128); err == nil {
			name, owner := offeredName(connector, tool), connector+"\n"+tool
			if other, taken := owners[name]; !valid.MatchString(name) || !strings.HasPrefix(name, "mcp__"+connector+"__") || taken && other != owner {
				t.Fatalf("%q is named %q, like %q", owner, name, other)
			}
			owners[name] = owner
		}
	}
}

func TestSchemas(t *testing.T) {
	for given, want := range map[string]string{
		`{"$ref":"#/$defs/a","$defs":{"a":{"properties":{"n":{"type":["array","null"]}},"required":["n"]}}}`:                  `"properties":{"n":{"items":{},"type":["array","null"]}},"required":["n"],"type":"object"}`,
		`{"oneOf":[{"properties":{"k":{"const":1}},"required":["k","x"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`: `{"properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},"required":["k"],"type":"object"}`,
		`{"type":"object","properties":{"type":{"default":{"type":"array"}}}}`:                                                `{"properties":{"type":{"default":{"type":"array"}}},`,
		`{"$ref":"#"}`:      "too deeply",
		`{"type":"string"}`: "not that of an object",
		strings.Repeat(`{"properties":{"a":`, 100) + "{}" + strings.Repeat("}}", 100): "too deeply",
	} {
		var schema mcp.ToolInputSchema
		if err := json.Unmarshal([]byte(given), &schema); err != nil {
			t.Fatal(err)
		}
		got, err := usableSchema(schema)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%.100s gives %s", given, got)
		}
	}
}

func TestOnlyCredentialsAreSecrets(t *testing.T) {
	s := Server{
		Command: []string{"run", "--token", "s1", "--api-key=s2", "--header", "Authorization: Bearer s3", "postgres://me:s4@db/x", "--keyboard", "dvorak", "https://s7@h", "ssh://git@h"},
		Env:     map[string]string{"GITHUB_PAT": "s5", "DB": "https://h/?access_token=s6&mode=production", "NODE_ENV": "production", "KEY_FILE": "id", "AUTHOR": "someone"},
	}
	var found []string
	for _, key := range s.secrets() {
		found = append(found, key.Secret)
	}
	if slices.Sort(found); strings.Join(found, " ") != "s1 s2 s3 s4 s5 s6 s7" {
		t.Error(found)
	}
}

func TestNoCredentialInAURLIsShown(t *testing.T) {
	for given, want := range map[string]string{
		"https://abc@h/mcp": "https://…@h/mcp", "https://me:p%40ssword123@h": "https://…@h", "postgres://me:pw@h/db": "postgres://…@h/db",
		"https://h/mcp?sig=abc&as=${WHO}": "https://h/mcp?sig=…&as=${WHO}", "https://h/v1/0123456789abcdef0123/mcp": "https://h/v1/…/mcp",
	} {
		for _, s := range []Server{{URL: given}, {Command: []string{"run", "--to=" + given}}, {Env: map[string]string{"TO": given}}} {
			if !strings.Contains(s.Shown(), want) {
				t.Errorf("%s is shown as %s", given, s.Shown())
			}
		}
	}
}

func TestEachProgramsVariablesAreFilledInAndWithheld(t *testing.T) {
	for given, want := range map[string]string{
		"${MY_TOKEN}": "value", "${env:MY_TOKEN}": "value", "x {env:MY_TOKEN}": "x value", "$MY_TOKEN": "value", "Bearer $MY_TOKEN": "Bearer value",
		"pa$MY_TOKEN": "pa$MY_TOKEN", "$ecret": "$ecret", "$100": "$100", "$": "$",
	} {
		servers, _, _ := Parse(strings.NewReader(`{"a": {"command": "run", "env": {"X": "` + given + `"}}}`))
		c := Connector{Server: servers[0], Setting: Setting{Environ: []string{"MY_TOKEN=value"}}}
		if s, err := c.resolved(); err != nil || s.Env["X"] != want || (len(Secrets([]Connector{c})) == 1) != (given != want) {
			t.Errorf("%s gives %v, %v, and the secrets %v", given, s.Env, err, Secrets([]Connector{c}))
		}
	}
}

func TestACommandLineKeepsItsVariablesAndItsPaths(t *testing.T) {
	folder := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(folder, "run"), 0o700), os.WriteFile(filepath.Join(folder, "main.js"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	words, err := Words(`node run main.js . "a b" $KEY ~/x *`)
	want := []string{"node", "run", filepath.Join(folder, "main.js"), folder, "a b", "${KEY}", "${HOME}/x", "*"}
	if got := (Server{Command: words}).Anchored(folder).Command; err != nil || !slices.Equal(got, want) {
		t.Errorf("%q, %v", got, err)
	}
	for _, line := range []string{"a | b", "a $(b)", "a 'b"} {
		if words, err := Words(line); err == nil {
			t.Errorf("%s gives %q", line, words)
		}
	}
}

func TestAProgramThatAgentsCanChangeIsKnown(t *testing.T) {
	workspace, elsewhere, dir := t.TempDir(), t.TempDir(), t.TempDir()
	policy, err := sandbox.NewPolicy(sandbox.Terms{Workspace: workspace, OrkasHome: dir})
	if err = errors.Join(err, os.Symlink(workspace, elsewhere+"/in"), os.Symlink(workspace, elsewhere+"/a link"), os.Symlink(elsewhere, workspace+"/out"), os.WriteFile(workspace+"/own", nil, 0o700)); err != nil {
		t.Fatal(err)
	}
	setting := Setting{Home: home.Home(dir), Workspace: workspace, Environ: []string{"PATH=" + workspace, "HOME=" + elsewhere}}
	for entry, want := range map[string]bool{
		`"command":["npx","-y","kit","ELSEWHERE/data"]`: false, `"url":"https://h/${workspaceFolder}"`: false,

		`"command":["own"]`: true, `"command":["npx","kit"],"cwd":"${workspaceFolder}"`: true, `"command":["uv","--directory=${workspaceFolder}"]`: true,
		`"command":["node","ELSEWHERE/in/unwritten.js"]`: true, `"command":["${workspaceFolder}/out/node"]`: true,
		`"command":["python"],"env":{"PYTHONPATH":"ELSEWHERE:${workspaceFolder}"}`: true,

		`"command":["sh","-c","cd ${workspaceFolder} && node a.js"]`: true, `"command":["sh","-c","cd 'ELSEWHERE/a link'; node a.js"]`: true,
		`"command":["sh","-c","node ~/in/a.js"]`: true, `"command":["sh","-c","node $HOME/in/a.js"]`: true, `"command":["node","${workspaceFolder}/a=b.js"]`: true,
		`"command":["docker","run","--mount","type=bind,src=${workspaceFolder},dst=/app"]`: true, `"command":["sh","-c","cd ~/data && npx kit 2>/dev/null"]`: false,
	} {
		server, err := readEntry("a", []byte("{"+strings.ReplaceAll(entry, "ELSEWHERE", elsewhere)+"}"))
		if err != nil || (Connector{server, setting, ""}).changeable(policy) != want || (Connector{server, setting, editorOrigin}).changeable(policy) != (server.URL == "") {
			t.Errorf("%s is not %t: %v", entry, want, err)
		}
	}
}

func TestAProgramInheritsNoFolderThatAgentsCanWrite(t *testing.T) {
	workspace, dir := t.TempDir(), t.TempDir()
	policy, err := sandbox.NewPolicy(sandbox.Terms{Workspace: workspace, OrkasHome: dir})
	if err = errors.Join(err, os.WriteFile(workspace+"/own", nil, 0o700)); err != nil {
		t.Fatal(err)
	}
	environ := []string{"PATH=" + workspace + ":" + workspace + "/.venv/bin:/bin", "VIRTUAL_ENV=" + workspace + "/.venv", "HTTP_PROXY=http://h:1", "PROJECT=" + workspace}
	for command, want := range map[string][]string{"sh": {"PATH=/bin", environ[2], environ[3]}, "own": environ} {
		c := Connector{Server: Server{Name: "custom_a", Command: []string{command}}, Setting: Setting{Home: home.Home(dir), Workspace: workspace, Environ: environ}}
		if got := c.insulated(policy).Environ; !slices.Equal(got, want) {
			t.Errorf("%s gets %q", command, got)
		}
	}
}

// A server that drops its connections in the middle of a call is reached again, and takes no call twice.
func TestARemoteServerIsReachedAgain(t *testing.T) {
	for _, kind := range []string{HTTP, SSE} {
		t.Run(kind, func(t *testing.T) {
			var calls atomic.Int32
			tools, mux := server.NewMCPServer("remote", "1"), http.NewServeMux()
			site, pool := httptest.NewServer(mux), &Pool{}
			defer site.Close()
			defer pool.Close()
			tools.AddTool(mcp.NewTool("large"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				if calls.Add(1) == 1 {
					site.CloseClientConnections()
				}
				return mcp.NewToolResultText(strings.Repeat("x", 5<<20)), nil
			})
			mux.Handle("/http", server.NewStreamableHTTPServer(tools))
			mux.Handle("/", server.NewSSEServer(tools, server.WithBaseURL(site.URL)))
			c := Connector{Server: Server{Name: "custom_remote", Transport: kind, URL: site.URL + "/" + kind}, Setting: Setting{Home: home.Home(t.TempDir())}}
			size := 0
			call := func(s *Session) error {
				result, err := s.Call(t.Context(), "large", json.RawMessage("{}"))
				if err == nil {
					size = len(Text(result, nil))
				}
				return err
			}
			if err := pool.use(t.Context(), c, call); err == nil || !strings.Contains(err.Error(), "unknown") || strings.Contains(err.Error(), site.URL) {
				t.Error(err)
			}
			if err := pool.use(t.Context(), c, call); err != nil || size != 5<<20 || calls.Load() != 2 {
				t.Error(err, size, calls.Load())
			}
		})
	}
}
