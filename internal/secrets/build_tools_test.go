package secrets

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCredentialsOfBuildToolsAreWithheldAndTheirSettingsAreNot(t *testing.T) {
	for name, content := range map[string]string{
		".npmrc":                    "\ufeffregistry=https://npm.example/\r\n//npm.example/:_authToken=HIDDEN-one\r\n_auth = \"HIDDEN-two\"\r\n//b.example/:_authToken=${NPM_TOKEN}\r\n",
		".yarnrc.yml":               "npmRegistryServer: https://npm.example\nnpmAuthToken: 'HIDDEN-one'\n",
		".m2/settings.xml":          "<server><username>deployment</username><password>HIDDEN-one</password>\n<password>${env.MAVEN_PASSWORD}</password></server>\n<!-- <passphrase>optional; leave empty if not used.</passphrase> -->",
		".gradle/gradle.properties": "org.gradle.jvmargs=-Xmx2048m\nrepoPassword=HIDDEN-one\ntokenUrl=https://login.example/\n",
		".yarnrc":                   "\"//npm.example/:_authToken\" \"HIDDEN-one\"\n",
		".bundle/config":            "---\nBUNDLE_PATH: \"vendor/bundle\"\nBUNDLE_GEMS__EXAMPLE__COM: \"me:HIDDEN-one\"\nBUNDLE_WITHOUT: \"test:development\"\nBUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"https://mirror.example\"\n",
		".gitconfig":                "[url \"https://HIDDEN-long-enough-for-a-token-1@git.example/\"]\n[url \"https://organisation@git.example/\"]\n[http]\n\textraHeader = Authorization: Bearer HIDDEN-one\n",
		".cargo/config.toml":        "# token: generated on the account page\ntoken = \"HIDDEN-one\" # mine\n",
		".config/pip/pip.conf":      "[global]\nindex-url = https://me:HIDDEN-one@pypi.example:8443/simple\nproxy = http://proxy.example:31280000/\n",
	} {
		home := t.TempDir()
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
		withheld := "[the value of a credential in ~/" + name + ", withheld]"
		want := strings.NewReplacer("HIDDEN-one", withheld, "HIDDEN-two", withheld, "HIDDEN-long-enough-for-a-token-1", withheld).Replace(content)
		if got := NewRedactor(OfBuildTools(home)).Text(content); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
