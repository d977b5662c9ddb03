//go:build unix

package service

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"orkas/internal/home"
)

// install has stand-ins note what the system is told, for a program and a home with awkward paths.
func install(t *testing.T, system string) (s *Service, executable, told string) {
	root := t.TempDir()
	executable, told = filepath.Join(root, "my $tools 100%h & <co>"), filepath.Join(root, "told")
	standIn := []byte("#!/bin/sh\necho \"$*\" >> " + told + "\n")
	s, err := For(system, home.Home(filepath.Join(root, `a "home" %i\x`)), []string{"HOME=" + root, "PATH=" + root})
	for _, path := range []string{executable, filepath.Join(root, "systemctl"), filepath.Join(root, "launchctl")} {
		err = errors.Join(err, os.WriteFile(path, standIn, 0o700))
	}
	if err = errors.Join(err, s.Install(t.Context(), executable)); err != nil {
		t.Fatal(err)
	}
	return s, executable, told
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip(err)
	}
	s, _, _ := install(t, "linux")
	verify := exec.Command("systemd-analyze", "--user", "--man=no", "verify", s.Path)
	verify.Env = []string{"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir()}
	if output, err := verify.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestLaunchdAgent(t *testing.T) {
	s, executable, told := install(t, "darwin")
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Home      string   `xml:"dict>dict>string"`
	}
	raw, _ := os.ReadFile(s.Path)
	if err := xml.Unmarshal(raw, &plist); err != nil || !slices.Equal(plist.Arguments, []string{executable, "service", "run"}) || plist.Home != string(s.home) {
		t.Fatalf("%+v, %v", plist, err)
	}
	if err := s.Uninstall(t.Context()); err != nil || s.Installed() {
		t.Fatal(err)
	}
	want := fmt.Sprintf("enable gui/%d/%s\nbootstrap gui/%[1]d %[3]s\nbootout gui/%[1]d/%[2]s\n", os.Getuid(), s.Name, s.Path)
	if got, _ := os.ReadFile(told); string(got) != want {
		t.Fatalf("launchctl was told:\n%s", got)
	}
}
