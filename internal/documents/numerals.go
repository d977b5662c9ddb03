package documents

import (
	"fmt"
	"strconv"
	"strings"
)

// numeral writes a list item's number in one of Word's formats, or else in decimal.
func numeral(format string, n int) string {
	if format == "none" {
		return ""
	} else if n < 1 || n > 3999 {
		return strconv.Itoa(n)
	}
	switch format {
	case "decimalZero":
		return fmt.Sprintf("%02d", n)
	case "lowerLetter":
		return letter("abcdefghijklmnopqrstuvwxyz", n)
	case "upperLetter":
		return strings.ToUpper(numeral("lowerLetter", n))
	case "lowerRoman":
		return strings.ToLower(roman(n))
	case "upperRoman":
		return roman(n)
	case "thaiLetters":
		return letter("กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ", n)
	case "thaiNumbers":
		return thaiDigits(strconv.Itoa(n))
	case "ideographTraditional":
		return letter("甲乙丙丁戊己庚辛壬癸", n)
	case "chineseCounting", "chineseCountingThousand", "taiwaneseCounting", "taiwaneseCountingThousand", "japaneseCounting":
		return chinese(n)
	case "decimalEnclosedCircle", "decimalEnclosedCircleChinese":
		if n <= 20 {
			return string(rune('①' + n - 1))
		}
	}
	return strconv.Itoa(n)
}

// letter counts a to z, then aa to zz.
func letter(alphabet string, n int) string {
	letters := []rune(alphabet)
	return strings.Repeat(string(letters[(n-1)%len(letters)]), (n-1)/len(letters)+1)
}

func roman(n int) string {
	var text strings.Builder
	values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	for i, symbol := range strings.Fields("M CM D CD C XC L XL X IX V IV I") {
		text.WriteString(strings.Repeat(symbol, n/values[i]))
		n %= values[i]
	}
	return text.String()
}

func chinese(n int) string {
	digits, units := []rune("零一二三四五六七八九"), []string{"", "十", "百", "千"}
	text := ""
	for place := 0; n > 0; place, n = place+1, n/10 {
		if n%10 != 0 {
			text = string(digits[n%10]) + units[place] + text
		} else if text != "" && !strings.HasPrefix(text, "零") {
			text = "零" + text
		}
	}
	if strings.HasPrefix(text, "一十") {
		return strings.TrimPrefix(text, "一")
	}
	return text
}

func thaiDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '๐' + r - '0'
		}
		return r
	}, text)
}
