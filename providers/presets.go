package providers

import "slices"

// Preset is a provider that needs no settings.
type Preset struct {
	Name    string
	Format  Format
	BaseURL string
	// URLEnv is the variable that names another endpoint, and KeyEnv those that hold keys.
	URLEnv string
	KeyEnv []string
	// Local is set for a server that the user runs, which may need no key.
	Local bool
}

// The presets that are treated apart from the rest.
const (
	OpenAI = "openai"
	Ollama = "ollama"
)

// Presets are in the order in which one is chosen when no model is set.
var Presets = []Preset{
	{OpenAI, Responses, "https://api.openai.com/v1", "OPENAI_BASE_URL", []string{"OPENAI_API_KEY"}, false},
	{"anthropic", Anthropic, "https://api.anthropic.com", "ANTHROPIC_BASE_URL", []string{"ANTHROPIC_API_KEY"}, false},
	{"gemini", Chat, "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_BASE_URL", []string{"GEMINI_API_KEY"}, false},
	{"deepseek", Chat, "https://api.deepseek.com/v1", "DEEPSEEK_BASE_URL", []string{"DEEPSEEK_API_KEY"}, false},
	{"kimi", Chat, "https://api.moonshot.ai/v1", "MOONSHOT_BASE_URL", []string{"MOONSHOT_API_KEY", "KIMI_API_KEY"}, false},
	{"glm", Chat, "https://api.z.ai/api/paas/v4", "ZAI_BASE_URL", []string{"ZAI_API_KEY"}, false},
	{"qwen", Chat, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_BASE_URL", []string{"DASHSCOPE_API_KEY"}, false},
	{"openrouter", Chat, "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", []string{"OPENROUTER_API_KEY"}, false},
	{"llamacpp", Chat, "http://127.0.0.1:8080/v1", "LLAMACPP_BASE_URL", []string{"LLAMA_API_KEY"}, true},
	{"vllm", Chat, "http://127.0.0.1:8000/v1", "VLLM_BASE_URL", []string{"VLLM_API_KEY"}, true},
	{Ollama, Chat, "http://127.0.0.1:11434/v1", "OLLAMA_HOST", []string{"OLLAMA_API_KEY"}, true},
}

// FindPreset returns the preset with that name, or the zero one.
func FindPreset(name string) Preset {
	if i := slices.IndexFunc(Presets, func(p Preset) bool { return p.Name == name }); i >= 0 {
		return Presets[i]
	}
	return Preset{}
}
