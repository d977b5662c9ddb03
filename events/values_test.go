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
