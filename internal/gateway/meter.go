package gateway

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"orkas/internal/hub"
)

// meter keeps one user within their quota. The most that a request could use is stored as
// used before it is passed on, so that neither parallel requests nor a crash can overrun it.
type meter struct {
	books Books
	user  hub.User
	// requests counts those that are being served.
	requests atomic.Int32
	// intake is held for each byte of the requests that are being read.
	intake *semaphore.Weighted

	mu   sync.Mutex
	held Amount
	// freed is closed, and replaced, whenever a hold is settled.
	freed chan struct{}
}

type hold struct {
	Amount
	month string
}

// reserve holds most, or all that the quota has left if that is at least least.
// It waits while what is missing is only held by other requests.
func (m *meter) reserve(ctx context.Context, least, most Amount) (hold, error) {
	for {
		h, freed, err := m.try(least, most)
		if freed == nil {
			return h, err
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return hold{}, ctx.Err()
		}
	}
}

func (m *meter) try(least, most Amount) (_ hold, wait <-chan struct{}, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s, err := m.books.Standing(m.user)
	if err != nil {
		return hold{}, nil, err
	}
	switch left := s.Quota.minus(s.Used); {
	case !left.plus(m.held).covers(least):
		return hold{}, nil, spent(s, least)
	case left.covers(most):
	case m.held != Amount{}:
		return hold{}, m.freed, nil
	default:
		most.Tokens = left.Tokens
	}
	if err := write(m.books, m.user.Account+".usage", usage{s.Month, s.Used.plus(most)}); err != nil {
		return hold{}, nil, err
	}
	m.held = m.held.plus(most)
	return hold{most, s.Month}, nil, nil
}

func spent(s Standing, need Amount) *refusal {
	what := fmt.Sprintf("%d of %d tokens are used, and this request could take %d", s.Used.Tokens, s.Quota.Tokens, need.Tokens)
	if need.Images > 0 {
		what = fmt.Sprintf("%d of %d images are used", s.Used.Images, s.Quota.Images)
	}
	return &refusal{http.StatusPaymentRequired, "insufficient_quota", "your quota on the hub is spent: " + what + ". It renews on the first of the month"}
}

// settle replaces a hold with what was used. If it fails, the hold stays charged.
func (m *meter) settle(h hold, used Amount) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.freed)
	m.held, m.freed = m.held.minus(h.Amount), make(chan struct{})
	s, err := m.books.Standing(m.user)
	if err != nil || s.Month != h.month {
		return err
	}
	return write(m.books, m.user.Account+".usage", usage{s.Month, s.Used.minus(h.Amount).plus(used)})
}
