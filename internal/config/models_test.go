package config

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orkas/internal/secrets"
	"orkas/providers"
)

// serving answers each path with its JSON, and returns the server's host and port.
func serving(t *testing.T, pages map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == "" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, pages[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func servicesWith(t *testing.T, file string, stored secrets.Stored, env ...string) *Services {
	c, err := Load(homeWith(t, map[string]string{"config.toml": file}))
	if err != nil {
		t.Fatal(err)
	}
	return c.Services(append(Environ{"OLLAMA_HOST=" + serving(t, nil)}, env...), stored)
}

func TestOneKeyIsEnough(t *testing.T) {
	for _, preset := range providers.Presets {
		for _, s := range []*Services{servicesWith(t, "", nil, preset.KeyEnv[0]+"=k"), servicesWith(t, "", secrets.Stored{preset.Name: {"k"}})} {
			if preset.Local {
				continue
			}
			name, err := s.Choose(t.Context(), "")
			c, _ := s.Candidate(name)
			if err != nil || c.Vendor != preset.Name || c.Format != preset.Format || c.Keys[0].Secret != "k" || c.Facts().Window == 0 {
				t.Errorf("%s: got %+v, %v", preset.Name, c, err)
			}
		}
	}
}

func TestTheWireAndTheAddress(t *testing.T) {
	for _, test := range []struct{ provider, file, env, want string }{
		{"openai", "", "OPENAI_BASE_URL=http://h.example/v1/", "chat http://h.example/v1 "},
		{"openai", "providers.openai.wire = 'responses'", "OPENAI_BASE_URL=http://h.example/v1", "responses http://h.example/v1 "},
		{"anthropic", "", "ANTHROPIC_BASE_URL=http://h.example/v1", "anthropic http://h.example anthropic"},
		{"mine", "[providers.mine]\nbase_url = 'https://api.deepseek.com'\nkey_env = ['K']", "K=k", "chat https://api.deepseek.com deepseek"},
		{"ollama", "", "OLLAMA_HOST=0.0.0.0", "chat http://127.0.0.1:11434/v1 ollama"},
		{"ollama", "", "OLLAMA_HOST=:99", "chat http://127.0.0.1:99/v1 ollama"},
		{"ollama", "", "OLLAMA_HOST=[::1]", "chat http://[::1]:11434/v1 ollama"},
		{"ollama", "", "OLLAMA_HOST=https://h.example/", "chat https://h.example/v1 ollama"},
	} {
		c, err := servicesWith(t, test.file, nil, test.env).Provider(test.provider)
		if got := fmt.Sprint(c.Format, " ", c.BaseURL, " ", c.Vendor); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v", test.env, got, err)
		}
	}
}

func TestTheWindowComesFromTheServer(t *testing.T) {
	for name, test := range map[string]struct {
		variable, model string
		pages           map[string]string
	}{
		"Ollama": {"OLLAMA_HOST=%s", "ollama/chat:latest", map[string]string{
			"/api/tags": `{"models":[{"name":"some-embed"},{"name":"other"},{"name":"chat:latest"}]}`,
			"/api/ps":   `{"models":[{"name":"bge","details":{"family":"bert"}},{"name":"chat:latest","context_length":4321}]}`,
		}},
		"vLLM":      {"VLLM_BASE_URL=http://%s/v1", "vllm/m", map[string]string{"/v1/models": `{"data":[{"id":"m","max_model_len":4321,"pricing":7}]}`}},
		"llama.cpp": {"LLAMACPP_BASE_URL=http://%s/v1", "llamacpp/m", map[string]string{"/v1/models": `{"data":[{"id":"m","meta":{"n_ctx":4321,"n_ctx_train":9}}]}`}},
		"an older llama.cpp": {"OPENAI_BASE_URL=http://%s/v1", "openai/m", map[string]string{
			"/v1/models": `{"data":[{"id":"m","meta":{"n_ctx_train":9}}]}`, "/props": `{"default_generation_settings":{"n_ctx":4321}}`,
		}},
		"Anthropic": {"ANTHROPIC_BASE_URL=http://%s", "anthropic/m", map[string]string{"/v1/models": `{"data":[{"id":"m","max_input_tokens":4321}]}`}},
	} {
		s := servicesWith(t, "", nil, fmt.Sprintf(test.variable, serving(t, test.pages)))
		chosen, err := s.Choose(t.Context(), "")
		if c, _ := s.Candidate(chosen); err != nil || chosen != test.model || c.Facts().Window != 4321 || c.Facts().Priced() {
			t.Errorf("%s: chose %s, %v", name, chosen, err)
		}
	}
}

func TestInstructions(t *testing.T) {
	for _, text := range savedAs("Use tabs.\nTest it.\n") {
		top := homeWith(t, map[string]string{"AGENTS.md": text, "CLAUDE.md": "@AGENTS.md", ".git": "", "agents/claude.md": strings.Repeat("é", 15<<10)})
		got, warnings := Instructions(filepath.Join(top, "agents"), os.OpenInRoot)
		if !strings.Contains(got, "AGENTS.md:\nUse tabs.\nTest it.\n\nThe project's instructions") || strings.Contains(got, "@") || len(warnings) > 0 {
			t.Errorf("%q: got %.200q, %v", text, got, warnings)
		}
	}
	outside := homeWith(t, map[string]string{"AGENTS.md": "not of this project", "agents/AGENTS.md": strings.Repeat("a", 2<<20)})
	got, warnings := Instructions(filepath.Join(outside, "agents"), os.OpenInRoot)
	if strings.Contains(got, "not of this") || len(got) > maxInstructionBytes+500 || len(warnings) != 1 {
		t.Errorf("got %d bytes, %v", len(got), warnings)
	}
}
