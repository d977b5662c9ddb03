package sandbox

import (
	"os"
	"slices"
	"sync/atomic"
)

// Mechanism names the way in which the kernel confines commands.
type Mechanism string

// The mechanisms. Under None, each command needs Access.Unconfined.
const (
	Namespaces Mechanism = "namespaces"
	Landlock   Mechanism = "landlock"
	Seatbelt   Mechanism = "seatbelt"
	None       Mechanism = "none"
)

// The Landlock versions that brought what the weaker ones lack.
const (
	truncateSince    = 3
	scopesSince      = 6
	unixSocketsSince = 9
)

// Only setting namespaces up tells whether they are allowed, so the first keeper is the probe.
var namespacesWork, namespacesFail atomic.Bool

// Probe returns the mechanism that commands get from a terminal with this
// process's environment. The first call may try one out, in a few milliseconds.
func Probe() Mechanism { return probe(os.Environ()) }

func probe(environ []string) Mechanism {
	if candidate(environ) == Namespaces && !namespacesWork.Load() {
		if keeper, err := startKeeper(Namespaces); err == nil {
			keeper.close()
		}
	}
	return candidate(environ)
}

// candidate is the strongest mechanism that has not been seen to fail.
func candidate(environ []string) Mechanism {
	if hasNamespaces && !namespacesFail.Load() && (!slices.Contains(environ, "ORKAS_SANDBOX=landlock") || fallback() == None) {
		return Namespaces
	}
	return fallback()
}

// Weaknesses says, a sentence each, where the mechanism on this kernel falls short of the strongest.
func (m Mechanism) Weaknesses() (weaknesses []string) {
	switch m {
	case None:
		return []string{"There is no kernel sandbox: every command asks first, and can then do whatever you can."}
	case Seatbelt:
		return []string{
			"Commands can reach this machine's own servers on loopback without asking.",
			"There is no private /tmp: commands must use $TMPDIR.",
			"A process that leaves its process group can outlive its turn.",
		}
	case Landlock:
		weaknesses = []string{
			"All networking asks first, loopback too.",
			"A change to git's hooks or settings is found after the command, not prevented.",
			"There is no private /tmp and no pseudo-terminal, and /dev/shm is shared.",
			"Commands can see other processes' command lines and the names in private folders, and change a file's mode or times outside the workspace.",
		}
		if landlockVersion() < truncateSince {
			weaknesses = append(weaknesses, "Commands can empty a file outside the workspace.")
		}
		if landlockVersion() < scopesSince {
			weaknesses = append(weaknesses, "Commands can signal your other processes.")
		}
	}
	if landlockVersion() == 0 {
		weaknesses = append(weaknesses, "Without Landlock, a command can write to named pipes outside the workspace, and borrow the access of another running command.")
	}
	if landlockVersion() < unixSocketsSince {
		weaknesses = append(weaknesses, "This kernel cannot tell a command's own Unix sockets from others, so commands can open none.")
	}
	return weaknesses
}
