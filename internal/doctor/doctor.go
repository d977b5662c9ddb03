// Package doctor checks that Orkas can work as it is set up, and says what to mend.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"runtime"
	"strings"

	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/secrets"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts.
const (
	OK     Verdict = "ok"
	Warned Verdict = "warn"
	Failed Verdict = "fail"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

// found is a check's finding: the error if there is one, and else the detail.
func found(check string, err error, detail string) Finding {
	if err != nil {
		return Finding{check, Failed, err.Error()}
	}
	return Finding{check, OK, detail}
}

// Examine runs the checks for a terminal, one by one.
func Examine(ctx context.Context, c *client.Client, env config.Environ) iter.Seq[Finding] {
	dir := c.Home()
	return func(yield func(Finding) bool) {
		settings, err := config.Load(string(dir))
		team, teamErr := config.LoadTeam(string(dir))
		keys, keysFinding := checkKeys(secrets.Open(dir))
		if !yield(found("config", errors.Join(err, teamErr), fmt.Sprintf("%s, with the agents %s", dir, strings.Join(team.Names(), ", ")))) ||
			!yield(keysFinding) || !yield(checkJournal(ctx, c)) || !yield(checkSandbox(ctx, dir, env)) || err != nil {
			return
		}
		checkModels(ctx, settings.Services(env, keys), team, yield)
	}
}

func checkKeys(store secrets.Store) (secrets.Stored, Finding) {
	keys, err := store.Load()
	place, placeErr := store.Place()
	if err == nil && errors.Is(placeErr, fs.ErrNotExist) {
		where := "the OS keyring if that takes it, and else in a private file outside Orkas's home"
		if next, _ := store.NextPlace(); next.Keyring == "" {
			where = "a private file outside Orkas's home, since this terminal has no keyring"
		}
		return keys, Finding{"keys", OK, "none are stored; the key to them would be in " + where}
	}
	if info, statErr := os.Stat(place.File); statErr == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return keys, Finding{"keys", Warned, fmt.Sprintf("others can read the key to the stored keys: chmod 600 %s", place.File)}
	}
	count := 0
	for _, each := range keys {
		count += len(each)
	}
	return keys, found("keys", err, fmt.Sprintf("%d stored, encrypted; the key to them is in %s", count, place))
}
