package secrets

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"orkas/providers"
)

// buildSettings mix credentials with what builds need, so the sandbox cannot hide them.
var buildSettings = []string{
	".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".m2/settings.xml", ".gradle/gradle.properties", ".bundle/config",
	".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", ".condarc", ".cargo/config.toml", ".config/go/env", ".gitconfig", ".config/git/config",
}

// maxSettingsBytes is far more than any such file has. They are read at every turn.
const maxSettingsBytes = 1 << 20

// credential finds each form in its own group. A value that refers to a variable or is a command is none.
var credential = sync.OnceValue(func() *regexp.Regexp {
	const name, value = `(?:token|password|passphrase|secret|_auth|authident|api[._-]?key)`, `([^\s"'<$!][^\s"'<]*)`
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		name + `[:>][ \t]*[a-z]+[;,.]? [a-z]+ `, // a sentence, as in a comment, whose first word must not be withheld everywhere
		name + `(?:["']?[ \t]*[=:>][ \t]*["']?|"?[ \t]+")` + value,
		`authorization: *(?:bearer|basic) +` + value,
		`://([^\s/:@$]{20,})(?::x-oauth-basic)?@`, // a token in place of a user's name
		`://[^\s/:@]*:([^\s/@$][^\s/@]*)@`,
		`BUNDLE_\w+__\w+: *["']?[^\s"':]+:([^\s"'/][^\s"']*)`,
	}, "|"))
})

// OfBuildTools returns the credentials in the settings that a user's build tools keep in userHome.
func OfBuildTools(userHome string) (keys []providers.Key) {
	for _, name := range buildSettings {
		path := filepath.Join(userHome, name)
		// A secret manager may put a pipe there, which would hold up the turn.
		if info, err := os.Stat(path); err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() || info.Size() > maxSettingsBytes {
			continue
		}
		content, _ := os.ReadFile(path) // what cannot be read here, no command can show
		for _, found := range credential().FindAllStringSubmatch(string(content), -1) {
			if secret := cmp.Or(found[1:]...); secret != "" {
				keys = append(keys, providers.Key{Label: "a credential in ~/" + name, Secret: secret})
			}
		}
	}
	return keys
}
