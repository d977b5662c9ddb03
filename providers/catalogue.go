package providers

import (
	"cmp"
	_ "embed"
	"strconv"
	"strings"

	"orkas/events"
)

//go:embed catalogue.tsv
var catalogue string

// Listed is a model that a provider offers.
type Listed struct {
	Model string
	Facts
	// Embeds is set for a model that seems to make embeddings, not replies.
	Embeds bool
}

// Catalogue returns a preset's known models, its default first.
func Catalogue(preset string) (models []Listed) {
	for line := range strings.Lines(catalogue) {
		if row, ok := strings.CutPrefix(line, preset+"/"); ok {
			model, facts, _ := strings.Cut(row, "\t")
			models = append(models, Listed{Model: model, Facts: parseFacts(facts)})
		}
	}
	return models
}

// Catalogued returns what the catalogue knows of one model of a preset.
func Catalogued(preset, model string) Facts {
	_, rest, found := strings.Cut(catalogue, "\n"+preset+"/"+model+"\t")
	if !found {
		return Facts{}
	}
	row, _, _ := strings.Cut(rest, "\n")
	return parseFacts(row)
}

// SmallModel is a preset's cheap model for light work, if it has one.
func SmallModel(preset string) string {
	_, rest, _ := strings.Cut(catalogue, "\nsmall:"+preset+"\t")
	model, _, _ := strings.Cut(rest, "\n")
	return model
}

func parseFacts(row string) Facts {
	cells := strings.Fields(row)
	window, _ := strconv.Atoi(cells[0])
	output, _ := strconv.Atoi(cells[1])
	return Facts{
		Window: window, MaxOutput: output, Blind: cells[2] == "false",
		InputPrice: parsePrice(cells[3], 1), OutputPrice: parsePrice(cells[4], 1),
		CachedPrice: parsePrice(cells[5], 1), CacheWritePrice: parsePrice(cells[6], 1),
	}
}

func parsePrice(text string, scale float64) *float64 {
	if price, err := strconv.ParseFloat(text, 64); err == nil && price >= 0 && price <= 1e6 {
		return new(price * scale)
	}
	return nil
}

// Or fills in what f does not know from other. Cache prices go with the input price that they discount.
func (f Facts) Or(other Facts) Facts {
	f.Window, f.MaxOutput, f.Blind = cmp.Or(f.Window, other.Window), cmp.Or(f.MaxOutput, other.MaxOutput), f.Blind || other.Blind
	if f.InputPrice == nil {
		f.InputPrice = other.InputPrice
		f.CachedPrice, f.CacheWritePrice = cmp.Or(f.CachedPrice, other.CachedPrice), cmp.Or(f.CacheWritePrice, other.CacheWritePrice)
	}
	f.OutputPrice = cmp.Or(f.OutputPrice, other.OutputPrice)
	return f
}

// Priced reports whether the cost of a call can be known.
func (f Facts) Priced() bool { return f.InputPrice != nil && f.OutputPrice != nil }

// cost is nil for an unknown price. Cached tokens without a price of their own cost what the others do.
func (f Facts) cost(u *events.Usage) *float64 {
	if !f.Priced() {
		return nil
	}
	at := func(tokens int, price *float64) float64 {
		return float64(max(tokens, 0)) * *cmp.Or(price, f.InputPrice)
	}
	return new((at(u.InputTokens-u.CachedTokens-u.CacheWriteTokens, nil) + at(u.CachedTokens, f.CachedPrice) +
		at(u.CacheWriteTokens, f.CacheWritePrice) + at(u.OutputTokens, f.OutputPrice)) / 1e6)
}
