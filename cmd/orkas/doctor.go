package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"orkas/internal/client"
	"orkas/internal/display"
	"orkas/internal/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the settings, the stored keys, the journal, the model and the sandbox", Args: cobra.NoArgs,
		Long: "Check the settings, the stored keys, the journal, the model and the sandbox. Each key of the model and its fallbacks is tried with a request of a few tokens.",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHost(func(ctx context.Context, c *client.Client, _ []string) (failure error) {
		for finding := range doctor.Examine(ctx, c, os.Environ()) {
			if finding.Verdict == doctor.Failed {
				failure = errors.New("some checks failed")
			}
			if !*asJSON {
				fmt.Printf("%-4s  %-8s %s\n", finding.Verdict, finding.Check, strings.ReplaceAll(display.Safe(finding.Detail), "\n", "; "))
			} else if err := printJSON(finding); err != nil {
				return err
			}
		}
		return failure
	})
	return cmd
}
