package secrets

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxKeyBytes is far above the length of any key.
const MaxKeyBytes = 16 << 10

// A key of at least hintedKeyBytes is listed with its last hintBytes.
const hintedKeyBytes, hintBytes = 20, 4

// Ending is the part of a key that may be shown: none of a short one.
func Ending(key string) string {
	if len(key) < hintedKeyBytes {
		return ""
	}
	return key[len(key)-hintBytes:]
}

// Fingerprint names a key, wherever it stands among the others.
func Fingerprint(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:8])
}

// ParseKey returns a key as it was typed or pasted, without the space and quotes around it.
func ParseKey(typed string) (string, error) {
	key := strings.Trim(strings.TrimSpace(typed), `"'`)
	if len(typed) > MaxKeyBytes || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("that is not one key: it has spaces, several lines or characters outside ASCII. Copy just the key")
	}
	return key, nil
}

// Add stores a key after the provider's others, unless it is among them.
func (s Store) Add(provider, key string) error {
	return s.update(func(keys Stored) error {
		if !slices.Contains(keys[provider], key) {
			keys[provider] = append(keys[provider], key)
		}
		return nil
	})
}

// Remove drops the key with that number, counted from 1, or all of the provider's for 0.
func (s Store) Remove(provider string, number int) error {
	return s.update(func(keys Stored) error {
		for name, stored := range keys {
			switch {
			case !strings.EqualFold(name, provider):
				continue
			case number < 0 || number > len(stored):
				return fmt.Errorf("%s has %d stored keys: give a number from `orkas key list`", name, len(stored))
			case number == 0 || len(stored) == 1:
				delete(keys, name)
			default:
				keys[name] = slices.Delete(stored, number-1, number)
			}
			return nil
		}
		return errors.New("no key is stored for that provider: `orkas key list` shows what is")
	})
}

// RemoveByFingerprint drops that key of the provider's, and never another.
func (s Store) RemoveByFingerprint(provider, fingerprint string) error {
	return s.update(func(keys Stored) error {
		at := slices.IndexFunc(keys[provider], func(key string) bool { return Fingerprint(key) == fingerprint })
		if at < 0 {
			return errors.New("that key is not stored: it may have been removed already")
		} else if keys[provider] = slices.Delete(keys[provider], at, at+1); len(keys[provider]) == 0 {
			delete(keys, provider)
		}
		return nil
	})
}
