package events

import (
	"strings"
	"testing"
)

func TestOnlyValuesCrowdJSON(t *testing.T) {
	for _, piece := range []string{`"a",`, `"\\",`, `{},`} {
		if !Crowded([]byte("["+strings.Repeat(piece, MaxValues))) || Crowded([]byte("["+strings.Repeat(piece, MaxValues-1))) {
			t.Errorf("%s is miscounted", piece)
		}
	}
	if Crowded([]byte(`"` + strings.Repeat(`\",,`, MaxValues) + `"`)) {
		t.Error("the commas of a string were counted")
	}
}

func TestOnlyArraysHaveItems(t *testing.T) {
	for text, want := range map[string]int{
		`{"a":1,"b":"[,\"[,"}`: 0, `{"a":[{"b":1,"c":[2,3]},{}],"d":4}`: 4, `]]}[1,2`: 2,
		"[" + strings.Repeat(`{"a":`, 100) + "1" + strings.Repeat("}", 100) + ",2,3]": 3,
	} {
		if _, items := Count([]byte(text)); items != want {
			t.Errorf("%s has %d items", text, items)
		}
	}
}
