package tools

import (
	"context"
	"fmt"
	"strings"

	"orkas/events"
	"orkas/sandbox"
)

// Review puts back the guarded files that changed without consent, asks the user,
// and makes the changes again if they agree. The request keeps what was taken
// out. Review returns what there is to tell of it.
func Review(ctx context.Context, shell *sandbox.Executor, changes []sandbox.Change, consent func(context.Context, string, []events.Concern) error) string {
	if len(changes) == 0 {
		return ""
	}
	var subject strings.Builder
	var paths []string
	again := make([]sandbox.Change, len(changes))
	for i, change := range changes {
		again[i], paths = sandbox.Change{Path: change.Path, Before: change.After, After: change.Before}, append(paths, change.Path)
		if change.After == nil {
			fmt.Fprintf(&subject, "%s was removed\n", change.Path)
		} else {
			fmt.Fprintf(&subject, "%s became:\n%s\n", change.Path, strings.ToValidUTF8(string(change.After.Content), "\uFFFD"))
		}
	}
	list := strings.Join(paths, ", ")
	if err := shell.Revert(changes); err != nil {
		return fmt.Sprintf("These guarded files changed, and could not all be put back (%s): %s", err, list)
	}
	reason := "git's hooks or settings, or a shell start-up file, changed without asking; that is undone unless you allow it"
	if consent(ctx, subject.String(), []events.Concern{{Category: events.AfterwardsConcern, Reason: reason}}) != nil {
		return "The change to these guarded files was not allowed, and has been put back: " + list
	} else if err := shell.Revert(again); err != nil {
		return fmt.Sprintf("The change to %s was allowed, but could not be made again (%s)", list, err)
	}
	return ""
}
