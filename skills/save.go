package skills

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"orkas/events"
	"orkas/internal/home"
	"orkas/internal/tools"
	"orkas/skills/skillfile"
)

// maxScriptBytes is more than anyone will read before approving it.
const maxScriptBytes = 256 << 10

type saveArgs struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Script      string `json:"path"`
	Usage       string `json:"usage"`
}

// SaveTool returns the commander's tool for keeping a script as a custom skill. What is saved is the very text that the user approved.
func SaveTool(dir home.Home) tools.Tool {
	signature := tools.Signature{Name: "save_skill", Description: "Keep a script that worked as a skill, if the user approves.", Params: []tools.Param{
		{Name: "name", Type: "string"}, {Name: "description", Type: "string"}, {Name: "path", Type: "string"}, {Name: "usage", Type: "string", Optional: true},
	}}
	return tools.Define(signature, false, func(ctx context.Context, w *tools.Workspace, args saveArgs) (tools.Result, error) {
		name, file := skillfile.Normalise(args.Name), "scripts/"+filepath.Base(args.Script)
		text, err := skillfile.Draft(name, args.Description, fmt.Sprintf("Run `%s` with the skill tool.\n\n%s", file, args.Usage))
		if err = cmp.Or(err, vacant(dir, name)); err != nil {
			return tools.Result{}, err
		}
		script, err := readScript(w, args.Script)
		if err == nil {
			err = w.Consent(ctx, fmt.Sprintf("%s\n%s:\n%s", text, file, script), []events.Concern{{Category: "skill", Reason: "it adds a skill to all your conversations"}})
		}
		if err == nil {
			err = place(dir, name, func(folder string) error {
				path := filepath.Join(folder, file)
				return cmp.Or(os.Mkdir(filepath.Dir(path), 0o700), home.Replace(path, []byte(script)), os.Chmod(path, 0o700), home.Replace(filepath.Join(folder, skillfile.Name), []byte(text)))
			})
		}
		return tools.Result{Text: "Saved. The skill " + name + " can be used from the next turn."}, err
	})
}

func readScript(w *tools.Workspace, path string) (string, error) {
	if reason := w.Files.Guard(path, false); reason != "" {
		return "", fmt.Errorf("%s cannot be a skill: %s", path, reason)
	}
	file, err := w.Files.Open(path)
	if err != nil {
		return "", fmt.Errorf("%w. path is that of a script in the workspace", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxScriptBytes+1))
	switch script := string(content); {
	case err != nil:
		return "", err
	case len(script) > maxScriptBytes || !utf8.ValidString(script) || strings.ContainsRune(script, 0):
		return "", fmt.Errorf("%s is not UTF-8 text of up to %d KiB: the user can add a folder with `orkas skill add`", path, maxScriptBytes>>10)
	case slices.ContainsFunc(w.Withhold, func(secret [2]string) bool { return strings.Contains(script, secret[0]) }):
		return "", fmt.Errorf("%s holds one of the user's keys: take it out first", path)
	default:
		return script, nil
	}
}
