package sandbox

import (
	"fmt"
	"strings"
)

const seatbeltProgram = "/usr/bin/sandbox-exec"

const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.logger") (global-name "com.apple.system.notification_center") (global-name "com.apple.FSEvents"))
(allow file-read*)
(deny file-read-data (regex #"^/dev/(ttys|r?disk)"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow file-read-data file-write-data file-ioctl (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket (socket-domain AF_ROUTE) (socket-domain AF_SYSTEM))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltProfile returns a cell's profile for macOS. There the last rule that matches decides, as with ours.
func seatbeltProfile(spec *cellSpec) string {
	var profile strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	add := func(format, path string) { fmt.Fprintf(&profile, format+"\n", `"`+quote.Replace(path)+`"`) }
	profile.WriteString(seatbeltBase)
	if spec.Access.Network {
		profile.WriteString(seatbeltNetwork)
	}
	for _, r := range spec.Rules.with(writable, own(spec.Temp), own(spec.Cache)) {
		switch r.Reach {
		case writable:
			add("(allow file-read* file-write* (subpath %s))", r.Path)
		case readable:
			add("(allow file-read* (subpath %s))", r.Path)
		case private:
			// Folders stay passable, since what commands may use can lie under them.
			add("(deny file-read* file-write* (subpath %s))", r.Path)
			add("(allow file-read-metadata (require-all (subpath %s) (vnode-type DIRECTORY)))", r.Path)
		default:
			add("(deny file-write* (subpath %s))", r.Path)
		}
	}
	for _, dir := range spec.Rules.pinned() {
		add("(deny file-write-unlink (literal %s))", dir)
	}
	profile.WriteString("(allow system-socket (socket-domain AF_UNIX))\n")
	add("(allow network-bind network-inbound network-outbound (subpath %s))", own(spec.Temp))
	return profile.String()
}
