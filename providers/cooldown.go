package providers

import (
	"crypto/sha256"
	"maps"
	"sync"
	"time"
)

// cooldownTime is how long a key that failed is passed over.
const cooldownTime = 10 * time.Minute

// Cooldowns remembers the keys that have failed, for all of a host's agents.
// It holds only their hashes, and only in memory. The zero value is ready to use.
type Cooldowns struct {
	mu      sync.Mutex
	entries map[[sha256.Size]byte]cooldown
}

type cooldown struct {
	fault *Error
	since time.Time
}

// A key that is not accepted is no good for any model. Limits and permissions are set model by model.
func (s slot) cooldownIDs() (account, model [sha256.Size]byte) {
	prefix := s.BaseURL + "\n" + s.key.Secret
	return sha256.Sum256([]byte(prefix)), sha256.Sum256([]byte(prefix + "\n" + s.Model))
}

func (c *Cooldowns) start(s slot, fault *Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[[sha256.Size]byte]cooldown{}
	}
	account, id := s.cooldownIDs()
	if fault.Class == Auth && !fault.Forbidden {
		id = account
	}
	c.entries[id] = cooldown{fault, time.Now()}
}

func (c *Cooldowns) end(s slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.entries) > 0 {
		account, model := s.cooldownIDs()
		delete(c.entries, account)
		delete(c.entries, model)
	}
}

// of returns the slot's cooldown, whose fault is nil if it has none.
func (c *Cooldowns) of(s slot) cooldown {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries, func(_ [sha256.Size]byte, entry cooldown) bool { return time.Since(entry.since) >= cooldownTime })
	if len(c.entries) == 0 {
		return cooldown{}
	}
	account, model := s.cooldownIDs()
	if entry, ok := c.entries[account]; ok {
		return entry
	}
	return c.entries[model]
}
