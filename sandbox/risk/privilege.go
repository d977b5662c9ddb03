package risk

import (
	"slices"
	"strings"
)

func (a *assessor) privilege(name string, words []string) {
	reason := ""
	switch name {
	case "sudo", "doas", "su", "pkexec", "runuser", "sudoedit", "run0", "setpriv", "newgrp", "sg":
		reason = "runs as another user"
	case "mount", "umount", "chroot", "nsenter", "unshare", "losetup", "swapon", "swapoff":
		if len(words) > 1 {
			reason = "changes mounts or namespaces"
		}
	case "setcap", "modprobe", "insmod", "rmmod", "iptables", "nft", "reboot", "shutdown", "poweroff", "halt",
		"useradd", "usermod", "userdel", "adduser", "groupadd", "passwd", "chpasswd", "visudo", "crontab", "systemctl", "launchctl":
		reason = "administers the system"
	case "chmod", "install":
		o := parse(words[1:], "-m --mode")
		if name == "chmod" && setsID(o.operand(0)) || slices.ContainsFunc(o.values("-m --mode"), setsID) {
			reason = "makes a file run as its owner or group"
		}
	}
	if reason != "" {
		a.concern(Privilege, a.spell(words...), reason)
	}
}

func setsID(mode string) bool {
	if numeric(mode) {
		return len(mode) >= 4 && mode[len(mode)-4] >= '2'
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if i := strings.IndexAny(clause, "+="); i >= 0 && strings.Contains(clause[i:], "s") {
			return true
		}
	}
	return false
}
