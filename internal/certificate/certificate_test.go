package certificate

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPairSavedOnWindowsIsLoaded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "both.pem")
	made, err := Make(path, &x509.Certificate{DNSNames: []string{"hub.test"}})
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	if err := os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if loaded, err := Load(path, path); err != nil || !loaded.Leaf.Equal(made.Leaf) {
		t.Errorf("it is not loaded as it was made: %v", err)
	}
}
