package connectors

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestTheGatePassesWholeMessages(t *testing.T) {
	long, commas := strings.Repeat("x", 3*pieceBytes), strings.Repeat(",", maxValues+1)
	for _, c := range []struct {
		next        func(*gate) error
		given, want string
		err         error
	}{
		{(*gate).line, "{}\r\n" + long + "\nlast", "{}\n" + long + "\nlast\n", nil},
		{(*gate).line, `an odd " in a banner` + "\n" + `"\"` + commas + `"`, `an odd " in a banner` + "\n" + `"\"` + commas + "\"\n", nil},
		{(*gate).line, "{}\n" + `"\\"` + commas + "\n{}\n", "{}\n", errValues},
		{(*gate).body, "{\n\"a\":[\"}\"]\n} and more", "{\n\"a\":[\"}\"]\n}", nil},
		{(*gate).body, "", "", nil},
		{(*gate).event, "data: [1,\r\nid: 7\r\ndata:2]\r\n\r\n: ping\n\n", "id: 7\ndata: [1, 2]\n\n: ping\n\n", nil},
		{(*gate).event, "data:" + long + "\n", "data:" + long + "\n", nil},
		{(*gate).event, "id: 1\ndata: cut sho", "id: 1\n", nil},
	} {
		got, err := io.ReadAll(newGate(io.NopCloser(iotest.OneByteReader(strings.NewReader(c.given))), c.next))
		if string(got) != c.want || !errors.Is(err, c.err) {
			t.Errorf("%.80q gives %.80q, %v", c.given, got, err)
		}
	}
}
