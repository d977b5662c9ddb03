package secrets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxKeyBytes is far above the length of any key.
const MaxKeyBytes = 16 << 10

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
