package events

// MaxValues bounds the values in JSON from outside, since one of two bytes may take a hundred once it is decoded.
const MaxValues = 250_000

// Count returns about how many values JSON has, and how many of them are items of arrays. It need not be valid.
// Items are what costs memory in decoding to structs, which pass over the fields that they lack.
func Count(text []byte) (values, items int) {
	var objects uint64 // a bit for each of the innermost open levels, set if that is an object
	for i, quoted := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			objects = objects<<1 | 1
		case c == '[':
			objects, items = objects<<1, items+1
		case c == '}' || c == ']':
			objects >>= 1
		case c == ',':
			values, items = values+1, items+int(^objects&1)
		}
	}
	return values + 1, items
}

// Crowded reports whether JSON has more than about MaxValues values.
func Crowded(text []byte) bool {
	if len(text) < 2*MaxValues {
		return false
	}
	values, _ := Count(text)
	return values > MaxValues
}
