package fetch

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

const maxURLBytes = 16 << 10

// Host returns the name to ask the user about: in lower case and ASCII, without a port or a final dot.
func Host(address string) (string, error) {
	target, err := parse(address)
	if err != nil {
		return "", err
	}
	return target.Hostname(), nil
}

// Private reports, without DNS, whether a result of Host is this machine or a private address.
func Private(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !public(address)
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// parse returns a URL whose host is normalised, so that what was asked about is what is dialled.
func parse(address string) (*url.URL, error) {
	if len(address) > maxURLBytes {
		return nil, fmt.Errorf("the URL is longer than %d KiB", maxURLBytes>>10)
	}
	target, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the URL is not valid: %w", errors.Unwrap(err))
	case target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "":
		return nil, errors.New("give a URL that starts with https:// or http:// and names a host")
	case target.User != nil:
		return nil, errors.New("the URL holds a user name or password: give it without them")
	}
	host, err := normalise(target.Hostname())
	if err != nil {
		return nil, fmt.Errorf("the host %q is not valid: %w", target.Hostname(), err)
	}
	port := target.Port()
	if _, err := strconv.ParseUint(port, 10, 16); port != "" && err != nil {
		return nil, fmt.Errorf("the port %s is above 65535", port)
	}
	target.Host = strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	// A space in a query would end the request line.
	target.RawQuery = strings.ReplaceAll(target.RawQuery, " ", "%20")
	return target, nil
}

func normalise(host string) (string, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.String(), nil
	}
	// Real names hold underscores and double hyphens, which the strict profile refuses.
	profile := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	host, err := profile.ToASCII(host)
	if err != nil {
		return "", err
	}
	host = strings.TrimSuffix(host, ".")
	last := host[strings.LastIndex(host, ".")+1:]
	if last == "" || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", errors.New("a name has only letters, digits, hyphens and dots")
	}
	// Some resolvers and proxies read 2130706433, 0x7f.1 and 127.1 as addresses.
	if _, err := netip.ParseAddr(host); err != nil && (strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")) {
		return "", errors.New("write an address as four decimal numbers")
	}
	return host, nil
}

// public reports whether an address is on the internet at large.
func public(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	within := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if netip.MustParsePrefix(prefix).Contains(address) {
				return true
			}
		}
		return false
	}
	raw := address.As16()
	switch {
	case address.Is4():
		// Beyond the usual: this network, carrier NAT, protocol assignments, benchmarking and reserved.
		return address.IsGlobalUnicast() && !address.IsPrivate() &&
			!within("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4")
	case within("64:ff9b::/96"):
		// NAT64 and 6to4 lead to the IPv4 address that they hold.
		return public(netip.AddrFrom4([4]byte(raw[12:])))
	case within("2002::/16"):
		return public(netip.AddrFrom4([4]byte(raw[2:6])))
	}
	teredo := within("2001::/32")
	return within("2000::/3") && !teredo
}
