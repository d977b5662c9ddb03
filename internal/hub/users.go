package hub

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orkas/events"
	"orkas/internal/home"
)

const (
	// Owner is the user that every hub has.
	Owner = "owner"
	// DefaultStorage is how many bytes a user may keep, unless the operator says otherwise.
	DefaultStorage = 10 << 30
	maxNameBytes   = 64
	// maxUsers keeps starts and reloads short: NATS checks each account's storage against all the others'.
	maxUsers = 2000
)

// Folder is where a hub keeps its state.
type Folder string

// User has an account of its own, whose subjects and streams no other can reach.
type User struct {
	Name     string `json:"name"`
	Password string `json:"password"`
	// Account is never used twice, so a later user of the same name inherits nothing.
	Account string  `json:"account"`
	Storage int64   `json:"storage_bytes"`
	Guests  []Guest `json:"guests,omitempty"`
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func (f Folder) streams(account string) string { return filepath.Join(f.path("jetstream"), account) }

// CheckName returns the name of a user or a guest as it is kept, in lower case.
func CheckName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" || len(name) > maxNameBytes || name[0] == '_' || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return "", fmt.Errorf("%q cannot be a name: use up to %d letters, digits, - and _, starting with a letter or a digit", events.Clip(name, 2*maxNameBytes), maxNameBytes)
	}
	return name, nil
}

// Users are in the order in which they were added.
func (f Folder) Users() (users []User, _ error) {
	raw, err := os.ReadFile(f.path("users.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if err := json.Unmarshal(raw, &users); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): restore it from a backup", f.path("users.json"), err)
	}
	for _, u := range users {
		if !events.ValidID(u.Account) || u.Password == "" {
			return nil, fmt.Errorf("%s is damaged (%q lacks an account or a password): restore it from a backup", f.path("users.json"), u.Name)
		}
	}
	return users, nil
}

func (f Folder) update(change func([]User) ([]User, error)) error {
	return home.Update(f.path("users.json"), f.Users, func(users *[]User) (err error) {
		*users, err = change(*users)
		return err
	})
}

func indexOf(users []User, name string) int {
	return slices.IndexFunc(users, func(u User) bool { return strings.EqualFold(u.Name, strings.TrimSpace(name)) })
}

func noSuchUser(name string) error {
	return fmt.Errorf("the hub has no user named %q: `orkas hub user list` shows those it has", name)
}

func newUser(name string, storage int64) User {
	return User{Name: name, Password: rand.Text(), Account: events.NewID(), Storage: storage}
}

// User finds one by name.
func (f Folder) User(name string) (User, error) {
	users, err := f.Users()
	if err != nil {
		return User{}, err
	} else if i := indexOf(users, name); i >= 0 {
		return users[i], nil
	}
	return User{}, noSuchUser(name)
}

// AddUser adds one, whom a running hub admits by the time that it returns.
func (f Folder) AddUser(name string, storage int64) (User, error) {
	name, err := CheckName(name)
	if err != nil {
		return User{}, err
	}
	user := newUser(name, storage)
	return user, f.publish(func(users []User) ([]User, error) {
		if indexOf(users, name) >= 0 {
			return nil, fmt.Errorf("the hub has a user named %s already: `orkas hub user url %[1]s` prints their URL", name)
		} else if len(users) >= maxUsers {
			return nil, fmt.Errorf("a hub has at most %d users: run another, or a stock NATS cluster", maxUsers)
		}
		return append(users, user), nil
	})
}

// SetStorage changes how many bytes a user may keep.
func (f Folder) SetStorage(name string, storage int64) error {
	return f.publish(func(users []User) ([]User, error) {
		i := indexOf(users, name)
		if i < 0 {
			return nil, noSuchUser(name)
		}
		users[i].Storage = storage
		return users, nil
	})
}

// RemoveUser ends a user's connections and deletes what the hub holds for them.
func (f Folder) RemoveUser(name string) error {
	var account string
	err := f.publish(func(users []User) ([]User, error) {
		i := indexOf(users, name)
		if i < 0 {
			return nil, noSuchUser(name)
		}
		account = users[i].Account
		return slices.Delete(users, i, i+1), nil
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(f.streams(account))
}

// Stored is how many bytes of the disk a user's streams take.
func (f Folder) Stored(u User) (bytes int64) {
	_ = filepath.WalkDir(f.streams(u.Account), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil { // files come and go meanwhile
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
