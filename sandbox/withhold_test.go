package sandbox

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestASecretIsWithheldHoweverTheOutputIsSplit(t *testing.T) {
	var got strings.Builder
	copyWithholding(&got, iotest.OneByteReader(strings.NewReader("ssecret-1 secret-secret-1 secr")), [][2]string{{"secret-1", "[key]"}})
	if got.String() != "s[key] secret-[key] secr" {
		t.Errorf("got %q", got.String())
	}
}

func TestEverydayFailuresGetNoHint(t *testing.T) {
	for _, output := range []string{"FileNotFoundError: [Errno 2]", "ModuleNotFoundError: No module named 'x'", "--- FAIL: TestPageNotFound"} {
		if _, hint := diagnose(output, &cellSpec{Mechanism: Namespaces}); hint != "" {
			t.Errorf("%s: %s", output, hint)
		}
	}
}
