package projections

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"orkas/events"
)

// correctionBytes of a message are read. What follows is more often pasted than said.
const correctionBytes = 400

var (
	faultFinding = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(that|this|it|you|your \w+|which)('s|'re| is| was| are| were) (still |all |just |completely )?(wrong|incorrect|mistaken|not (right|correct|what|how|it\b))` +
			`|\b(that|this|it) (isn't|wasn't) (right|correct|what|how)|\bnot what i (asked|wanted|meant|said)|\bi (already )?(told you|asked you (not )?to|didn't ask|did not ask|meant)\b` +
			`|\byou (forgot|missed|broke|misunderstood|ignored|got (it|that|this) wrong|made a mistake|should have|shouldn't have|should not have|were supposed to|(used|changed|edited) the wrong)` +
			`|\bstill (fails|failing|broken|wrong|(doesn't|does not|don't|not) work)|\b(that|this|it) (didn't|did not) (work|fix|help)|\b(don't|do not|never) do (that|this)|\b(undo|revert) (that|this|what you)` +
			`|^(wrong|incorrect|not like that|not quite|i said)\b` +
			`|不对|不對|错了|錯了|搞错|不是这样|不是我要|違います|間違っ|틀렸|잘못됐|eso (no es|está mal)|das (ist falsch|stimmt nicht)|c'est faux|ce n'est pas (ça|ce que)|это не то|неправильно`)
	})
	contradiction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((no|nope)( ?[,.!:;—–-]|$)|actually,? (no|use|it should|don't)\b)`)
	})
	politeNo = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^no\W+(thank|that's (all|fine|it|ok)|it's (fine|ok))`)
	})
)

// IsCorrection reports whether a message of the user's finds fault with what came before. After a question, a "no" is only an answer.
func IsCorrection(text string, afterQuestion bool) bool {
	text = strings.ReplaceAll(strings.ToLower(events.Headline(text, correctionBytes)), "’", "'")
	if strings.HasPrefix(text, "@") {
		_, text, _ = strings.Cut(text, " ")
	}
	return faultFinding().MatchString(text) || !afterQuestion && contradiction().MatchString(text) && !politeNo().MatchString(text)
}

// mentions reports whether text has phrase at the start of a word, or anywhere in a script without letter case.
func mentions(text, phrase string) bool {
	words := func(text string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) }), " ")
	}
	sought := words(phrase)
	if strings.ToUpper(sought) == sought {
		sought = sought[1:]
	}
	return sought != "" && strings.Contains(words(text), sought)
}
