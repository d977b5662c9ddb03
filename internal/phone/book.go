// Package phone pairs phones with a home's page, and opens the port by which they reach it.
package phone

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orkas/events"
	"orkas/internal/home"
)

const (
	// InvitationLife is how long a pairing link works.
	InvitationLife = 10 * time.Minute
	maxDevices     = 50
	// seenPrecision spares the disk a write for each request.
	seenPrecision = time.Minute
)

var errNotInvited = errors.New("this link has been used or has expired: show a new code under Settings, Phone on the desktop, or with `orkas phone pair`")

// Device is a paired phone.
type Device struct {
	ID     string    `json:"id"`
	Name   string    `json:"name"`
	Paired time.Time `json:"paired"`
	Seen   time.Time `json:"last_seen"`
}

// Pass is what a phone shows to be let in. The cookie opens the page's files, and with the secret its API.
type Pass struct{ Cookie, Secret string }

// Invitation pairs one phone.
type Invitation struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

// entries has only hashes of what is secret.
type entries struct {
	// Origin is where phones were last served.
	Origin  string    `json:"origin"`
	Token   string    `json:"token_sha256,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	Devices []entry   `json:"devices"`
}

type entry struct {
	Device
	Cookie string `json:"cookie_sha256"`
	Secret string `json:"secret_sha256"`
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Book is a home's paired phones. It is read afresh each time, since commands change it too.
type Book struct{ dir string }

// Open returns a home's book, which need not exist.
func Open(dir home.Home) Book { return Book{dir.Phones()} }

func (b Book) path() string { return filepath.Join(b.dir, "phones.json") }

func (b Book) load() (e entries, _ error) {
	raw, err := os.ReadFile(b.path())
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	} else if err == nil && json.Unmarshal(raw, &e) != nil {
		return entries{}, fmt.Errorf("%s is damaged: delete it, and pair the phones again", b.path())
	}
	return e, err
}

func (b Book) update(change func(*entries) error) error {
	return home.Update(b.path(), b.load, change)
}

// Invite makes a link to where phones were last served, in place of any that is unused.
func (b Book) Invite() (invitation Invitation, err error) {
	err = b.update(func(e *entries) error {
		if e.Origin == "" {
			return errors.New("the page has never been served to phones: start it with `orkas ui --remote`")
		}
		token := rand.Text()
		e.Token, e.Expires = hash(token), time.Now().Add(InvitationLife)
		invitation = Invitation{e.Origin + "/?token=" + token, e.Expires}
		return nil
	})
	return invitation, err
}

// Pair spends an invitation's token on the browser that calls itself agent, in place of any pass that it had.
func (b Book) Pair(token, agent string, had Pass) (Pass, error) {
	pass := Pass{rand.Text(), rand.Text()}
	return pass, b.update(func(e *entries) error {
		now := time.Now()
		e.Devices = slices.DeleteFunc(e.Devices, func(d entry) bool { return d.Cookie == hash(had.Cookie) })
		if left := e.Expires.Sub(now); hash(token) != e.Token || left <= 0 || left > InvitationLife {
			return errNotInvited
		} else if len(e.Devices) >= maxDevices {
			return fmt.Errorf("%d phones are paired already: revoke one first", maxDevices)
		}
		e.Token, e.Expires = "", time.Time{}
		e.Devices = append(e.Devices, entry{Device{events.NewID(), nameOf(agent), now, now}, hash(pass.Cookie), hash(pass.Secret)})
		return nil
	})
}

func nameOf(agent string) string {
	for _, name := range []string{"iPhone", "iPad", "Android", "Macintosh", "Windows", "Linux"} {
		if strings.Contains(agent, name) {
			return name
		}
	}
	return "Browser"
}

// Admits reports whether a pass has a paired phone's cookie, and whether it has that phone's secret too.
func (b Book) Admits(pass Pass) (known, whole bool) {
	e, _ := b.load() // a book that cannot be read admits nobody
	i := slices.IndexFunc(e.Devices, func(d entry) bool { return d.Cookie == hash(pass.Cookie) })
	if i < 0 || e.Devices[i].Secret != hash(pass.Secret) {
		return i >= 0, false
	} else if device := e.Devices[i]; time.Since(device.Seen).Abs() > seenPrecision {
		_ = b.update(func(e *entries) error { // the time is only for the list
			if i := slices.IndexFunc(e.Devices, func(d entry) bool { return d.ID == device.ID }); i >= 0 {
				e.Devices[i].Seen = time.Now()
			}
			return nil
		})
	}
	return true, true
}

// Devices are in the order in which they were paired.
func (b Book) Devices() ([]Device, error) {
	e, err := b.load()
	devices := make([]Device, len(e.Devices))
	for i, d := range e.Devices {
		devices[i] = d.Device
	}
	return devices, err
}

// Revoke shuts out the one phone that has this name, or whose id starts so.
func (b Book) Revoke(which string) error {
	which = strings.ToLower(strings.TrimSpace(which))
	return b.update(func(e *entries) error {
		before := len(e.Devices)
		e.Devices = slices.DeleteFunc(e.Devices, func(d entry) bool {
			return which != "" && strings.HasPrefix(d.ID, which) || strings.EqualFold(d.Name, which)
		})
		if matched := before - len(e.Devices); matched != 1 {
			return fmt.Errorf("%d paired phones match %q: give an id from `orkas phone list`", matched, which)
		}
		return nil
	})
}
