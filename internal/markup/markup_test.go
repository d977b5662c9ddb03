package markup

import (
	"strings"
	"testing"
)

func TestHandBack(t *testing.T) {
	for reply, want := range map[string]string{
		"Well done. <handback />":                 "Well done.",
		"Bye\r\n\r\n<handback/>\r\n":              "Bye",
		"再见。<handback />":                         "再见。",
		"```\ncode\n```\n<handback />":            "```\ncode\n```",
		"You said \"bye\" <handback />":           "You said \"bye\"",
		"<handback />":                            "",
		"I end with <handback /> when I am done.": "-",
		"It is written `<handback />`":            "-",
		"It is written `<handback />":             "-",
		"It is written \"<handback />\"":          "-",
		"It is written \"<handback />":            "-",
		"```xml\n<handback />":                    "-",
		"```\n<handback />\n```":                  "-",
		"Thus:\n\n    <handback />":               "-",
		"> <handback />":                          "-",
		"- a\n    - b. Bye! <handback />":         "- a\n    - b. Bye!",
		"Mind the ` key. <handback />":            "Mind the ` key.",
		"Bye <handback":                           "-",
		"Bye <handback>":                          "-",
	} {
		if got, back := HandBack(reply); back != (want != "-") || back && got != want || !back && got != reply {
			t.Errorf("%q: got %q, %v", reply, got, back)
		}
	}
}

func TestTheMarkerIsNeverStreamed(t *testing.T) {
	const reply = "a < b <hand> c <handback />\n"
	for size := 1; size < len(reply); size++ {
		shown, held := "", ""
		for at := 0; at < len(reply); at += size {
			text := held + reply[at:min(at+size, len(reply))]
			held = Undecided(text)
			shown += strings.TrimSuffix(text, held)
		}
		if shown != "a < b <hand> c " {
			t.Errorf("in pieces of %d: %q", size, shown)
		}
	}
}

func TestAddressee(t *testing.T) {
	for message, want := range map[string]string{
		"@coder fix it":                       "coder",
		"  @Coder, ask @tutor":                "coder",
		"what do you think, @tutor?":          "tutor",
		"请@tutor讲一下":                          "tutor",
		"@coder-two go":                       "coder-two",
		"thanks @coder.":                      "coder",
		"have @coder write and @tutor review": "",
		"mail me@coder or a.b@tutor.example":  "",
		"写信给用户@tutor.example":                 "",
		"install @coder/cli":                  "",
		"@coders unite":                       "",
		"the `@coder` decorator":              "",
		"```\n@coder\ndef f(): pass\n```":     "",
		"> @tutor said so":                    "",
		"Fix this\n+# ask @tutor":             "",
		"josé@coder":                          "",
		"@nobody":                             "",
	} {
		if got := Addressee(message, []string{"coder", "coder-two", "tutor"}); got != want {
			t.Errorf("%q: got %q", message, got)
		}
	}
}
