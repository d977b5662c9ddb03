package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"orkas/sandbox"
)

const (
	defaultTimeoutSeconds = 300
	maxTimeoutSeconds     = 24 * 60 * 60
	sandboxHint           = "\n[The sandbox may be the cause. Commands can write only in the workspace and $TMPDIR, and are kept from the user's private files.]"
)

var bashSignature = Signature{
	Name: "bash",
	Description: "Run a bash command in the workspace and return its output. Each call is a new shell with no input. " +
		"It can write only in the workspace and $TMPDIR. Anything left running ends with the turn.",
	Params: []Param{
		{Name: "command", Type: "string"},
		{Name: "timeout_s", Type: "number", Description: fmt.Sprint("Default ", defaultTimeoutSeconds), Optional: true},
	},
}

type bashArgs struct {
	Command string  `json:"command"`
	Timeout float64 `json:"timeout_s"`
}

func bash(ctx context.Context, workspace Workspace, arguments string) (string, error) {
	args, err := Parse[bashArgs](bashSignature, arguments)
	if err != nil {
		return "", err
	}
	if args.Timeout < 0 || args.Timeout > maxTimeoutSeconds {
		return "", fmt.Errorf("timeout_s is in seconds: give a number up to %d", maxTimeoutSeconds)
	}
	timeout := time.Duration(cmp.Or(args.Timeout, defaultTimeoutSeconds) * float64(time.Second))
	result, err := workspace.Shell.Run(ctx, sandbox.Command{Line: args.Command, Timeout: timeout})
	switch {
	case err != nil:
		return "", err
	case result.TimedOut:
		return "", fmt.Errorf("timed out after %s and was killed; raise timeout_s if it needs longer\n%s", timeout, result.Output)
	case result.ExitCode == 0:
		return cmp.Or(result.Output, "(no output)"), nil
	case strings.Contains(strings.ToLower(result.Output), "permission denied"):
		result.Output += sandboxHint
	}
	return "", fmt.Errorf("exit status %d\n%s", result.ExitCode, result.Output)
}
