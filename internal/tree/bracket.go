package tree

import "strings"

type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

func (s *byteSet) add(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		s[c>>6] |= 1 << (c & 63)
	}
}

// parseBracket fills s from the text after a "[", and returns what follows the "]".
func (s *byteSet) parseBracket(text string) (rest string, ok bool) {
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	if negated {
		text = text[1:]
	}
	var previous byte // what a range would start from; zero after a range or a class
	for first := true; first || !strings.HasPrefix(text, "]"); first = false {
		inner, after, closed := strings.Cut(text, "]")
		switch {
		case !closed:
			return "", false
		case len(inner) > 2 && strings.HasPrefix(inner, "[:") && strings.HasSuffix(inner, ":"):
			ranges := classRanges(inner[2 : len(inner)-1])
			for i := 0; i < len(ranges); i += 2 {
				s.add(ranges[i], ranges[i+1])
			}
			previous, text, ok = 0, after, ranges != ""
		case previous != 0 && len(inner) > 1 && inner[0] == '-':
			var high byte
			high, text, ok = cutByte(text[1:])
			s.add(previous, high)
			previous = 0
		default:
			previous, text, ok = cutByte(text)
			s.add(previous, previous)
		}
		if !ok {
			return "", false
		}
	}
	if negated {
		for i := range s {
			s[i] = ^s[i]
		}
	}
	return text[1:], true
}

// classRanges gives the first and last byte of each range in a POSIX class.
func classRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}
