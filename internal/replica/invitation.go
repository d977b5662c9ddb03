package replica

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nats.go/jetstream"

	"orkas/events"
	"orkas/internal/control"
	"orkas/internal/hub"
)

const (
	codePrefix    = "orkas1-"
	checksumBytes = 4
)

var (
	errNotCode = errors.New("that is not a whole invitation: copy all that `orkas sync invite` printed")
	errSpent   = errors.New("the invitation has been used or has expired: make another with `orkas sync invite`")
)

// code is what the user carries to the new device. It has no key of the group's, only the one to a parcel on the hub.
type code struct {
	Hub    hub.Address `json:"hub"`
	Group  string      `json:"group"`
	Secret []byte      `json:"secret"`
}

// parcel is taken off the hub by the device that joins, or else expires there.
type parcel struct {
	Expires time.Time         `json:"expires"`
	Anchor  string            `json:"anchor"`
	Keys    map[string][]byte `json:"keys"`
	Sponsor string            `json:"sponsor"`
	Voucher []byte            `json:"voucher"`
}

func (c code) String() string {
	raw := encode(c)
	sum := sha256.Sum256(raw)
	return codePrefix + base64.RawURLEncoding.EncodeToString(append(raw, sum[:checksumBytes]...))
}

// parseCode takes a code with the quotes, spaces and line breaks that it picks up on its way.
func parseCode(text string) (c code, _ error) {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("\"'`\ufeff", r) {
			return -1
		}
		return r
	}, text)
	raw, err := base64.RawURLEncoding.DecodeString(text[min(len(codePrefix), len(text)):])
	if err != nil || json.Unmarshal(raw[:max(len(raw)-checksumBytes, 0)], &c) != nil || !events.ValidID(c.Group) || c.String()[len(codePrefix):] != text[len(codePrefix):] {
		return c, errNotCode
	}
	return c, nil
}

func (c code) derive(purpose string) []byte {
	sum := sha256.Sum256(slices.Concat([]byte("orkas sync "+purpose+"\n"), c.Secret))
	return sum[:]
}

func (c code) subject() string { return "invitation." + shortID(c.derive("subject")) }

func (c code) ticket() (ed25519.PublicKey, ed25519.PrivateKey) {
	private := ed25519.NewKeyFromSeed(c.derive("ticket"))
	return ed25519.PublicKey(private[ed25519.SeedSize:]), private
}

// Invite syncs, and leaves an invitation on the hub. This device need not be on when it is used.
func (r *Replica) Invite(ctx context.Context, life time.Duration) (invitation control.Invitation, err error) {
	if life <= 0 || life > control.MaxInvitationLife {
		return invitation, fmt.Errorf("an invitation can last up to %.0f minutes, and must last some time", control.MaxInvitationLife.Minutes())
	}
	_, err = r.do(func() error {
		if err := r.round(ctx); err != nil {
			return err
		} else if len(r.state.Known) >= maxDevices {
			return errFull
		}
		c := code{Hub: r.me.Hub, Group: r.me.Group, Secret: randomKey()}
		ticket, _ := c.ticket()
		p := parcel{
			Expires: time.Now().Add(life), Anchor: r.state.Log.Opening, Keys: map[string][]byte{},
			Sponsor: r.me.Member.ID(), Voucher: ed25519.Sign(r.me.Signer, voucherText(ticket)),
		}
		for _, sealed := range r.state.Log.Keys {
			p.Keys[digest(sealed)] = r.unseal(sealed)
		}
		invitation = control.Invitation{Code: c.String(), Expires: p.Expires}
		sealed, err := encrypt(c.derive("parcel"), encode(p), nil)
		if err == nil {
			_, err = r.relay.stream(ctx, r.relay.invitationStream())
		}
		if err != nil {
			return err
		}
		return r.relay.try(ctx, func(ctx context.Context) error {
			_, err := r.relay.js.Publish(ctx, r.relay.subject(c.subject()), sealed, jetstream.WithMsgID(c.subject()))
			return err
		})
	})
	return invitation, err
}

// Join uses up an invitation and syncs. If that is cut off, the next sync carries on.
func (r *Replica) Join(ctx context.Context, request control.Pairing) (control.Synced, error) {
	c, err := parseCode(request.Way)
	if err != nil {
		return control.Synced{}, err
	}
	return r.do(func() error {
		ticket, signer := c.ticket()
		if r.me != nil && ticket.Equal(r.me.Member.Ticket) {
			return r.round(ctx)
		} else if r.inGroup() && (r.me.Group != c.Group || !errors.Is(r.round(ctx), errRemoved)) {
			return errors.New("this device is in a group already: `orkas sync leave` takes it out")
		}
		me, err := newIdentity(c.Hub, c.Group, deviceName(request.Name))
		if err == nil {
			err = r.visit(ctx, me)
		}
		if err != nil {
			return err
		}
		p, err := r.relay.collect(ctx, c)
		if err != nil {
			return err
		}
		me.Anchor, me.Inherited, me.Member.Sponsor, me.Member.Voucher = p.Anchor, p.Keys, p.Sponsor, p.Voucher
		me.Member.Ticket, me.Member.Proof = ticket, ed25519.Sign(signer, me.Member.keys())
		if err = r.startOver(me, roster{}); err == nil {
			err = r.round(ctx)
		}
		if errors.Is(err, errVoid) || errors.Is(err, errFull) {
			return errors.Join(err, r.startOver(nil, nil))
		}
		return err
	})
}

// collect takes an invitation's parcel off the hub.
func (r *relay) collect(ctx context.Context, c code) (p parcel, err error) {
	stream, err := r.stream(ctx, r.invitationStream())
	if err != nil {
		return p, err
	}
	var message *jetstream.RawStreamMsg
	err = r.try(ctx, func(ctx context.Context) (err error) {
		message, err = stream.GetLastMsgForSubject(ctx, r.subject(c.subject()))
		return err
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return p, errSpent
	} else if err != nil {
		return p, err
	}
	// Of two devices that get this far, the log admits only the first. A parcel that stays expires.
	_ = stream.SecureDeleteMsg(ctx, message.Sequence)
	plain, err := decrypt(c.derive("parcel"), message.Data, nil)
	if err != nil || json.Unmarshal(plain, &p) != nil {
		return p, errors.New("the invitation has been altered on the hub: make another with `orkas sync invite`")
	} else if time.Now().After(p.Expires) {
		return p, errSpent
	}
	return p, nil
}
