package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"orkas/internal/config"
	"orkas/internal/home"
	"orkas/providers"
)

// services is what this terminal can reach.
func services(dir home.Home) (*config.Services, error) {
	settings, err := config.Load(string(dir))
	if err != nil {
		return nil, err
	}
	return settings.Services(os.Environ(), storedKeys(dir)), nil
}

type modelRow struct {
	Model       string   `json:"model"`
	Default     bool     `json:"default"`
	Window      *int     `json:"context_window"`
	InputPrice  *float64 `json:"input_price"`
	OutputPrice *float64 `json:"output_price"`
}

func (r modelRow) cells() []string {
	cells := []string{r.Model, "unknown", describePrice(r.InputPrice), describePrice(r.OutputPrice)}
	if r.Default {
		cells[0] += " (default)"
	}
	if r.Window != nil {
		cells[1] = strconv.Itoa(*r.Window)
	}
	return cells
}

func describePrice(price *float64) string {
	if price == nil {
		return "unknown"
	}
	return fmt.Sprintf("$%.4g", *price)
}

func modelsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "models [PROVIDER]", Short: "List the usable models, with their windows and prices", Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withHome(func(ctx context.Context, dir home.Home, args []string) error {
		reach, err := services(dir)
		if err != nil {
			return err
		}
		names := args
		if len(args) == 0 {
			names = reach.SetUp()
		}
		chosen, _ := reach.Choose(ctx, "") // with none there is no default to mark
		var rows []modelRow
		for _, provider := range names {
			models, err := reach.Models(ctx, provider)
			if err != nil && len(models) == 0 && len(args) > 0 {
				return fmt.Errorf("%s: %w", provider, err)
			} else if err != nil && (provider != providers.Ollama || len(models) > 0) {
				note(fmt.Sprintf("orkas: warning: %s: %s", provider, err))
			}
			for _, m := range models {
				row := modelRow{Model: provider + "/" + m.Model, InputPrice: m.InputPrice, OutputPrice: m.OutputPrice}
				if row.Default = row.Model == chosen; m.Window > 0 {
					row.Window = &m.Window
				}
				rows = append(rows, row)
			}
		}
		return printRows(*asJSON, rows, "No model is usable: set a key such as OPENAI_API_KEY, run `orkas key add PROVIDER`, or start Ollama.",
			"MODEL\tWINDOW\tINPUT/MTOK\tOUTPUT/MTOK", modelRow.cells)
	})
	return cmd
}

func embedCommand() *cobra.Command {
	return &cobra.Command{
		Use: "embed PROVIDER/MODEL TEXT...", Short: "Print each text's embedding, as a line of JSON", Args: cobra.MinimumNArgs(2),
		RunE: withHome(func(ctx context.Context, dir home.Home, args []string) error {
			reach, err := services(dir)
			if err != nil {
				return err
			}
			model, err := reach.Candidate(args[0])
			if err != nil {
				return err
			}
			vectors, err := providers.WithKeys(model, func(key string) ([][]float32, error) {
				return providers.Embed(ctx, model.Endpoint, key, args[1:])
			})
			if err != nil {
				return err
			}
			return printJSON(vectors...)
		}),
	}
}
