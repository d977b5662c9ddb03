package hub

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"
)

const (
	maxGuests        = 256
	maxGuestSubjects = 256
	maxSubjectBytes  = 512
	// Each change reloads the server for everyone, so after a burst a user may make one every guestInterval.
	guestBurst    = 32
	guestInterval = 5 * time.Second
)

// Guest is a login to a user's account that reaches only the subjects listed.
type Guest struct {
	Name      string   `json:"name"`
	Password  string   `json:"password,omitempty"`
	Publish   []string `json:"publish,omitempty"`
	Subscribe []string `json:"subscribe,omitempty"`
}

func guestLogin(user, guest string) string { return user + "." + guest }

// Admit has the hub add a guest to the account of the user at a, in place of any of that name, and returns the guest's address.
func Admit(conn *nats.Conn, a Address, guest Guest) (Address, error) {
	guest, err := Ask[Guest](conn, "admit", guest)
	a.User, a.Password = guestLogin(a.User, guest.Name), guest.Password
	return a, err
}

// Dismiss has the hub disconnect a guest for good.
func Dismiss(conn *nats.Conn, name string) error {
	_, err := Ask[struct{}](conn, "dismiss", name)
	return err
}

func (h *Hub) admit(user User, guest Guest) (_ Guest, err error) {
	unfit := func(subject string) bool {
		return len(subject) > maxSubjectBytes || !server.IsValidSubject(subject) ||
			strings.ContainsFunc(subject, func(r rune) bool {
				return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_.*>", r)
			})
	}
	subjects := slices.Concat(guest.Publish, guest.Subscribe)
	// To NATS, an empty list allows everything.
	if len(guest.Publish) == 0 || len(guest.Subscribe) == 0 || len(subjects) > maxGuestSubjects || slices.ContainsFunc(subjects, unfit) {
		return Guest{}, fmt.Errorf("a guest needs valid subjects to publish and to subscribe to, %d at most", maxGuestSubjects)
	} else if guest.Name, err = CheckName(guest.Name); err != nil {
		return Guest{}, err
	}
	guest.Password = rand.Text()
	return guest, h.replaceGuest(user, guest.Name, guest)
}

func (h *Hub) dismiss(user User, name string) (struct{}, error) {
	return struct{}{}, h.replaceGuest(user, name)
}

func (h *Hub) replaceGuest(user User, name string, with ...Guest) error {
	limiter, _ := h.guestChanges.LoadOrStore(user.Account, rate.NewLimiter(rate.Every(guestInterval), guestBurst))
	if !limiter.(*rate.Limiter).Allow() {
		return fmt.Errorf("nodes are being added or removed too quickly: wait %s", guestInterval)
	}
	err := h.options.Folder.update(func(users []User) ([]User, error) {
		i := slices.IndexFunc(users, func(u User) bool { return u.Account == user.Account })
		if i < 0 {
			return nil, errors.New("you are no longer a user of this hub")
		}
		users[i].Guests = append(slices.DeleteFunc(users[i].Guests, func(g Guest) bool { return g.Name == name }), with...)
		if len(users[i].Guests) > maxGuests {
			return nil, fmt.Errorf("a user may have %d nodes: remove one first", maxGuests)
		}
		return users, nil
	})
	if err != nil {
		return err
	}
	return h.reload()
}
