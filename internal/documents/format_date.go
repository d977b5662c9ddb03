package documents

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// Serial numbers count days from the last day but one of 1899.
	serialOf1904, serialOf1970, serialOf10000 = 1462, 25569, 2958466
)

// Parts of a Windows locale id.
const (
	chineseLanguage, thaiLanguage = 0x04, 0x1E
	thaiCalendar                  = 0x07
	thaiDigitSet                  = 0x0D
	buddhistEraOffset             = 543
)

// localeOf reads the newer spelling of a locale, such as "th-TH,107": a tag, then calendar and digits.
func localeOf(text string) (locale uint64) {
	tag, rest, _ := strings.Cut(strings.ToLower(text), ",")
	_, _ = fmt.Sscanf(rest, "%x", &locale) // it is optional
	switch locale <<= 16; {
	case strings.HasPrefix(tag, "th"):
		locale |= thaiLanguage
	case strings.HasPrefix(tag, "zh"):
		locale |= chineseLanguage
	}
	return locale
}

func serialOf(date time.Time) float64 {
	return float64(date.UnixMilli())/1000/secondsPerDay + serialOf1970
}

// date shows a serial number, or gives it plainly where a spreadsheet would show ####.
func (s formatSection) date(serial float64, from1904 bool) string {
	if serial < 0 && s.index(elapsed) >= 0 {
		return "-" + s.date(-serial, from1904)
	} else if serial < 0 || serial >= serialOf10000 {
		return generalNumber(serial)
	}
	_, decimalTokens := cutTokens(s.tokens, point)
	places := min(countDigits(decimalTokens), 3)
	whole, decimals := math.Modf(math.Round(serial*secondsPerDay*math.Pow10(places)) / math.Pow10(places))
	seconds, origin := int64(whole), int64(-serialOf1970)
	if from1904 {
		origin += serialOf1904
	} else if serial < 60 { // Excel counts a 29 February 1900, which there was not
		origin++
	}
	moment := time.Unix(seconds+origin*secondsPerDay, 0).UTC()
	decimalDigits := fmt.Sprintf("%.3f", decimals)[2:]

	var text strings.Builder
	for i, t := range s.tokens {
		switch {
		case t.kind == datePart:
			text.WriteString(s.datePart(i, moment))
		case t.kind == elapsed:
			unit := []int64{3600, 60, 1}[strings.Index("hms", t.text[:1])]
			fmt.Fprintf(&text, "%0*d", len(t.text), seconds/unit)
		case t.kind == halfDay:
			text.WriteString(strings.Split(t.text, "/")[moment.Hour()/12])
		case t.kind == digit && decimalDigits != "":
			text.WriteString(decimalDigits[:1])
			decimalDigits = decimalDigits[1:]
		default:
			text.WriteString(t.text)
		}
	}
	return text.String()
}

func (s formatSection) datePart(i int, moment time.Time) string {
	code := s.tokens[i].text
	padded := func(n int) string { return fmt.Sprintf("%0*d", min(len(code), 2), n) }
	switch letter := code[0]; {
	case letter == 'y', letter == 'b', letter == 'e':
		year := moment.Year()
		if letter == 'b' || s.locale>>16&0x1F == thaiCalendar {
			year += buddhistEraOffset
		}
		if len(code) <= 2 && letter != 'e' {
			return fmt.Sprintf("%02d", year%100)
		}
		return fmt.Sprint(year)
	case letter == 'm' && len(code) > 2:
		return monthName(moment.Month(), len(code), s.locale&0x3FF)
	case letter == 'm' && (s.neighbour(i, -1) == 'h' || s.neighbour(i, 1) == 's'):
		return padded(moment.Minute())
	case letter == 'm':
		return padded(int(moment.Month()))
	case letter == 'a':
		return dayName(moment.Weekday(), len(code), cmp.Or(s.locale&0x3FF, chineseLanguage))
	case letter == 'd' && len(code) > 2:
		return dayName(moment.Weekday(), len(code), s.locale&0x3FF)
	case letter == 'd':
		return padded(moment.Day())
	case letter == 'h' && s.index(halfDay) >= 0:
		return padded((moment.Hour()+11)%12 + 1)
	case letter == 'h':
		return padded(moment.Hour())
	case letter == 's':
		return padded(moment.Second())
	}
	return "" // the name of an era, which a year in full does without
}

// neighbour returns the letter of the next date part in a direction, which tells minutes from months.
func (s formatSection) neighbour(i, direction int) byte {
	for i += direction; i >= 0 && i < len(s.tokens); i += direction {
		if t := s.tokens[i]; t.kind == datePart || t.kind == elapsed {
			return t.text[0]
		}
	}
	return 0
}

// monthName is short for a code of three letters, and an initial for five. Other languages get English.
func monthName(month time.Month, letters int, language uint64) string {
	switch {
	case language == thaiLanguage && letters == 4:
		return strings.Fields("มกราคม กุมภาพันธ์ มีนาคม เมษายน พฤษภาคม มิถุนายน กรกฎาคม สิงหาคม กันยายน ตุลาคม พฤศจิกายน ธันวาคม")[month-1]
	case language == thaiLanguage:
		return strings.Fields("ม.ค. ก.พ. มี.ค. เม.ย. พ.ค. มิ.ย. ก.ค. ส.ค. ก.ย. ต.ค. พ.ย. ธ.ค.")[month-1]
	case language == chineseLanguage && letters == 4:
		return chinese(int(month)) + "月"
	case language == chineseLanguage:
		return fmt.Sprintf("%d月", month)
	case letters == 3:
		return month.String()[:3]
	case letters == 5:
		return month.String()[:1]
	}
	return month.String()
}

func dayName(day time.Weekday, letters int, language uint64) string {
	switch {
	case language == thaiLanguage && letters == 3:
		return strings.Fields("อา. จ. อ. พ. พฤ. ศ. ส.")[day]
	case language == thaiLanguage:
		return strings.Fields("อาทิตย์ จันทร์ อังคาร พุธ พฤหัสบดี ศุกร์ เสาร์")[day]
	case language == chineseLanguage && letters == 3:
		return "周" + string([]rune("日一二三四五六")[day])
	case language == chineseLanguage:
		return "星期" + string([]rune("日一二三四五六")[day])
	case letters == 3:
		return day.String()[:3]
	}
	return day.String()
}
