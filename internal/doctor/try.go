package doctor

import (
	"context"

	"orkas/internal/config"
)

// Try asks one model for a word, with the last of its provider's keys, which is the newest.
func Try(ctx context.Context, services *config.Services, model string) Finding {
	candidate, err := services.Candidate(model)
	if err != nil {
		return found("model", err, "")
	}
	return ping(ctx, candidate, candidate.Keys[len(candidate.Keys)-1])
}
