package secrets

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"orkas/events"
	"orkas/internal/home"
	"orkas/providers"
)

func TestTheIdentityGoesToTheKeyringOrElseAFile(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "mocked")
	for want, mock := range map[string]func(){"the OS keyring": keyring.MockInit, "the file ": func() { keyring.MockInitWithError(errors.New("locked")) }} {
		mock()
		store := Open(home.Home(t.TempDir()))
		add := func(keys Stored) error { keys["p"] = append(keys["p"], "the-secret"); return nil }
		err := errors.Join(store.update(add), store.update(add))
		keys, loadErr := store.Load()
		place, _ := store.Place()
		sealed, _ := os.ReadFile(store.keys().Path())
		if err != nil || loadErr != nil || len(keys["p"]) != 2 || !strings.HasPrefix(place.String(), want) || strings.Contains(string(sealed), "the-secret") {
			t.Fatalf("%v in %s: %v, %v", keys, place, err, loadErr)
		}

		// Keys that cannot be read just now are not written over.
		keyring.MockInit()
		_ = os.Remove(place.File)
		err = store.update(add)
		if after, _ := os.ReadFile(store.keys().Path()); err == nil || string(after) != string(sealed) {
			t.Errorf("in %s: %v", place, err)
		}
	}
}

func TestEveryTextOfAnEventIsRedacted(t *testing.T) {
	r := NewRedactor([]providers.Key{{Label: "A", Secret: "secret-1"}, {Label: "B", Secret: "secret-1-longer"}, {Label: "C", Secret: "x"}})
	calls := []events.Call{{Arguments: "secret-1"}}
	data := r.Data(events.Data{Text: "x secret-1-longer", Arguments: "secret-1", Calls: calls, Reasoning: &events.Reasoning{Opaque: "secret-1"}})
	raw, _ := events.Encode(&events.Event{Data: data})
	if strings.Contains(string(raw), "secret") || data.Text != "x [the value of B, withheld]" || calls[0].Arguments != "secret-1" || r.Check(data.Text) == nil {
		t.Errorf("got %s", raw)
	}
}

func TestRemovingAKeyTwiceLeavesTheOthers(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	keyring.MockInit()
	store := Open(home.Home(t.TempDir()))
	if err := errors.Join(store.Add("p", "first"), store.Add("p", "second"), store.RemoveByFingerprint("p", Fingerprint("first"))); err != nil {
		t.Fatal(err)
	}
	again := store.RemoveByFingerprint("p", Fingerprint("first"))
	if keys, err := store.Load(); again == nil || err != nil || strings.Join(keys["p"], " ") != "second" {
		t.Errorf("left %v: %v, %v", keys, again, err)
	}
}
