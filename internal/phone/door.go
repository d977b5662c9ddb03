package phone

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"orkas/internal/certificate"
)

// DefaultPort stays the same from run to run, so that a phone's bookmark does.
const DefaultPort = "8743"

// Options say how phones reach this machine. With none, they do so over the local network.
type Options struct {
	// Listen is host:port, and URL what phones open if that is something else, such as a tunnel.
	Listen, URL       string
	CertFile, KeyFile string
}

// Door is the port for phones. It speaks TLS, unless it is on loopback behind a tunnel.
type Door struct {
	net.Listener
	// Origin is what phones open.
	Origin *url.URL
	// Fingerprint is the SHA-256 of a certificate of our own making, by which a user can check it.
	Fingerprint string
}

// Listen opens the door, and has later invitations lead to it.
func (b Book) Listen(o Options) (_ *Door, err error) {
	d := &Door{}
	if o.URL != "" {
		if d.Origin, err = parseOrigin(o.URL); err != nil {
			return nil, err
		}
	}
	if o.Listen == "" {
		host := "127.0.0.1"
		if o.URL == "" || o.CertFile != "" {
			if host, err = localAddress(); err != nil {
				return nil, err
			}
		}
		o.Listen = net.JoinHostPort(host, DefaultPort)
	}
	plain, err := net.Listen("tcp", o.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w: give --remote-listen another HOST:PORT", err)
	}
	d.Listener = plain
	if address := plain.Addr().(*net.TCPAddr); !address.IP.IsLoopback() || o.URL == "" || o.CertFile != "" {
		err = b.secure(d, address, o)
	}
	if err == nil {
		err = b.update(func(e *entries) error { e.Origin = d.Origin.String(); return nil })
	}
	if err != nil {
		return nil, errors.Join(err, plain.Close())
	}
	return d, nil
}

// IsNamed reports whether a Host header names the door: as phones do, or as a tunnel does that gives the address it forwards to.
func (d *Door) IsNamed(host string) bool {
	address := d.Addr().(*net.TCPAddr)
	host = strings.ToLower(host)
	return strings.TrimSuffix(host, ":443") == d.Origin.Host || host == address.String() ||
		address.IP.IsLoopback() && host == "localhost:"+strconv.Itoa(address.Port)
}

func (b Book) secure(d *Door, address *net.TCPAddr, o Options) (err error) {
	if d.Origin == nil {
		host, _, _ := net.SplitHostPort(o.Listen)
		if address.IP.IsUnspecified() {
			if host, err = localAddress(); err != nil {
				return err
			}
		}
		if d.Origin, err = parseOrigin(net.JoinHostPort(host, strconv.Itoa(address.Port))); err != nil {
			return err
		}
	}
	var pair tls.Certificate
	if o.CertFile != "" {
		if pair, err = certificate.Load(o.CertFile, o.KeyFile); err != nil {
			return err
		} else if err := pair.Leaf.VerifyHostname(d.Origin.Hostname()); err != nil {
			return fmt.Errorf("phones would refuse the certificate (%w): give its name in --remote-url", err)
		}
	} else if pair, err = b.ownCertificate(d.Origin.Hostname()); err != nil {
		return err
	} else {
		d.Fingerprint = fmt.Sprintf("% X", sha256.Sum256(pair.Leaf.Raw))
	}
	d.Listener = tls.NewListener(d.Listener, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}})
	return nil
}

// parseOrigin returns a URL as browsers write it in an Origin header.
func parseOrigin(typed string) (*url.URL, error) {
	if typed = strings.ToLower(strings.TrimSpace(typed)); !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || len(u.Path) > 1 || u.RawQuery != "" {
		return nil, errors.New("the URL for phones must be https://HOST or https://HOST:PORT, with no path")
	}
	return &url.URL{Scheme: "https", Host: strings.TrimSuffix(u.Host, ":443")}, nil
}

// localAddress is this machine's on a private network, passing over those of its containers and virtual machines.
func localAddress() (string, error) {
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		inner := slices.ContainsFunc([]string{"docker", "br-", "veth", "vEthernet", "virbr", "vmnet", "bridge", "cni", "podman", "lxc", "lxd"},
			func(prefix string) bool { return strings.HasPrefix(each.Name, prefix) })
		addresses, _ := each.Addrs()
		for _, address := range addresses {
			if prefix, _ := netip.ParsePrefix(address.String()); !inner && each.Flags&net.FlagRunning != 0 && prefix.Addr().Is4() && prefix.Addr().IsPrivate() {
				return prefix.Addr().String(), nil
			}
		}
	}
	return "", cmp.Or(err, errors.New("this machine has no address on a private network: give one in --remote-listen, or a tunnel's in --remote-url"))
}
