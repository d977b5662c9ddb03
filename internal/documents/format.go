package documents

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxFormatLength is Excel's own limit, in characters.
const maxFormatLength = 255

// numberFormat is a spreadsheet's format code: up to four sections, for
// positive numbers, negative numbers, zero and text. An empty one is General.
type numberFormat []formatSection

type formatSection struct {
	tokens []token
	isDate bool
	// comparison and limit are a condition such as [>=100].
	comparison string
	limit      float64
	// locale has a Windows language id in its low two bytes, then a calendar, then a set of digits.
	locale uint64
}

type token struct {
	kind tokenKind
	text string
}

type tokenKind byte

const (
	literal tokenKind = iota
	digit             // 0, # or ?
	point
	comma
	percent
	slash
	exponent
	general
	textValue
	datePart
	elapsed
	halfDay
)

func (s formatSection) index(kind tokenKind) int { return indexOf(s.tokens, kind) }

func indexOf(tokens []token, kind tokenKind) int {
	return slices.IndexFunc(tokens, func(t token) bool { return t.kind == kind })
}

func parseFormat(code string) numberFormat {
	if code == "" || utf8.RuneCountInString(code) > maxFormatLength {
		return numberFormat{}
	}
	format := numberFormat{{}}
	for code != "" {
		section := &format[len(format)-1]
		first, size := utf8.DecodeRuneInString(code)
		rest := code[size:]
		t := token{literal, code[:size]}
		word := func(w string) bool {
			found := len(code) >= len(w) && strings.EqualFold(code[:len(w)], w)
			if found {
				t.text, rest = code[:len(w)], code[len(w):]
			}
			return found
		}
		switch {
		case first == ';':
			format, code = append(format, formatSection{}), rest
			continue
		case first == '"':
			t.text, rest, _ = strings.Cut(rest, `"`)
		case first == '[':
			t.text, rest, _ = strings.Cut(rest, "]")
			t = section.bracket(t.text)
		case first == '\\', first == '_', first == '*':
			// The last two pad a cell with the width of a character, or with repeats of it.
			_, size = utf8.DecodeRuneInString(rest)
			if t.text, rest = rest[:size], rest[size:]; first != '\\' {
				t.text = ""
			}
		case word("General"):
			t.kind = general
		case word("AM/PM"), word("A/P"), word("上午/下午"):
			t.kind = halfDay
		case (section.index(digit) >= 0) && (word("E+") || word("E-")):
			t.kind = exponent
		case strings.ContainsRune("ymdhsbegYMDHSBEG", first), word("aaa"):
			rest = strings.TrimLeft(code, strings.ToLower(code[:1])+strings.ToUpper(code[:1]))
			t = token{datePart, strings.ToLower(code[:len(code)-len(rest)])}
		default:
			if i := strings.IndexRune("0#?.,%/@", first); i >= 0 {
				t.kind = []tokenKind{digit, digit, digit, point, comma, percent, slash, textValue}[i]
			}
		}
		// After digits, letters are a unit that a library let go unquoted, as in "0.00 EUR".
		if t.kind == datePart && !section.isDate && section.index(digit) >= 0 {
			t = token{literal, code[:len(code)-len(rest)]}
		}
		section.isDate = section.isDate || t.kind >= datePart
		section.tokens, code = append(section.tokens, t), rest
	}
	return format
}

// bracket takes in what stood between [ and ], and returns what that shows. A colour shows nothing.
func (s *formatSection) bracket(text string) token {
	lower := strings.ToLower(text)
	switch {
	case text == "":
	case text[0] == '$':
		currency, locale, _ := strings.Cut(text[1:], "-")
		if id, err := strconv.ParseUint(locale, 16, 32); err == nil {
			s.locale = id
		} else {
			s.locale = localeOf(locale)
		}
		return token{literal, currency}
	case strings.ContainsAny(text[:1], "<=>"):
		number := strings.TrimLeft(text, "<=>")
		s.comparison = text[:len(text)-len(number)]
		s.limit, _ = strconv.ParseFloat(strings.TrimSpace(number), 64)
	case strings.ContainsAny(lower[:1], "hms") && strings.Trim(lower, lower[:1]) == "":
		return token{elapsed, lower}
	}
	return token{}
}

// text shows a string, which a format may add to.
func (f numberFormat) text(value string) string {
	if len(f) == 0 || f[len(f)-1].index(textValue) < 0 {
		return value
	}
	var text strings.Builder
	for _, t := range f[len(f)-1].tokens {
		if t.kind != textValue {
			text.WriteString(t.text)
		} else if text.Len() <= maxTextBytes {
			text.WriteString(value)
		}
	}
	return text.String()
}

// number shows a value as a spreadsheet does in a column that is wide enough.
func (f numberFormat) number(value float64, from1904 bool) string {
	if len(f) > 0 && (len(f) > 3 || f[len(f)-1].index(textValue) >= 0) {
		f = f[:min(len(f)-1, 3)]
	}
	for i, section := range f {
		if math.IsInf(value, 0) || math.IsNaN(value) {
			break
		}
		if section.comparison == "" && i < len(f)-1 {
			section.comparison = []string{">=", "<"}[i]
			if i == 0 && len(f) == 3 {
				section.comparison = ">"
			}
		}
		if !section.holds(value) {
			continue
		}
		var text string
		if section.isDate {
			text = section.date(value, from1904)
		} else {
			text = section.number(math.Abs(value))
			// A section for negative numbers has its own sign, and what rounds to zero has none.
			ownSign := strings.HasPrefix(section.comparison, "<") && section.limit <= 0 || i == 1 && len(f) == 2 && f[0].comparison == ""
			if value < 0 && !ownSign && text != section.number(0) {
				text = "-" + text
			}
		}
		if strings.TrimSpace(text) == "" { // a format that hides its value
			break
		}
		if section.locale>>24 == thaiDigitSet {
			return thaiDigits(text)
		}
		return text
	}
	return generalNumber(value)
}

func (s formatSection) holds(value float64) bool {
	return s.comparison == "" ||
		value < s.limit && strings.Contains(s.comparison, "<") ||
		value > s.limit && strings.Contains(s.comparison, ">") ||
		value == s.limit && strings.Contains(s.comparison, "=")
}
