package markup

import (
	"slices"
	"strings"
	"testing"
)

func FuzzHandBack(f *testing.F) {
	for _, reply := range []string{"Done. <handback />\n", "`<handback/>", "```\n<handback />", "> a\n\"<handback />"} {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		text, handedBack := HandBack(reply)
		cut := strings.TrimSpace(strings.TrimPrefix(reply, text))
		if !strings.HasPrefix(reply, text) || handedBack != slices.Contains(handBackSpellings, cut) || !handedBack && text != reply {
			t.Errorf("%q gives %q, %v", reply, text, handedBack)
		}
		if tail := Undecided(reply); !strings.HasSuffix(reply, tail) || handedBack && tail == "" {
			t.Errorf("of %q, %q is held back", reply, tail)
		}
		if _, handedBack := HandBack("~~~~\n" + strings.ReplaceAll(reply, "~", "")); handedBack {
			t.Errorf("%q counts inside a fence", reply)
		}
	})
}

func FuzzAddressee(f *testing.F) {
	for _, message := range []string{"@coder go", "ask @Coder-2, not `@coder`", "a@coder.example", "请@写手看"} {
		f.Add(message)
	}
	names := []string{"coder", "coder-2", "写手"}
	f.Fuzz(func(t *testing.T, message string) {
		if name := Addressee(message, names); name != "" && !strings.Contains(strings.ToLower(message), "@"+name) {
			t.Errorf("%q is for %q", message, name)
		}
		if first, quoted := Addressee("@coder "+message, names), Addressee("> "+message, names); first != "coder" || quoted != "" {
			t.Errorf("%q is for %q after a mention, and for %q in a quotation", message, first, quoted)
		}
	})
}
