// Package repo fetches a git repository that someone else wrote, and runs nothing of it.
package repo

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"orkas/internal/config"
	"orkas/skills/skillfile"
)

// Source is where a repository comes from.
type Source struct {
	// URL is https, ssh or an absolute path.
	URL string `json:"url"`
	// Ref is a branch, tag or commit, or empty for the default branch.
	Ref string `json:"ref,omitempty"`
}

// Locate checks what a user typed. A relative path starts at from.
func Locate(typed, ref, from string, environ config.Environ) (Source, error) {
	source := Source{strings.TrimSpace(typed), strings.TrimSpace(ref)}
	path := source.URL
	if strings.HasPrefix(path, "~/") {
		path = filepath.Join(environ.UserHome(), path[1:])
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(from, path)
	}
	if _, err := os.Stat(path); err == nil && source.URL != "" {
		source.URL = filepath.Clean(path)
	} else if !strings.ContainsAny(source.URL, ":@") {
		return source, fmt.Errorf("there is no folder %q: %s", source.URL, giveOne)
	} else if scheme, rest, ok := strings.Cut(source.URL, "://"); ok {
		source.URL = strings.ToLower(scheme) + "://" + rest
	}
	return source.checked()
}

const giveOne = "give an https:// URL, an ssh one such as git@host:path, or the path of a local repository"

// Local reports whether the source is on this machine.
func (s Source) Local() bool { return filepath.IsAbs(s.URL) }

// Shown is the source without what could be a credential, which an earlier version may have stored.
func (s Source) Shown() Source {
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" && strings.ContainsAny(s.URL, "@?#") {
		bare := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
		if u.Scheme == "ssh" && u.User != nil {
			bare.User = url.User(u.User.Username())
		}
		s.URL = bare.String()
	}
	return s
}

// BaseName is the last part of the URL.
func (s Source) BaseName() string {
	path := strings.TrimSuffix(strings.TrimRight(s.URL, `/\`), ".git")
	path = strings.TrimRight(path, `/\`)
	return skillfile.Normalise(path[strings.LastIndexAny(path, `/\:`)+1:])
}

// checked refuses whatever git or ssh could take for an option, a command or another transport, and never quotes the URL.
// It drops the user name of an https one, which cannot be told from a token.
func (s Source) checked() (Source, error) {
	odd := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	if strings.IndexAny(s.Ref, "-+") == 0 || strings.ContainsAny(s.Ref, `:*^~?[\`) || strings.ContainsFunc(s.Ref, odd) {
		return Source{}, fmt.Errorf("%q is not the name of a branch, tag or commit", s.Ref)
	} else if s.Local() {
		return s, nil
	}
	address := s.URL
	if host, path, ok := strings.Cut(address, ":"); ok && !strings.Contains(address, "://") && !strings.Contains(host, "/") && strings.IndexAny(path, ":-") != 0 {
		address = "ssh://" + host + "/" + path
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "ssh" || strings.ContainsFunc(address, odd) ||
		!plain(u.Hostname()) || u.User != nil && !plain(u.User.Username()) {
		return Source{}, errors.New("that URL cannot be cloned: " + giveOne)
	} else if _, secret := u.User.Password(); secret || strings.ContainsAny(address, "?#") {
		return Source{}, errors.New("the URL holds a password, or a part after ? or #, which would be stored and shown: leave credentials to git's credential helper, and give a branch with --ref")
	} else if u.Scheme == "https" && u.User != nil {
		u.User = nil
		s.URL = u.String()
	}
	return s, nil
}

func plain(word string) bool {
	return word != "" && word[0] != '-' && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-._:@+", r)
	})
}
