package documents

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// isThaiMark reports whether r is a vowel or tone mark that stands above or below a letter.
func isThaiMark(r rune) bool {
	return r >= 0x0E31 && r <= 0x0E4E && unicode.Is(unicode.Mn, r) || r >= 0xF701 && r <= 0xF71A
}

// thaiVariants are the letters whose shifted shapes Thai fonts keep from U+F700 on.
const thaiVariants = "\u0e10\u0e34\u0e35\u0e36\u0e37\u0e48\u0e49\u0e4a\u0e4b\u0e4c\u0e48\u0e49\u0e4a\u0e4b\u0e4c" +
	"\u0e0d\u0e31\u0e4d\u0e47\u0e48\u0e49\u0e4a\u0e4b\u0e4c\u0e38\u0e39\u0e3a"

// plainLetters turns the shapes that a PDF names back into the characters that people type and search for.
func plainLetters(text string) string {
	plain := make([]rune, 0, len(text))
	for _, r := range text {
		if r >= 0xF700 && r <= 0xF71A {
			r = []rune(thaiVariants)[r-0xF700]
		}
		switch last := len(plain) - 1; {
		case r == '\r':
		case r == 2: // PDFium's mark for a hyphen at the end of a line
			plain = append(plain, '-', '\n')
		case last > 0 && plain[last] == ' ' && unicode.Is(unicode.Thai, plain[last-1]) && (isThaiMark(r) || strings.ContainsRune("ะาำ", r)):
			plain[last] = r // no word starts so: PDFium took the gap beside a mark for a space
		case r >= 0x2F00 && r <= 0x2FD5, r >= 0xFB00 && r <= 0xFB06: // radicals that share a glyph with a Chinese character, and ligatures
			plain = append(plain, []rune(norm.NFKC.String(string(r)))...)
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			plain = append(plain, utf8.RuneError)
		default:
			plain = append(plain, r)
		}
	}
	return string(plain)
}
