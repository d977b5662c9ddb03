package sandbox

import (
	"slices"
	"strings"
)

// inherited are the variables that a command gets from the user's
// terminal: where tools are and how to show text, never a credential.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ",
	"GOROOT", "GOPATH", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "CGO_ENABLED",
	"CARGO_HOME", "RUSTUP_HOME", "JAVA_HOME", "NODE_PATH", "NVM_DIR",
	"VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYTHONPATH",
	"CC", "CXX", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
	"Path", "PATHEXT", "SystemRoot", "SystemDrive", "USERPROFILE", "APPDATA", "LOCALAPPDATA",
}

// addresses are inherited too, unless they hold a user name or password.
var addresses = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"GOPROXY", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB", "PIP_INDEX_URL", "npm_config_registry",
}

// unattended keeps programs from waiting for a keyboard.
var unattended = []string{
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat",
	"EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0",
}

// Inherit returns the part of a terminal's environment that holds no secrets.
func Inherit(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return !slices.Contains(inherited, name) && (!slices.Contains(addresses, name) || strings.Contains(value, "@"))
	})
}

func commandEnvironment(spec *cellSpec) []string {
	environ := slices.DeleteFunc(slices.Clone(spec.Environ), func(entry string) bool {
		// Without the network a proxy is out of reach, and would only capture requests to loopback.
		name, _, _ := strings.Cut(entry, "=")
		return !spec.Access.Network && spec.Mechanism != None && strings.HasSuffix(strings.ToUpper(name), "_PROXY")
	})
	temp := own(spec.Temp)
	if spec.Mechanism == Namespaces {
		temp = "/tmp"
	}
	for _, entry := range slices.Concat(unattended, cacheEnvironment(spec), []string{"PWD=" + spec.Workspace, "TMPDIR=" + temp}) {
		name := entry[:strings.IndexByte(entry, '=')+1]
		environ = append(slices.DeleteFunc(environ, func(old string) bool { return strings.HasPrefix(old, name) }), entry)
	}
	return environ
}

// getenv ignores the name's case, as Windows does.
func getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(entry, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
