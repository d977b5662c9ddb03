// Package testbinary builds orkas for the tests that drive it.
package testbinary

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// Build returns the binary, in a new folder for the caller to remove. It has the race detector if the test has.
func Build() string {
	dir, err := os.MkdirTemp("", "orkas-bin")
	if err != nil {
		log.Panic(err)
	}
	binary := filepath.Join(dir, "orkas")
	build := exec.Command("go", "build", "-o", binary, "orkas/cmd/orkas")
	if Race() {
		build.Args = slices.Insert(build.Args, 2, "-race")
	} else {
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if output, err := build.CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	return binary
}

// Race reports whether the test runs under the race detector.
func Race() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
