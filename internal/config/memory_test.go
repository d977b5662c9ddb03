package config

import (
	"strings"
	"testing"

	"orkas/internal/home"
	"orkas/providers"
)

func TestSwitch(t *testing.T) {
	for _, text := range []string{"", "[memory]\r\n", "[memory]\nenabled = false # why\n", "memory.enabled = false\n", "[evolution]\nenabled = false"} {
		dir := home.Home(t.TempDir())
		if err := Save(dir, text); err != nil {
			t.Fatal(err)
		} else if err := Switch(dir, "memory", true); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if c, _ := Load(string(dir)); !c.Memory.Enabled || c.Evolution.Enabled {
			t.Errorf("%q: %+v", text, c)
		}
	}
}

func TestReflectors(t *testing.T) {
	for _, c := range []struct{ named, address, want string }{
		{"", "", "openai/" + providers.SmallModel("openai") + " openai/large"},
		{"openai/mine", "", "openai/mine"},
		{"", "http://own.invalid/v1", "openai/large"},
	} {
		settings := &Config{Evolution: Evolution{Model: c.named}, Fallback: []string{"openai/spare"}}
		candidates, err := settings.Services(Environ{"OPENAI_API_KEY=k", "OPENAI_BASE_URL=" + c.address}, nil).Reflectors("openai/large")
		var names []string
		for _, candidate := range candidates {
			names = append(names, candidate.Name)
		}
		if got := strings.Join(names, " "); got != c.want || err != nil {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
