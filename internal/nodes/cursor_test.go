package nodes

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCursorsDeliverEachLineOnceOverALossyLink(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var ends [2]*cursor
		var flying [2][]frame
		var sent, got [2][]byte
		loss := rng.Float64() / 2
		for i := range ends {
			ends[i] = &cursor{piece: 1 + rng.IntN(40), post: func(f frame) {
				for f.data = bytes.Clone(f.data); rng.Float64() >= loss; {
					if flying[1-i] = append(flying[1-i], f); rng.IntN(10) > 0 { // or else it is repeated
						break
					}
				}
			}}
		}
		for step := 0; step < 300 || !slices.EqualFunc(sent[:], got[:], bytes.Equal); step++ {
			switch i := rng.IntN(2); {
			case step > 1_000_000:
				t.Fatalf("seed %d: %d and %d bytes of %d and %d arrived", seed, len(got[0]), len(got[1]), len(sent[0]), len(sent[1]))
			case step < 300 && rng.IntN(10) == 0:
				text := line(strings.Repeat(string(rune('a'+step%26)), rng.IntN(300)))
				sent[1-i] = append(sent[1-i], text...)
				ends[i].send(text)
			case rng.IntN(30) == 0:
				ends[i].beat()
			case len(flying[i]) > 0:
				f := flying[i][0]
				flying[i] = flying[i][1:]
				for _, text := range must(ends[i].receive(f)) {
					if got[i] = append(got[i], text...); bytes.IndexByte(text, '\n') != len(text)-1 {
						t.Fatalf("seed %d: %q is not one line", seed, text)
					}
				}
			}
		}
	}
}
