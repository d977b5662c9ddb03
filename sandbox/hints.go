package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

// diagnose guesses from a failed command's output whether the sandbox was the cause.
func diagnose(output string, spec *cellSpec) (blocked Access, hint string) {
	output = strings.ToLower(output)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(output, strings.ToLower(phrase)) })
	}
	names := func(paths []string) bool {
		return slices.ContainsFunc(paths, func(path string) bool {
			relative, err := filepath.Rel(spec.Workspace, path)
			return says(path) || err == nil && says(relative)
		})
	}
	denied := says("read-only file system", "permission denied", "operation not permitted", "resource busy")
	startup := slices.DeleteFunc(spec.Rules.paths(private), func(path string) bool {
		return !slices.ContainsFunc(startupInHome, func(name string) bool { return strings.HasSuffix(path, name) })
	})
	const askForNetwork = `Run it again with access: "network" to ask the user.`
	switch {
	case spec.Mechanism == None:
	case !spec.Access.Network && says("network is unreachable", "enetunreach", "could not resolve", "couldn't resolve", "name resolution",
		"name or service not known", "eai_again", " enotfound", "unknownhost", "dial udp", "goproxy=off", "enotcached", "no matching distribution"):
		return Access{Network: true}, "The sandbox probably blocked this: the command had no network. " + askForNetwork
	case !spec.Access.Network && says("connection refused", "econnrefused", "couldn't connect", "could not connect", "failed to connect"):
		return Access{Network: true}, "The sandbox may be the cause: the command could not reach servers outside it, this machine's included. " + askForNetwork
	case denied && !spec.Access.Guarded && (names(append(spec.Rules.paths(guarded), startup...)) || says("config file") && says("git") || says("busy") && names(spec.Rules.pinned())):
		return Access{Guarded: true}, `The sandbox probably blocked this: git's hooks and settings and shell start-up files are guarded. ` +
			`Run it again with access: "guarded" to ask the user.`
	case (denied || says("no such file")) && !says(spec.Temp, spec.Cache) && names(spec.Rules.paths(private)):
		return Access{}, "The sandbox blocked this: the user's credentials and Orkas's own files are out of reach. Do the job without them."
	case denied && says(".sock", "socket", "dial unix"):
		return Access{}, "The sandbox probably blocked this: Unix sockets outside it, such as Docker's, are out of reach. Tell the user what to run."
	case denied:
		return Access{}, "The sandbox may be the cause: commands write only in the workspace, granted folders and $TMPDIR. " +
			"For another folder, ask the user to run `orkas grant add FOLDER`."
	}
	return Access{}, ""
}
