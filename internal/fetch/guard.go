package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// nextAddressDelay is how long one of a host's addresses is tried alone.
const nextAddressDelay = 300 * time.Millisecond

// guarded returns a transport for one request, which can dial only the proxy or the addresses that were checked.
func (c Client) guarded(ctx context.Context, target *url.URL, permission Permission) (*http.Transport, error) {
	host := target.Hostname()
	if permission == NotAllowed {
		return nil, &NotAllowedError{URL: target.String(), Host: host}
	}
	if c.Dial == nil {
		c.Dial = new(net.Dialer).DialContext
	}
	proxy, err := proxyFor(c.Proxy, target)
	if err != nil {
		return nil, err
	}
	addresses, err := c.resolve(ctx, host)
	switch {
	case err == nil:
	case proxy == nil || ctx.Err() != nil:
		return nil, fmt.Errorf("could not find the host %s: %w", host, err)
	case permission != AllowedPrivate:
		// The proxy may know the name, but nothing here can tell where it leads.
		return nil, &PrivateError{URL: target.String(), Host: host}
	}
	if i := slices.IndexFunc(addresses, func(a netip.Addr) bool { return !public(a) }); i >= 0 && permission != AllowedPrivate {
		return nil, &PrivateError{URL: target.String(), Host: host, Address: addresses[i].Unmap()}
	}
	transport := newTransport(proxy)
	transport.DialContext = c.Dial
	if proxy == nil {
		transport.DialContext = func(_ context.Context, _, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return c.dialFirst(ctx, addresses, port)
		}
	}
	return transport, nil
}

func proxyFor(choose func(*url.URL) (*url.URL, error), target *url.URL) (*url.URL, error) {
	if choose == nil {
		return nil, nil
	}
	proxy, err := choose(target)
	if err != nil {
		// The cause would quote the setting, with any password in it.
		return nil, errors.New("the proxy setting is not valid: check HTTPS_PROXY and HTTP_PROXY")
	}
	return proxy, nil
}

func newTransport(proxy *url.URL) *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyURL(proxy),
		ForceAttemptHTTP2:      true,
		DisableKeepAlives:      true,
		TLSHandshakeTimeout:    timeLimit,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

func (c Client) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	if Private(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	if c.Resolve == nil {
		return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	return c.Resolve(ctx, "ip", host)
}

// dialFirst returns the first connection to be made, so that an address which drops packets costs little.
func (c Client) dialFirst(ctx context.Context, addresses []netip.Addr, port string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	connected, failed := make(chan net.Conn), make(chan error, len(addresses))
	err := errors.New("the host has no address")
	for pending := 0; pending > 0 || len(addresses) > 0; {
		if len(addresses) > 0 {
			go func(address netip.Addr) {
				conn, err := c.Dial(ctx, "tcp", net.JoinHostPort(address.Unmap().String(), port))
				if err != nil {
					failed <- err
					return
				}
				select {
				case connected <- conn:
				case <-ctx.Done():
					_ = conn.Close()
				}
			}(addresses[0])
			addresses, pending = addresses[1:], pending+1
		}
		select {
		case conn := <-connected:
			return conn, nil
		case err = <-failed:
			pending--
		case <-time.After(nextAddressDelay):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, err
}
