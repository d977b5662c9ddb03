package risk

import (
	"net/netip"
	"slices"
	"strings"
)

const (
	curlValued = "-A -b -c -C -d -D -e -E -F -H -K -m -o -r -T -u -w -x -X -y -Y -z --cacert --cert --config --connect-timeout " +
		"--connect-to --cookie --cookie-jar --data --data-ascii --data-binary --data-raw --data-urlencode --dump-header --form " +
		"--form-string --header --json --key --limit-rate --max-filesize --max-redirs --max-time --noproxy --oauth2-bearer --output " +
		"--output-dir --proto --proxy --range --referer --request --resolve --retry --retry-delay --retry-max-time --unix-socket " +
		"--upload-file --url --user --user-agent --write-out"
	// curlPlain and wgetPlain are the options that send nothing but the address.
	curlPlain = "-f -i -I -L -m -o -O -s -S -v -w --compressed --connect-timeout --fail --head --include --location --max-time " +
		"--output --remote-name --retry --show-error --silent --verbose --write-out"
	wgetValued = "-a -e -i -o -O -P -t -T -U -w --body-data --directory-prefix --header --input-file --method --output-document " +
		"--post-data --post-file --timeout --tries --user-agent"
	wgetPlain   = "-c -O -P -q -S -t -T --continue --directory-prefix --output-document --quiet --spider --timeout --tries"
	rsyncValued = "-e -f --exclude --exclude-from --filter --include --rsh"
)

// network reads a program that can reach other machines, and reports whether this use does.
// One that is missed here gets no network, so doubt need not ask.
func (a *assessor) network(name string, words []string) bool {
	args := words[1:]
	var hosts []string
	switch name {
	case "curl":
		o := parse(args, curlValued)
		return a.download(words, o, curlPlain, o.values("-o --output"), o.values("--url -x --proxy"), o.has("-K --config"))
	case "wget":
		o := parse(args, wgetValued)
		return a.download(words, o, wgetPlain, o.values("-O --output-document -P --directory-prefix"), nil, o.has("-i --input-file"))
	case "ssh", "sftp", "mosh":
		o := parseLeading(args, "-b -c -D -E -e -F -i -J -L -l -m -O -o -P -p -Q -R -S -W -w")
		hosts = append(o.values("-J"), o.operand(0))
	case "nc", "ncat", "netcat", "telnet", "ftp", "ping", "ping6", "traceroute", "whois":
		if o := parse(args, "-c -e -i -p -q -s -W -w -x"); !o.has("-l --listen") {
			hosts = []string{o.operand(0)}
		}
	case "dig", "nslookup", "host":
		hosts = parse(args, "").operands
	case "scp", "rsync":
		for _, operand := range parse(args, rsyncValued+" -o").operands {
			hosts = append(hosts, remoteHost(operand))
		}
	case "socat":
		for _, arg := range args {
			if kind, address, _ := strings.Cut(arg, ":"); in(strings.TrimSuffix(strings.ToLower(kind), "-connect"), "tcp tcp4 tcp6 udp udp4 udp6 ssl openssl") {
				hosts = append(hosts, address)
			}
		}
	case "openssl":
		if i := slices.Index(args, "-connect"); i >= 0 {
			hosts = args[i+1 : min(i+2, len(args))]
		}
	default:
		reason := remoteTool(name, args)
		if reason != "" {
			a.Opaque = true
			a.concern(Network, a.spell(words...), reason)
		}
		return reason != ""
	}
	return a.connect(hosts, words...)
}

// connect asks about the very command, if any of its addresses is on another machine.
func (a *assessor) connect(addresses []string, words ...string) (remote bool) {
	a.Opaque = true
	subject := a.spell(words...)
	if a.stdin != "" {
		subject += " < " + vague
	}
	for _, address := range addresses {
		if host := hostOf(address); !loopback(host) {
			a.concern(Network, subject, "connects to "+shorten(readable(quote(host))))
			return true
		}
	}
	return false
}

// download lets one approval cover a host's pages, as long as nothing but their addresses is sent.
func (a *assessor) download(words []string, o options, plain string, outputs, addresses []string, listed bool) bool {
	a.write(slices.DeleteFunc(outputs, func(file string) bool { return file == "-" })...)
	if addresses = append(addresses, o.operands...); listed {
		addresses = append(addresses, unknown)
	}
	sends := slices.ContainsFunc(o.given, func(given option) bool { return !in(given.name, plain) })
	if sends || slices.ContainsFunc(addresses, varies) {
		return a.connect(addresses, words...)
	}
	a.Opaque = true
	remote := false
	for _, address := range addresses {
		if host := hostOf(address); !loopback(host) {
			a.concern(Network, quote(words[0])+" "+quote(host), "downloads from "+shorten(readable(quote(host))))
			remote = true
		}
	}
	return remote
}

// hostOf returns the host of a URL, or of [user@]host[:port].
func hostOf(address string) string {
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		address = rest
	}
	address = strings.ReplaceAll(address, wild, "")
	if i := strings.IndexAny(address, "/?#"); i >= 0 {
		address = address[:i]
	}
	address = strings.ToLower(address[strings.LastIndex(address, "@")+1:])
	if inside, ok := strings.CutPrefix(address, "["); ok {
		address, _, _ = strings.Cut(inside, "]")
	} else if _, err := netip.ParseAddr(address); err != nil {
		address, _, _ = strings.Cut(address, ":")
	}
	return strings.TrimSuffix(address, ".")
}

// remoteHost returns the host of scp's host:path, and nothing for a local path.
func remoteHost(operand string) string {
	if i := strings.IndexAny(operand, ":/"); i > 0 && operand[i] == ':' {
		return hostOf(operand)
	}
	return ""
}

// loopback reports whether the sandbox's own network serves host. It does when there is none.
func loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") ||
		err == nil && (address.IsLoopback() || address.IsUnspecified())
}
