package risk

import (
	"slices"
	"strings"
)

// remoteTool says why a package manager or a service's client needs the network, if it does.
func remoteTool(name string, args []string) string {
	if strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pip") {
		name = strings.TrimRight(name, "0123456789.")
	}
	o := parse(args, "-C --prefix --cwd --dir --directory --project --filter --workspace --manifest-path")
	if o.has("--offline --no-index --help") || len(o.operands) == 0 && o.has("--version -v -V -h") {
		return ""
	}
	if strings.HasPrefix(o.operand(0), "+") {
		// It names a Rust toolchain.
		o.operands = o.from(1)
	}
	verb, verbs := o.operand(0), ""
	versioned := func(word string) bool { return strings.LastIndex(word, "@") > 0 }
	needed := false
	switch name {
	case "python":
		if i := slices.Index(args, "-m"); i >= 0 && i+1 < len(args) && in(args[i+1], "pip pipx uv poetry twine") {
			return remoteTool(args[i+1], args[i+2:])
		}
	case "npm", "pnpm", "yarn", "bun":
		verbs = "install i ci add update up upgrade publish unpublish audit outdated view info search login create dlx"
		needed = name == "yarn" && verb == "" || verb == "init" && len(o.operands) > 1
	case "npx", "bunx":
		// A bare name is nearly always one of the project's own tools.
		own := parseLeading(args, "")
		needed = own.has("-y --yes -p --package") || versioned(verb) || strings.HasPrefix(verb, "create-")
	case "pip", "pipx":
		verbs = "install download wheel index upgrade"
		needed = name == "pipx" && verb == "run"
	case "uv":
		verbs = "add sync lock publish"
		needed = in(verb, "pip tool python") && in(o.operand(1), "install sync compile run upgrade") || verb == "run" && o.has("--with")
	case "poetry", "pipenv", "pdm", "composer", "gem", "bundle", "twine", "deno":
		verbs = "install add update lock sync require publish push upload create-project"
		needed = name == "bundle" && verb == ""
	case "go":
		verbs = "get"
		needed = verb == "mod" && in(o.operand(1), "download tidy vendor") || in(verb, "install run") && versioned(o.operand(1))
	case "cargo", "rustup":
		verbs = "install add fetch update publish search vendor"
		needed = name == "rustup" && in(o.operand(1), "add install")
	case "apt", "apt-get", "dnf", "yum", "zypper", "apk", "brew", "snap", "conda", "mamba", "micromamba":
		verbs = "install add create update upgrade dist-upgrade download"
	case "dotnet":
		verbs = "restore add"
	case "playwright":
		verbs = "install"
	case "docker", "podman":
		verbs = "pull push login"
	case "uvx":
		needed = true
	case "gh", "glab", "aws", "gcloud", "gsutil", "az", "kubectl", "rclone", "sendmail", "mail":
		return "talks to a remote service"
	}
	if needed || in(verb, verbs) {
		return "talks to a package registry"
	}
	return ""
}
