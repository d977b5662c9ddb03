package replica

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"io"

	"filippo.io/age"
	"golang.org/x/crypto/chacha20poly1305"

	"orkas/internal/home"
	"orkas/internal/hub"
	"orkas/internal/secrets"
)

// identity is a device's secrets. Its private keys never leave it.
type identity struct {
	Hub    hub.Address
	Group  string
	Name   string
	Member member
	Signer ed25519.PrivateKey
	Opener string
	// Anchor is the hash of the first record of the log that it was invited to, and Inherited
	// has that log's keys from before it joined, by the hashes of their sealed forms.
	Anchor    string
	Inherited map[string][]byte
}

func (r *Replica) secret() secrets.File[*identity] {
	return secrets.File[*identity]{Store: secrets.Open(r.Home), Name: home.SyncSecret}
}

// become stores the identity, or with nil removes it.
func (r *Replica) become(me *identity) error {
	err := r.secret().Update(func(stored **identity) error { *stored = me; return nil })
	if err == nil {
		r.me, r.named = me, false
		r.setPaired(me != nil)
	}
	return err
}

func newIdentity(address hub.Address, group, name string) (*identity, error) {
	public, private, err := ed25519.GenerateKey(nil)
	opener, openerErr := age.GenerateX25519Identity()
	if err := errors.Join(err, openerErr); err != nil {
		return nil, err
	}
	return &identity{
		Hub: address, Group: group, Name: name, Signer: private, Opener: opener.String(),
		Member: member{Signer: public, Recipient: opener.Recipient().String()},
	}, nil
}

func randomKey() []byte {
	key := make([]byte, chacha20poly1305.KeySize)
	rand.Read(key)
	return key
}

// newEpoch returns a new key, sealed to each device that is in the group, save one.
func newEpoch(members roster, except string) ([]byte, error) {
	var recipients []age.Recipient
	for id, m := range members {
		if m.Removed || id == except {
			continue
		}
		recipient, err := age.ParseX25519Recipient(m.Recipient)
		if err != nil {
			return nil, err
		}
		recipients = append(recipients, recipient)
	}
	var sealed bytes.Buffer
	plain, err := age.Encrypt(&sealed, recipients...)
	if err != nil {
		return nil, err
	}
	_, err = plain.Write(randomKey())
	err = errors.Join(err, plain.Close())
	return sealed.Bytes(), err
}

// unseal returns an epoch's key, or nil if it was not meant for this device.
func (r *Replica) unseal(sealed []byte) []byte {
	name := digest(sealed)
	if key := r.me.Inherited[name]; key != nil {
		return key
	} else if key := r.keys[name]; key != nil {
		return key
	}
	opener, err := age.ParseX25519Identity(r.me.Opener)
	if err != nil {
		return nil
	}
	plain, err := age.Decrypt(bytes.NewReader(sealed), opener)
	if err != nil {
		return nil
	}
	key, err := io.ReadAll(plain)
	if err != nil || len(key) != chacha20poly1305.KeySize {
		return nil
	}
	r.keys[name] = key
	return key
}

func (r *Replica) currentKey() []byte { return r.unseal(r.state.Log.Keys[len(r.state.Log.Keys)-1]) }

// encrypt is XChaCha20-Poly1305 with a random nonce in front.
func encrypt(key, plain, context []byte) ([]byte, error) {
	cipher, err := chacha20poly1305.NewX(key)
	if err != nil {
		return nil, err
	}
	nonce := randomKey()[:cipher.NonceSize()]
	return cipher.Seal(nonce, nonce, plain, context), nil
}

func decrypt(key, sealed, context []byte) ([]byte, error) {
	cipher, err := chacha20poly1305.NewX(key)
	if err != nil {
		return nil, err
	} else if len(sealed) < cipher.NonceSize() {
		return nil, io.ErrUnexpectedEOF
	}
	return cipher.Open(nil, sealed[:cipher.NonceSize()], sealed[cipher.NonceSize():], context)
}
