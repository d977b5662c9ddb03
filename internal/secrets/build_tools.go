package secrets

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"orkas/providers"
)

// buildSettings mix credentials with what builds need, so the sandbox cannot hide them.
var buildSettings = []string{
	".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".m2/settings.xml", ".gradle/gradle.properties", ".bundle/config",
	".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", ".condarc", ".cargo/config.toml", ".config/go/env", ".gitconfig", ".config/git/config",
}

// credential finds a named value, unless it refers to a variable or is a command, and a URL's password.
var credential = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:token|password|passphrase|secret|_auth|authident|api[._-]?key)["']?[ \t]*[=:>][ \t]*["']?([^\s"'<$!][^\s"'<]*)` +
		`|://[^\s/:@]*:([^\s/@$][^\s/@]*)@`)
})

// OfBuildTools returns the credentials in the settings that a user's build tools keep in userHome.
func OfBuildTools(userHome string) (keys []providers.Key) {
	for _, name := range buildSettings {
		if content, err := os.ReadFile(filepath.Join(userHome, name)); err == nil && filepath.IsAbs(userHome) {
			for _, found := range credential().FindAllStringSubmatch(string(content), -1) {
				keys = append(keys, providers.Key{Label: "a credential in ~/" + name, Secret: cmp.Or(found[1], found[2])})
			}
		}
	}
	return keys
}
