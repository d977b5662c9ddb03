package replica

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"orkas/internal/home"
)

// An item that cannot be applied yet waits in a file, so that it holds up only later items on the same subject.
// The file is named by its place in the queue and a hash of the subject.

var errBusy = errors.New("a turn is running in it")

func (it item) subject() string {
	return "-" + digest([]byte(it.Conversation + "/" + it.Dropped + "/" + it.Path))[:32]
}

func (r *Replica) parkedPath(name string) string { return filepath.Join(r.Home.Sync(), "parked", name) }

func (r *Replica) parkedNames() (names []string, err error) {
	entries, err := os.ReadDir(r.parkedPath(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// waits reports whether an earlier item on the same subject is parked.
func (r *Replica) waits(it item) bool {
	if len(r.parked) == 0 {
		return false
	}
	subject := it.subject()
	return slices.ContainsFunc(r.parked, func(name string) bool { return strings.HasSuffix(name, subject) })
}

// attempt reports whether an item is done with. It fails only for what waiting will not mend.
func (r *Replica) attempt(it item) (done bool, err error) {
	if r.waits(it) {
		return false, nil
	}
	err = r.apply(it)
	if err == nil || errors.Is(err, errNewer) || r.Journal.Writable() != nil {
		return err == nil, err
	}
	r.notify("A change to %s waits: %v.", cmp.Or(it.Path, "conversation "+it.Conversation), err)
	return false, nil
}

func (r *Replica) applyOrPark(it item) error {
	if done, err := r.attempt(it); done || err != nil {
		return err
	}
	place := 0
	if len(r.parked) > 0 {
		last, _, _ := strings.Cut(r.parked[len(r.parked)-1], "-")
		place, _ = strconv.Atoi(last)
	}
	name := fmt.Sprintf("%012d%s", place+1, it.subject())
	r.parked = append(r.parked, name)
	return home.Put(r.parkedPath(name), it.appendTo(nil))
}

func (r *Replica) unpark() error {
	waiting := r.parked
	r.parked = nil
	for _, name := range waiting {
		frames, err := os.ReadFile(r.parkedPath(name))
		if err != nil {
			return err
		}
		err = eachItem(frames, func(it item) error {
			if done, err := r.attempt(it); !done {
				r.parked = append(r.parked, name)
				return err
			}
			return errors.Join(r.save(), os.Remove(r.parkedPath(name)))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
