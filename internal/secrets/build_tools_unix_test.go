//go:build unix

package secrets

import (
	"syscall"
	"testing"
)

func TestSettingsThatAreAPipeAreNotAwaited(t *testing.T) {
	home := t.TempDir()
	if err := syscall.Mkfifo(home+"/.npmrc", 0o600); err != nil {
		t.Fatal(err)
	}
	if keys := OfBuildTools(home); keys != nil {
		t.Error(keys)
	}
}
