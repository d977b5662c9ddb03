package events

// MaxValues bounds the values in JSON from outside, since one of two bytes may take a hundred once it is decoded.
const MaxValues = 250_000

// Crowded reports whether JSON has more than about MaxValues values. It need not be valid.
func Crowded(text []byte) bool {
	if len(text) < 2*MaxValues {
		return false
	}
	commas, quoted := 0, false
	for i := 0; i < len(text) && commas < MaxValues; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			commas++
		}
	}
	return commas == MaxValues
}
