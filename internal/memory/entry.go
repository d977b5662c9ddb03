// Package memory keeps the user's profile and each agent's notes, as one small
// file for each entry, and gives them to agents as a prompt and a tool.
package memory

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"orkas/events"
	"orkas/internal/home"
	"orkas/internal/memory/scan"
)

// Profile is the owner of the user's profile. Any other owner is an agent.
const Profile = events.User

const (
	profileLimit, notesLimit = 1500, 2000
	// maxCurrent and maxOlder bound the entries of one owner.
	maxCurrent, maxOlder = 100, 10_000
	maxFileBytes         = 64 << 10
	olderFolder          = "older"
)

// Limit is how many characters of an owner's entries a prompt holds.
func Limit(owner string) int {
	if owner == Profile {
		return profileLimit
	}
	return notesLimit
}

// Source says who wrote an entry, and in which conversation unless that was the user.
type Source struct {
	Author       string `json:"author"`
	Conversation string `json:"conversation,omitempty"`
}

// record is the content of an entry's file.
type record struct {
	Text string `json:"text"`
	Source
	Written time.Time `json:"written"`
	// Edited is when the user last changed the text.
	Edited time.Time `json:"edited,omitzero"`
}

// Entry is one thing remembered.
type Entry struct {
	ID    string `json:"id"`
	Owner string `json:"owner"`
	record
	// Older entries have left the prompt, and are found by search.
	Older bool `json:"older"`
	// Withheld is why no agent is shown it.
	Withheld string `json:"withheld,omitempty"`
	// LeftOut is why a current entry that agents may see is not in the prompt.
	LeftOut string `json:"left_out,omitempty"`

	path string
}

func (e Entry) size() int { return utf8.RuneCountInString(e.Text) }

func (e Entry) inPrompt() bool { return !e.Older && e.Withheld == "" && e.LeftOut == "" }

func (e Entry) save() error {
	raw, err := json.MarshalIndent(e.record, "", "  ")
	if err != nil {
		return err
	}
	return home.Put(e.path, append(raw, '\n'))
}

// visible lists the files or the folders in dir, which need not exist.
func visible(dir string, kind fs.FileMode) (names []string, err error) {
	found, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, each := range found {
		if each.Type() == kind && !strings.HasPrefix(each.Name(), ".") {
			names = append(names, each.Name())
		}
	}
	return names, err
}

// read returns the entries of one folder, oldest first. Each is scanned, since a sync or an editor may have put it there.
func (s Store) read(owner string, older bool) (entries []Entry, err error) {
	names, err := visible(s.folder(owner, older), 0)
	for _, name := range names {
		e := Entry{ID: idOf(owner, name), Owner: owner, Older: older, path: filepath.Join(s.folder(owner, older), name)}
		if e.record, err = readRecord(e.path); errors.Is(err, fs.ErrNotExist) {
			err = nil
			continue
		} else if err == nil {
			err = s.check(owner, e.Text)
		}
		if err != nil {
			e.Withheld, err = err.Error(), nil
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(a.Written.Compare(b.Written), cmp.Compare(a.ID, b.ID)) })
	return entries, err
}

func readRecord(path string) (r record, err error) {
	file, err := os.Open(path)
	if err != nil {
		return r, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	if err == nil && json.Unmarshal([]byte(scan.Tidy(string(raw))), &r) != nil {
		return record{Text: string(raw)}, errors.New("its file is not the JSON of an entry")
	}
	r.Text = scan.Tidy(r.Text)
	return r, err
}

// idOf is a file's own name, or one derived from it for a file that Orkas did not name, such as the twin that a sync leaves.
func idOf(owner, name string) string {
	if id, ok := strings.CutSuffix(name, ".json"); ok && events.ValidID(id) {
		return id
	}
	sum := sha256.Sum256([]byte(owner + "/" + name))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:12])
}
