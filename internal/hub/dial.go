package hub

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
)

const dialTimeout = 10 * time.Second

// ErrRefused is wrapped by Dial's error when the server does not accept the credentials.
var ErrRefused = errors.New("refuses the credentials")

// ErrUnreachable is wrapped by Dial's error when trying again later may help.
var ErrUnreachable = errors.New("cannot be reached")

var errWrongPin = errors.New("its certificate is not the one that the URL pins")

// Dial connects to a hub or a NATS cluster, and from then on reconnects for as
// long as it takes. While it is away a publish fails, and is not kept for later.
// Credentials leave this machine only over TLS. The options given override Dial's.
func Dial(a Address, options ...nats.Option) (*nats.Conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	own := []nats.Option{
		nats.Name("orkas"), nats.SetCustomDialer(greeter{dialer}), nats.Timeout(dialTimeout),
		nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.ReconnectJitter(250*time.Millisecond, time.Second),
		nats.ReconnectBufSize(-1), nats.PingInterval(10 * time.Second), nats.MaxPingsOutstanding(3),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default one prints
	}
	if a.Password != "" {
		own = append(own, nats.UserInfo(a.User, a.Password))
	} else if a.User != "" {
		own = append(own, nats.Token(a.User))
	}
	if a.secure() {
		own = append(own, nats.Secure(a.TLSConfig()))
	} else {
		dialer.Control = keepToLoopback
	}
	conn, err := nats.Connect(a.String(), append(own, options...)...)
	if err != nil {
		return nil, a.explain(err)
	}
	return conn, nil
}

// keepToLoopback is for a connection without TLS: a cluster may announce servers elsewhere, and a name may lead anywhere.
func keepToLoopback(_, address string, _ syscall.RawConn) error {
	if !onLoopback(address) {
		return fmt.Errorf("%s is not on loopback, and so needs a tls:// URL", address)
	}
	return nil
}

// TLSConfig checks a server by the address's pin, or else its CA, or else the system's authorities.
func (a Address) TLSConfig() *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if a.Pin != "" {
		config.InsecureSkipVerify = true // the pin stands in for the chain and the name
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if pinOf(state.PeerCertificates[0]) != a.Pin {
				return errWrongPin
			}
			return nil
		}
	} else if a.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(a.CA))
	}
	return config
}

func (a Address) explain(err error) error {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return fmt.Errorf("the hub at %s %w: ask its operator for your URL", a, ErrRefused)
	case errors.Is(err, nats.ErrMaxAccountConnectionsExceeded):
		return fmt.Errorf("the hub at %s %w, since you have as many connections as it allows: stop a node or a live sync", a, ErrUnreachable)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("the server at %s offers no TLS, so no credentials were sent: give it a certificate, or reach it through a tunnel to loopback with a nats:// URL", a)
	case errors.Is(err, errWrongPin):
		return fmt.Errorf("the server at %s is not trusted (%w): ask the hub's operator for the current URL", a, errWrongPin)
	case unverified:
		return fmt.Errorf("the server at %s is not trusted (%w): use the whole URL that the hub printed, or add ?ca=FILE to it", a, err)
	}
	return fmt.Errorf("the hub at %s %w (%w): check that it is running, and its address", a, ErrUnreachable, err)
}
