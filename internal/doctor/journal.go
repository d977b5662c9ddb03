package doctor

import (
	"context"
	"fmt"
	"os"
	"strings"

	"orkas/internal/client"
	"orkas/internal/control"
)

func checkJournal(ctx context.Context, c *client.Client) Finding {
	if _, err := os.Stat(c.Home().Journal()); err != nil {
		return Finding{"journal", OK, "there is none yet"}
	}
	journal, err := client.Call(ctx, c, control.Verify, control.Nothing{})
	if len(journal.Faults) > 0 {
		err = fmt.Errorf("%s. Restore a backup, or keep what is sound with `orkas fork ID --at EVENT` and delete the rest", strings.Join(journal.Faults, "; "))
	}
	return found("journal", err, fmt.Sprintf("%d events of %d conversations read and found whole", journal.Events, journal.Conversations))
}
