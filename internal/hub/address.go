package hub

import (
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"unicode"

	"orkas/internal/certificate"
)

const (
	defaultPort = "4222"
	// maxServers keeps text that is no URL from being dialled word by word.
	maxServers = 64
)

// Address is all that a client needs to reach a hub or a NATS cluster. It is a secret, and works on any machine.
type Address struct {
	// Servers are each host:port.
	Servers []string `json:"servers"`
	// User without a Password is a token.
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	// TLS is implied by Pin, by CA, and by any server that is not on loopback.
	TLS bool `json:"tls,omitempty"`
	// Pin is the SHA-256 of the server's public key, which is then all that is checked.
	Pin string `json:"pin,omitempty"`
	// CA holds, as PEM, the authorities to trust in place of the system's.
	CA string `json:"ca,omitempty"`
}

// errNotURL leaves out the text, which may hold a password.
var errNotURL = errors.New("that is not a hub's URL: give the one that `orkas hub` printed, or nats://USER:PASSWORD@HOST:PORT, " +
	"with commas between a cluster's servers and any punctuation in the password percent-encoded")

// ParseAddress reads nats:// or tls:// URLs separated by commas. Any one of
// them may carry the credentials, and ?pin=HASH or ?ca=FILE.
func ParseAddress(text string) (a Address, _ error) {
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\ufeff' || unicode.IsSpace(r) }) {
		if field = strings.Trim(field, `"'`); !strings.Contains(field, "://") {
			field = "nats://" + field
		}
		u, err := url.Parse(field)
		if err != nil || u.Scheme != "nats" && u.Scheme != "tls" || u.Hostname() == "" || len(u.Path) > 1 || u.Fragment != "" {
			return Address{}, errNotURL
		} else if len(a.Servers) == maxServers {
			return Address{}, fmt.Errorf("a URL names up to %d servers: give a few of the cluster's, which announce the others", maxServers)
		} else if err := a.add(u); err != nil {
			return Address{}, err
		}
	}
	if len(a.Servers) == 0 {
		return Address{}, errNotURL
	}
	return a, nil
}

func (a *Address) add(u *url.URL) error {
	a.Servers, a.TLS = append(a.Servers, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))), a.TLS || u.Scheme == "tls"
	if u.User != nil {
		password, _ := u.User.Password()
		if a.User != "" && (a.User != u.User.Username() || a.Password != password) {
			return errors.New("the URLs have different credentials: give the same for each server, or only for the first")
		}
		a.User, a.Password = u.User.Username(), password
	}
	for name, values := range u.Query() {
		switch name {
		case "pin":
			if hash, err := base64.RawURLEncoding.DecodeString(values[0]); err != nil || len(hash) != sha256.Size {
				return errors.New("the URL's pin is cut short or mistyped: copy the whole URL again")
			}
			a.Pin = values[0]
		case "ca":
			pem, err := certificate.Read(values[0])
			if err != nil {
				return fmt.Errorf("the URL's ca cannot be read: %w", err)
			}
			if a.CA = certificatesIn(pem); a.CA == "" {
				return fmt.Errorf("%s holds no certificate: give the authority's, as PEM", values[0])
			}
		default:
			return errors.New("a hub's URL takes only ?pin=HASH or ?ca=FILE")
		}
	}
	return nil
}

// String names the servers, and no credentials.
func (a Address) String() string { return strings.Join(a.Servers, ",") }

// URL is the address as ParseAddress reads it, with the credentials and without the CA.
func (a Address) URL() string {
	urls := make([]string, len(a.Servers))
	for i, server := range a.Servers {
		u := url.URL{Scheme: "nats", Host: server}
		if a.secure() {
			u.Scheme = "tls"
		}
		if a.Password != "" {
			u.User = url.UserPassword(a.User, a.Password)
		} else if a.User != "" {
			u.User = url.User(a.User)
		}
		if a.Pin != "" {
			u.RawQuery = "pin=" + a.Pin
		}
		urls[i] = u.String()
	}
	return strings.Join(urls, ",")
}

func (a Address) secure() bool {
	for _, server := range a.Servers {
		if !onLoopback(server) {
			return true
		}
	}
	return a.TLS || a.Pin != "" || a.CA != ""
}

func onLoopback(hostPort string) bool {
	host, _, _ := net.SplitHostPort(hostPort)
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func pinOf(certificate *x509.Certificate) string {
	hash := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return base64.RawURLEncoding.EncodeToString(hash[:])
}
