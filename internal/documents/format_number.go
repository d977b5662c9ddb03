package documents

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// significantDigits is all that a spreadsheet keeps, which is why it shows 0.1+0.2 as 0.3.
const significantDigits = 15

func generalNumber(value float64) string {
	if value == 0 {
		return "0"
	}
	return strconv.FormatFloat(value, 'G', significantDigits, 64)
}

// decimal returns a value's significant digits, and the power of ten of the first.
func decimal(value float64) (digits string, power int) {
	mantissa, powerText, _ := strings.Cut(strconv.FormatFloat(value, 'e', significantDigits-1, 64), "e")
	power, _ = strconv.Atoi(powerText)
	return mantissa[:1] + mantissa[2:], power
}

// rounded returns the digits of value×10^shift around the point, without leading
// zeros. It rounds in decimal and halves up, so that 1.005 shows as 1.01.
func rounded(value float64, shift, places int) (whole, decimals string) {
	digits, power := decimal(value)
	switch keep := power + 1 + shift + places; {
	case keep < 0:
		digits = ""
	case keep < len(digits):
		n, _ := strconv.ParseInt(digits[:keep+1], 10, 64)
		digits = strconv.FormatInt((n+5)/10, 10)
	default:
		digits += strings.Repeat("0", keep-len(digits))
	}
	digits = strings.Repeat("0", max(0, places-len(digits))) + digits
	return strings.TrimLeft(digits[:len(digits)-places], "0"), digits[len(digits)-places:]
}

// number shows a value that is not negative.
func (s formatSection) number(value float64) string {
	if i := s.index(general); i >= 0 {
		return fillWhole(s.tokens[:i], "") + generalNumber(value) + fillWhole(s.tokens[i+1:], "")
	}
	if i := s.index(slash); i > 0 && i+1 < len(s.tokens) && s.tokens[i-1].kind == digit && value < 1e15 {
		if next := s.tokens[i+1]; next.text != "" && strings.ContainsAny(next.text[:1], "#?123456789") {
			return fraction(s.tokens[:i], s.tokens[i+1:], value)
		}
	}
	mantissa, powerTokens := cutTokens(s.tokens, exponent)
	wholeTokens, decimalTokens := cutTokens(mantissa, point)
	shift, places := 0, countDigits(decimalTokens)
	for i, t := range mantissa {
		// A comma after the last digit, or before the point, divides by a thousand.
		if t.kind == percent {
			shift += 2
		} else if t.kind == comma && countDigits(mantissa[:i]) > 0 && (countDigits(mantissa[i:]) == 0 || i < len(wholeTokens) && countDigits(wholeTokens[i:]) == 0) {
			shift -= 3
		}
	}
	suffix := ""
	if powerTokens != nil {
		power := scientificPower(value, wholeTokens, places)
		shift -= power
		if suffix = powerTokens[0].text[:1]; power < 0 {
			suffix += "-"
		} else if powerTokens[0].text[1] == '+' {
			suffix += "+"
		}
		suffix += fillWhole(powerTokens[1:], strconv.Itoa(max(power, -power)))
	}
	whole, decimals := rounded(value, shift, places)
	if decimalTokens != nil && countDigits(wholeTokens) == 0 {
		wholeTokens = append(slices.Clip(wholeTokens), token{digit, "#"})
	}
	return fillWhole(wholeTokens, whole) + fillDecimals(decimalTokens, decimals) + suffix
}

// scientificPower is a multiple of the number of places before the point, as in engineering notation.
func scientificPower(value float64, wholeTokens []token, places int) int {
	step := max(countDigits(wholeTokens), 1)
	_, power := decimal(value)
	power -= (power%step + step) % step
	if whole, _ := rounded(value, -power, places); len(whole) > step {
		power += step
	}
	return power
}

// cutTokens splits tokens before the first one of a kind. Without one, from is nil.
func cutTokens(tokens []token, kind tokenKind) (before, from []token) {
	if i := indexOf(tokens, kind); i >= 0 {
		return tokens[:i], tokens[i:]
	}
	return tokens, nil
}

func countDigits(tokens []token) (n int) {
	for _, t := range tokens {
		if t.kind == digit {
			n++
		}
	}
	return n
}

// fillWhole puts digits in their places from the right. The first place takes all that are left over.
func fillWhole(tokens []token, digits string) string {
	first, grouped := indexOf(tokens, digit), false
	for i, t := range tokens {
		grouped = grouped || t.kind == comma && first >= 0 && i > first && indexOf(tokens[i:], digit) >= 0
	}
	pieces, placed := make([]string, 0, 32), 0
	place := func(d string) {
		if grouped && placed > 0 && placed%3 == 0 {
			pieces = append(pieces, ",")
		}
		pieces, placed = append(pieces, d), placed+1
	}
	for i, t := range slices.Backward(tokens) {
		switch {
		case t.kind == comma:
		case t.kind != digit:
			pieces = append(pieces, t.text)
		case digits == "" && t.text == "0":
			place("0")
		default:
			for more := true; more && digits != ""; more = i == first {
				place(digits[len(digits)-1:])
				digits = digits[:len(digits)-1]
			}
		}
	}
	slices.Reverse(pieces)
	return strings.Join(pieces, "")
}

// fillDecimals puts digits in their places from the left. Only a 0 place shows a trailing zero.
func fillDecimals(tokens []token, digits string) string {
	var text strings.Builder
	digits = strings.TrimRight(digits, "0")
	for _, t := range tokens {
		switch {
		case t.kind == digit && digits != "":
			text.WriteString(digits[:1])
			digits = digits[1:]
		case t.kind != comma && (t.kind != digit || t.text == "0"):
			text.WriteString(t.text)
		}
	}
	return text.String()
}

// fraction shows value by the tokens on either side of a slash, as in "# ?/?" or "?/16".
func fraction(before, after []token, value float64) string {
	split, end, pattern := len(before), 0, ""
	for split > 0 && before[split-1].kind == digit {
		split--
	}
	for ; end < len(after) && len(after[end].text) == 1 && strings.Contains("#?0123456789", after[end].text); end++ {
		pattern += after[end].text
	}
	whole := 0.0
	if countDigits(before[:split]) > 0 {
		whole, value = math.Modf(value)
	}
	denominator, err := strconv.ParseFloat(pattern, 64)
	if err != nil {
		denominator = nearestDenominator(value, math.Pow10(min(len(pattern), 7))-1)
	}
	numerator, suffix := math.Round(value*denominator), fillWhole(after[end:], "")
	digits := func(n float64) string { return strconv.FormatFloat(n, 'f', 0, 64) }
	if countDigits(before[:split]) > 0 && (numerator == 0 || numerator == denominator) {
		return strings.TrimSpace(fillWhole(before[:split], digits(whole+numerator/denominator))) + suffix
	}
	return strings.TrimLeft(fillWhole(before[:split], strings.TrimLeft(digits(whole), "0")), " ") + digits(numerator) + "/" + digits(denominator) + suffix
}

// nearestDenominator follows value's continued fraction as far as limit allows.
func nearestDenominator(value, limit float64) float64 {
	previous, current := 0.0, 1.0
	for _, rest := math.Modf(value); rest > 1e-9; {
		var term float64
		term, rest = math.Modf(1 / rest)
		if term*current+previous > limit {
			break
		}
		previous, current = current, term*current+previous
	}
	return current
}
