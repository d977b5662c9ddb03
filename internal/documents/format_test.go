package documents

import (
	"bytes"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestValuesAreAsLibreOfficeShowsThem(t *testing.T) {
	shown, err := csv.NewReader(bytes.NewReader(fixture(t, "formats.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	_, text := readAll(t, fixture(t, "formats.xlsx"), "formats.xlsx")
	rows := strings.Split(text, "\n")[1:]
	for i, row := range shown {
		cells := strings.Split(rows[i], " | ")
		for j, want := range row {
			if want = strings.Join(strings.Fields(want), " "); want != "" && !strings.HasSuffix(cells[j], ": "+want) {
				t.Errorf("format %s: got %s, want %s", row[0], cells[j], want)
			}
		}
	}
}

func TestFormatEdges(t *testing.T) {
	for _, c := range []struct {
		code  string
		value float64
		want  string
	}{
		{"0.00", 1.005, "1.01"},
		{"0.00", -0.001, "0.00"},
		{`[>=1000]0,"k";0.0`, -42, "-42.0"},
		{`[=1]"yes";[=0]"no"`, 5, "5"},
		{"@", 12.5, "12.5"},
		{";;;", 12.5, "12.5"},
		{"General", 1234567890123, "1234567890123"},
		{"yyyy-mm-dd", 1, "1900-01-01"},
		{"yyyy-mm-dd", -1, "-1"},
		{"yyyy-mm-dd hh:mm:ss", 46090.999999999, "2026-03-10 00:00:00"},
		{"[h]:mm", -1.5, "-36:00"},
		{`上午/下午h"时"`, 0.75, "下午6时"},
		{"[$-th-TH,107]d mmm yyyy;@", 46090, "9 มี.ค. 2569"},
		{"d/m/bbbb", 46090, "9/3/2569"},
		{"0.00 EUR", 12.5, "12.50 EUR"},
		{"0 kg", 12, "12 kg"},
	} {
		if got := parseFormat(c.code).number(c.value, false); got != c.want {
			t.Errorf("%v as %s: got %q, want %q", c.value, c.code, got, c.want)
		}
	}
}

func TestAnyFormatCodeGivesShortText(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := strings.Fields(`0 # ? . , % / @ ; " [ ] \ _ * E+ e- y m mmm d dddd h s aaa AM/PM [h] [<1] [$-D07041E] General 8 茶 ſ`)
	values := []float64{0, 0.5, -1, 9.9999, 46090.75, 1e-300, -1e300, math.NaN(), math.Inf(1)}
	for range 30000 {
		code := ""
		for random.IntN(7) > 0 {
			code += pieces[random.IntN(len(pieces))]
		}
		if got := parseFormat(code).number(values[random.IntN(len(values))], false); !utf8.ValidString(got) || len(got) > 2000 {
			t.Fatalf("%s: got %q", code, got)
		}
	}
}
