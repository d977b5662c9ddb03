package doctor

import (
	"context"
	"fmt"
	"os"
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
	policy, err := sandbox.NewPolicy(scratch, string(dir), env.UserHome())
	if err != nil {
		return found("sandbox", err, "")
	}
	shell := sandbox.NewExecutor(policy, env, scratch)
	defer shell.Close()
	result, err := shell.Run(ctx, sandbox.Command{Line: "echo > probe", Timeout: time.Minute})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("a command cannot write in its workspace: %s", result.Output)
	}
	return found("sandbox", err, "commands run under Landlock")
}
