package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

// inherited are the only variables that a command gets from the user's
// terminal: where tools are and how to show text, never a credential.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ",
	"GOROOT", "GOPATH", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "CGO_ENABLED",
	"CARGO_HOME", "RUSTUP_HOME", "JAVA_HOME", "NODE_PATH", "NVM_DIR",
	"VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYTHONPATH",
	"CC", "CXX", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
}

// unattended keeps programs from waiting for a keyboard.
var unattended = []string{
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat",
	"EDITOR=false", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0",
}

// Inherit returns the part of a terminal's environment that holds no secrets.
func Inherit(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(inherited, name)
	})
}

func commandEnvironment(environ []string, limits *confinement) []string {
	return slices.Concat(Inherit(environ), unattended, []string{
		"PWD=" + limits.Workspace,
		"TMPDIR=" + limits.Temp,
		"XDG_CACHE_HOME=" + limits.Cache,
		"GOCACHE=" + filepath.Join(limits.Cache, "go-build"),
		"npm_config_cache=" + filepath.Join(limits.Cache, "npm"),
	})
}
