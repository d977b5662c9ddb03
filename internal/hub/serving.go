package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"

	"orkas/internal/home"
)

const reloadService = "reload"

// serving is what a hub leaves in its folder for the commands that manage it.
type serving struct {
	// Public has no credentials.
	Public   Address `json:"public"`
	Operator Address `json:"operator"`
}

// ErrNeverServed is the error for a hub whose address is not known yet.
var ErrNeverServed = errors.New("this hub has never run, so it has no address yet: start it with `orkas hub`")

func (f Folder) announce(s serving) error {
	raw, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return home.Replace(f.path("serving.json"), raw)
}

func (f Folder) serving() (s serving, _ error) {
	raw, err := os.ReadFile(f.path("serving.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return s, ErrNeverServed
	} else if err != nil {
		return s, err
	}
	return s, json.Unmarshal(raw, &s)
}

// Address is where a user reaches the hub, as of when it last started.
func (f Folder) Address(u User) (Address, error) {
	s, err := f.serving()
	s.Public.User, s.Public.Password = u.Name, u.Password
	return s.Public, err
}

// startLock keeps changes to the users from falling between a hub's reading them and its saying where it is.
func (f Folder) startLock() (*flock.Flock, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, fmt.Errorf("the hub's folder cannot be made (%w): give --dir one that you can write", err)
	}
	lock := flock.New(f.path("start.lock"))
	return lock, lock.Lock()
}

// publish changes the users, and waits for a running hub to follow.
func (f Folder) publish(change func([]User) ([]User, error)) error {
	starting, err := f.startLock()
	if err != nil {
		return err
	}
	defer starting.Close()
	if err := f.update(change); err != nil {
		return err
	}
	running := flock.New(f.path("hub.lock"))
	defer running.Close()
	if free, err := running.TryLock(); free || err != nil {
		return err
	} else if err := f.askReload(); err != nil {
		return fmt.Errorf("the change is saved, but the running hub has not taken it up (%w): restart the hub", err)
	}
	return nil
}

func (f Folder) askReload() error {
	s, err := f.serving()
	if err != nil {
		return err
	}
	conn, err := Dial(s.Operator)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = Ask[struct{}](conn, reloadService, struct{}{})
	return err
}
