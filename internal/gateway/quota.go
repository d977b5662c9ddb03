package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"orkas/internal/home"
	"orkas/internal/hub"
)

// Everyone stands in for the account of each user who has no quota of their own.
const Everyone = "default"

// Amount is what a quota counts. Tokens are those in and out.
type Amount struct {
	Tokens int64 `json:"tokens"`
	Images int64 `json:"images"`
}

func (a Amount) plus(b Amount) Amount  { return Amount{a.Tokens + b.Tokens, a.Images + b.Images} }
func (a Amount) minus(b Amount) Amount { return Amount{a.Tokens - b.Tokens, a.Images - b.Images} }

// covers looks only at what b asks for.
func (a Amount) covers(b Amount) bool {
	return (b.Tokens == 0 || a.Tokens >= b.Tokens) && (b.Images == 0 || a.Images >= b.Images)
}

type usage struct {
	// Month is in UTC, as 2027-01.
	Month string `json:"month"`
	// Used includes what is held for requests under way.
	Used Amount `json:"used"`
}

// Standing is a user's quota for a month, and how much of it has gone.
type Standing struct {
	User  string `json:"user"`
	Quota Amount `json:"quota"`
	usage
}

// Books is the folder of quotas, which commands write, and of usage, which only the running hub does.
type Books string

// BooksOf returns a hub's.
func BooksOf(folder hub.Folder) Books { return Books(filepath.Join(string(folder), "gateway")) }

func (b Books) path(name string) string { return filepath.Join(string(b), name+".json") }

// read leaves value alone if nothing is stored.
func read[Value any](b Books, name string, value *Value) error {
	raw, err := os.ReadFile(b.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && json.Unmarshal(raw, value) != nil {
		return fmt.Errorf("%s is damaged: restore it, or delete it to start afresh", b.path(name))
	}
	return err
}

func write[Value any](b Books, name string, value Value) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return home.Put(b.path(name), raw)
}

// Limits are the parts of a quota that have been set. The others are Everyone's.
type Limits struct {
	Tokens *int64 `json:"tokens,omitempty"`
	Images *int64 `json:"images,omitempty"`
}

// SetQuota holds from an account's next request. Limits that are all nil put it back to the default.
func (b Books) SetQuota(account string, limits Limits) error {
	if limits == (Limits{}) {
		return os.RemoveAll(b.path(account + ".quota"))
	}
	var stored Limits
	if err := read(b, account+".quota", &stored); err != nil {
		return err
	}
	return write(b, account+".quota", Limits{cmp.Or(limits.Tokens, stored.Tokens), cmp.Or(limits.Images, stored.Images)})
}

// Forget deletes the quota and usage of an account that has been removed.
func (b Books) Forget(account string) error {
	return errors.Join(os.RemoveAll(b.path(account+".quota")), os.RemoveAll(b.path(account+".usage")))
}

// Standing reads a user's as it is now.
func (b Books) Standing(user hub.User) (Standing, error) {
	s := Standing{User: user.Name, Quota: Amount{Tokens: 10_000_000, Images: 100}}
	err := errors.Join(read(b, Everyone+".quota", &s.Quota), read(b, user.Account+".quota", &s.Quota), read(b, user.Account+".usage", &s.usage))
	if month := time.Now().UTC().Format("2006-01"); month > s.Month { // a clock that is set back renews nothing
		s.usage = usage{Month: month}
	}
	return s, err
}
