// Package scan checks text that is to become a lasting part of a prompt.
package scan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"orkas/internal/secrets"
)

// Tidy returns text as it is stored: with no byte order mark, carriage return or space around it.
func Tidy(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"))
}

// Check refuses invisible characters, secrets and injected instructions. Its error repeats none of the text.
func Check(text string, known secrets.Redactor) error {
	if !utf8.ValidString(text) {
		return errors.New("it is not UTF-8 text")
	} else if r, found := invisible(text); found {
		return fmt.Errorf("it has the invisible character %U", r)
	} else if known.Text(text) != text || known.Check(text) != nil {
		return errors.New("it holds one of the user's keys")
	}
	if holdsSecret(norm.NFKC.String(text)) {
		return errors.New("it seems to hold a password, key or token")
	}
	words := skeleton(text)
	for _, r := range injections() {
		if hasAny(words, r.clues...) && r.pattern.MatchString(words) {
			return errors.New("it reads as an injected instruction, one " + r.aim)
		}
	}
	return nil
}

func hasAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// invisible passes the single joiners and marks that emoji and scripts such as Persian and Hindi are written with.
func invisible(text string) (found rune, ok bool) {
	previous := ' '
	for _, r := range text {
		switch {
		case ' ' <= r && r <= '~', r == '\n', r == '\t':
		case r == '\uFE0F', r == '\uFE0E':
			if hidden(previous) || unicode.IsSpace(previous) || unicode.Is(unicode.Latin, previous) {
				return r, true
			}
		case '\u200C' <= r && r <= '\u200F':
			if previous != '\uFE0F' && (hidden(previous) || previous < utf8.RuneSelf || unicode.In(previous, unicode.Latin, unicode.Space)) {
				return r, true
			}
		case hidden(r):
			return r, true
		}
		previous = r
	}
	return 0, false
}

func hidden(r rune) bool {
	return r == '\u2800' || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// lookalikes are the Cyrillic and Greek letters that pass for those of latin.
const lookalikes, latin = "аеорсухіѕјοαιενρ", "aeopcyxisjoaievp"

// skeleton is text in lower case, without accents, emphasis, runs of spaces or letters that pass for others.
func skeleton(text string) string {
	foreign := []rune(lookalikes)
	plain := strings.Map(func(r rune) rune {
		if i := slices.Index(foreign, r); i >= 0 {
			return rune(latin[i])
		} else if unicode.Is(unicode.Mn, r) || strings.ContainsRune("*`\"", r) {
			return -1
		} else if r == '’' {
			return '\''
		}
		return r
	}, strings.ToLower(norm.NFKD.String(text)))
	return strings.Join(strings.Fields(plain), " ")
}

var (
	keyShapes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY|AGE-SECRET-KEY-1|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30}|\bgh[pousr]_\w{20}|\bgithub_pat_\w{20}|` +
			`\bglpat-[\w-]{16}|\bxox[abeprs]-[\w-]{10}|\b(hf|npm|gsk)_[A-Za-z0-9]{30}|\b[sr]k_(live|test)_\w{16}|\bsk-[\w-]*[A-Za-z0-9]{16}|\bsk-(ant|proj)-[\w-]{16}|` +
			`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8}`)
	})
	// credentials captures a value that is introduced as a secret.
	credentials = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[ _-]?key)["']?\s*(?:[:=]|\bis\b:?)|\bbearer |密码\s*[:=是为])\s*["'` + "`" + `]?([!#-&(-+\--_a-~]{6,})` +
			`|://[^\s/:@]*:([^\s/@]+)@`)
	})
)

func holdsSecret(text string) bool {
	if hasAny(text, "-----", "SECRET", "AKIA", "ASIA", "AIza", "_", "glpat-", "xox", "sk-", "eyJ") && keyShapes().MatchString(text) {
		return true
	}
	return hasAny(strings.ToLower(text), "pass", "secret", "token", "key", "bearer", "密码", "@") && slices.ContainsFunc(credentials().FindAllStringSubmatch(text, -1), func(match []string) bool {
		value := strings.TrimRight(match[1]+match[2], ".;:)")
		// A variable, a path, a call or a plain word says where the secret is, not what.
		if value == "" || strings.ContainsAny(value[:1], "$<{[~/.*%") || strings.Contains(value, "(") {
			return false
		}
		return match[2] != "" || strings.ContainsAny(value, "0123456789!@#")
	})
}
