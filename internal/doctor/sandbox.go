package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/sandbox"
)

// checkSandbox runs a command as an agent would, in a workspace of its own.
func checkSandbox(ctx context.Context, dir home.Home, env config.Environ) Finding {
	scratch, err := os.MkdirTemp("", "orkas-doctor")
	if err != nil {
		return found("sandbox", err, "")
	}
	defer os.RemoveAll(scratch)
	workspace := filepath.Join(scratch, "workspace")
	terms, err := config.Confinement(dir, env, workspace)
	if err = errors.Join(err, os.Mkdir(workspace, 0o700)); err != nil {
		return found("sandbox", err, "")
	}
	policy, err := sandbox.NewPolicy(terms)
	if err != nil {
		return found("sandbox", err, "")
	}
	shells := sandbox.NewShells(filepath.Join(scratch, "scratch"))
	defer shells.Close()
	shell := shells.Executor(policy, env, "doctor")
	defer shell.Close()
	mechanism := sandbox.Probe()
	weaknesses := strings.Join(mechanism.Weaknesses(), " ")
	if mechanism == sandbox.None {
		return Finding{"sandbox", Warned, weaknesses}
	}
	result, err := shell.Run(ctx, sandbox.Command{Line: "echo > probe", Timeout: time.Minute})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("a command cannot write in its workspace: %s", result.Output)
	}
	if err == nil && weaknesses != "" {
		return Finding{"sandbox", Warned, fmt.Sprintf("commands are confined by %s. %s", mechanism, weaknesses)}
	}
	return found("sandbox", err, fmt.Sprint("commands are confined by ", mechanism))
}
