package providers

import "unicode"

// What a message and an image cost beside any text.
const (
	messageTokens = 4
	imageTokens   = 1500
)

// charClass is a kind of character, with what one costs in hundredths of a
// token at the start of a run of its kind and further in.
type charClass struct{ first, later int }

// The costs are fitted to the o200k and DeepSeek tokenizers, and err on the high side.
var (
	lower     = charClass{85, 6}
	upper     = charClass{100, 40}
	digit     = charClass{110, 35}
	space     = charClass{2, 8}
	lineEnd   = charClass{65, 20}
	symbol    = charClass{70, 30}
	alphabet  = charClass{90, 25}
	thai      = charClass{80, 46}
	ideograph = charClass{90, 70}
	rare      = charClass{120, 120}
)

func classOf(r rune) charClass {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case r == ' ' || r == '\t':
		return space
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	case r == '\n' || r == '\r':
		return lineEnd
	case ' ' < r && r < unicode.MaxASCII:
		return symbol
	case 0xC0 <= r && r < 0x900: // accented Latin to Arabic
		return alphabet
	case 0x900 <= r && r < 0xE80: // Indic scripts and Thai
		return thai
	case 0x3000 <= r && r < 0xD800: // kana, Han and Hangul
		return ideograph
	}
	return rare
}

// Tokens estimates what text costs in a model's context.
func Tokens(text string) int {
	hundredths, previous := 0, charClass{}
	for _, r := range text {
		class := classOf(r)
		if class == previous || class == lower && (previous == upper || previous == alphabet) {
			hundredths += class.later
		} else {
			hundredths += class.first
		}
		previous = class
	}
	// A long run of one class is cheap above, and no tokenizer does better than this.
	return max(hundredths/100, len(text)/8)
}

// Tokens estimates what the message costs in a model's context.
func (m *Message) Tokens() int {
	tokens := messageTokens + Tokens(m.Text) + imageTokens*len(m.Images)
	for _, call := range m.Calls {
		tokens += messageTokens + Tokens(call.Tool) + Tokens(call.Arguments)
	}
	if m.Reasoning != nil {
		tokens += max(Tokens(m.Reasoning.Text), len(m.Reasoning.Opaque)/6)
	}
	return tokens
}

// Tokens estimates what offering the tool costs in a model's context.
func (t ToolSpec) Tokens() int {
	return 2*messageTokens + Tokens(t.Name) + Tokens(t.Description) + Tokens(string(t.Schema))
}
