package phone

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func invited(t *testing.T, b Book) (token string) {
	t.Helper()
	if err := b.update(func(e *entries) error { e.Origin = "https://desk.test"; return nil }); err != nil {
		t.Fatal(err)
	}
	invitation, err := b.Invite()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimPrefix(invitation.URL, "https://desk.test/?token=")
}

func TestAnInvitationExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := Book{t.TempDir()}
		replaced, late := invited(t, b), invited(t, b)
		if _, err := b.Pair(replaced, "", Pass{}); err == nil {
			t.Error("a replaced link paired")
		}
		time.Sleep(InvitationLife)
		if _, err := b.Pair(late, "", Pass{}); err == nil {
			t.Error("an expired link paired")
		}
	})
}

func TestAnInvitationPairsOnePhone(t *testing.T) {
	b := Book{t.TempDir()}
	token := invited(t, b)
	var winner atomic.Pointer[Pass]
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if pass, err := b.Pair(token, "Mozilla/5.0 (Linux; Android 16)", Pass{}); err == nil && winner.Swap(&pass) != nil {
				t.Error("two phones paired")
			}
		})
	}
	racers.Wait()
	pass := *winner.Load()
	if stored, _ := os.ReadFile(b.path()); strings.Contains(string(stored), pass.Cookie) || strings.Contains(string(stored), pass.Secret) {
		t.Error("the pass is stored")
	}
	if _, whole := b.Admits(pass); !whole || b.Revoke("") == nil || b.Revoke("android") != nil {
		t.Error("the phone is not admitted, or not revoked by its name")
	} else if known, _ := b.Admits(pass); known {
		t.Error("a revoked phone is admitted")
	}
}

func TestDoors(t *testing.T) {
	b := Book{t.TempDir()}
	open := func(o Options) (*Door, error) {
		o.Listen = "127.0.0.1:0"
		d, err := b.Listen(o)
		if err == nil {
			err = d.Close()
		}
		return d, err
	}
	first, _ := open(Options{})
	if second, err := open(Options{}); err != nil || first.Fingerprint == "" || second.Fingerprint != first.Fingerprint {
		t.Errorf("the certificate is not kept: %v", err)
	}
	if d, err := open(Options{URL: " HTTPS://Desk.Test:443/"}); err != nil || d.Origin.String() != "https://desk.test" || d.Fingerprint != "" {
		t.Errorf("behind a tunnel: %+v, %v", d, err)
	}
	both := filepath.Join(b.dir, "certificate.pem")
	if d, err := open(Options{CertFile: both, KeyFile: both}); err != nil || d.Fingerprint != "" {
		t.Errorf("with the user's certificate: %+v, %v", d, err)
	}
	for _, o := range []Options{{URL: "http://desk.test"}, {URL: "https://desk.test/orkas"}, {URL: "desk.test", CertFile: both, KeyFile: both}, {CertFile: both, KeyFile: b.path()}} {
		if _, err := open(o); err == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}
