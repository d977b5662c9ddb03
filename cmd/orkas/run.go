package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/display"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Run one turn and print the answer",
		Long: `Run one turn in the current folder and print the answer. Progress goes to standard error.
An argument of - stands for standard input. Sent to a busy conversation, it joins that turn;
sent to an open question, it answers it. Ctrl-C stops the turn.`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addTurnFlags(cmd, "")
	agent := cmd.Flags().String("agent", "", "address the agent with this `NAME`, as @NAME in the prompt does")
	attach := cmd.Flags().StringArray("attach", nil, "let this turn read `FILE`, from outside the workspace too")
	continued := continueFlags(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, args []string) error {
		prompt, err := readPrompt(args)
		if err != nil {
			return err
		}
		if flags.attachments, err = attachments(*attach); err != nil {
			return err
		}
		listing, err := continued(c)
		if err != nil {
			return err
		}
		return flags.attend(ctx, c, listing, func(turn *client.Turn) error {
			if request, answer := plainAnswer(ctx, c, listing, prompt); answer != "" && *agent == "" {
				note(display.Ask(request))
				return turn.Approve(ctx, request.Seq, answer)
			}
			return turn.Send(ctx, client.Message{Text: prompt, Agent: *agent})
		})
	})
	return cmd
}

func readPrompt(args []string) (string, error) {
	if at := slices.Index(args, "-"); at >= 0 {
		text, err := io.ReadAll(io.LimitReader(os.Stdin, client.MaxMessageBytes+1))
		if err != nil {
			return "", fmt.Errorf("read the prompt: %w", err)
		}
		if args[at] = string(text); at > 0 {
			args[at] = "\n" + args[at]
		}
	} else if input, err := os.Stdin.Stat(); err == nil && (input.Mode()&os.ModeNamedPipe != 0 || input.Mode().IsRegular() && input.Size() > 0) {
		// Reading it unasked would hang under a caller that leaves a pipe open.
		note("orkas: warning: standard input is not read unless one of the arguments is -")
	}
	prompt := strings.Join(args, " ")
	if strings.TrimSpace(prompt) == "" {
		return "", usageError(`the prompt is missing: say what to do, as in orkas run "Fix the failing test"`)
	}
	return prompt, nil
}

// attachments returns the real paths of files.
func attachments(names []string) (paths []string, err error) {
	if len(names) > client.MaxAttachments {
		return nil, usageError("%s", client.ErrAttachments)
	}
	for _, name := range names {
		path, err := filepath.Abs(name)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.Mode().IsRegular() || !utf8.ValidString(path) {
			return nil, usageError("%q cannot be attached: name a file that exists and has a name in UTF-8; `orkas grant add` opens a folder", name)
		}
		paths = append(paths, path)
	}
	return paths, nil
}
