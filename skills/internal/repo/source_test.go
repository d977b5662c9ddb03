package repo

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyHTTPSAndSSHAreTaken(t *testing.T) {
	for typed, name := range map[string]string{
		" HTTPS://host.invalid/a/My.Kit.git/ ": "my-kit", "https://me@host.invalid:8443/kit": "kit",
		"git@host.invalid:a/kit.git": "kit", "host:kit": "kit", "ssh://git@[::1]:22/~me/kit": "kit",

		"": "", "absent": "", "http://host.invalid/kit": "", "git://host.invalid/kit": "", "file:///kit": "", "ext::kit": "", "fd::3": "",
		"--upload-pack=x:y": "", "-oProxyCommand=x:y": "", "ssh://-oProxyCommand=x/kit": "", "ssh://-l@host/kit": "", "host:-kit": "",
		"ssh://%2Dx/kit": "", "https://me:secret@host.invalid/kit": "", "https://host.invalid/a\nb": "", "https:///kit": "",
	} {
		if source, err := Locate(typed, "", t.TempDir(), nil); (err != nil) != (name == "") || err == nil && source.BaseName() != name {
			t.Errorf("%q gives %q, %v", typed, source.BaseName(), err)
		}
	}
	for _, ref := range []string{"--all", "a:refs/heads/b", "+a", "*"} {
		if _, err := Locate("host:kit", ref, t.TempDir(), nil); err == nil {
			t.Errorf("the ref %q is taken", ref)
		}
	}
}

func TestACredentialInAURLIsNeitherKeptNorShown(t *testing.T) {
	for typed, kept := range map[string]string{
		"https://hunter2@host.invalid/kit": "https://host.invalid/kit", "ssh://git@host.invalid/kit": "ssh://git@host.invalid/kit",

		"https://me:hunter2@host.invalid/kit": "", "http://me:hunter2@host.invalid/kit": "", "https://host.invalid/kit?t=hunter2": "", "hunter2@host.invalid/kit": "",
	} {
		if source, err := Locate(typed, "", t.TempDir(), nil); source.URL != kept || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%q gives %q, %v", typed, source.URL, err)
		}
	}
}
