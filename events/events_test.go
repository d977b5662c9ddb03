package events

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEveryKindIsClassifiedAndDocumented(t *testing.T) {
	source, _ := os.ReadFile("kinds.go")
	reference, _ := os.ReadFile("../docs/events.md")
	kinds := regexp.MustCompile(`Kind = "(\w+)"`).FindAllSubmatch(source, -1)
	if len(kinds) != len(durable) {
		t.Errorf("%d kinds are declared and %d classified", len(kinds), len(durable))
	}
	for kind := range durable {
		if !strings.Contains(string(reference), "| `"+string(kind)+"` |") {
			t.Errorf("docs/events.md has no row for %s", kind)
		}
	}
}

func randomText(rng *rand.Rand) string {
	pieces := []string{"a", " ", "\n", "\r\n", `"`, `\`, "\x00", "\x1b", "<&>", "é", "中", "ไทย", "😀", "\u2028", `\u0041`}
	var text strings.Builder
	for range []int{0, 5, 200, 40_000}[rng.IntN(4)] {
		text.WriteString(pieces[rng.IntN(len(pieces))])
	}
	return text.String()
}

func TestSealingLosesNothing(t *testing.T) {
	rng, blobs := rand.New(rand.NewPCG(1, 0)), 0
	for i := range 100 {
		cost := rng.Float64()
		want := Event{Version: Version, Conversation: "c", Seq: rng.Uint64(), Time: Now(), Kind: ModelReply, To: []string{}, Data: Data{
			Text: randomText(rng), Arguments: randomText(rng), Usage: &Usage{CostUSD: &cost},
			Calls: []Call{{ID: "a", Tool: "t", Arguments: randomText(rng)}},
		}}
		sealed, err := Seal(want)
		if err != nil || len(sealed.JSON) > 2*blobThreshold || strings.Contains(string(sealed.JSON), "\n") {
			t.Fatalf("case %d: %d bytes, %v", i, len(sealed.JSON), err)
		}
		got, err := Decode(sealed.JSON)
		var standard Event
		if err != nil || json.Unmarshal(sealed.JSON, &standard) != nil || !reflect.DeepEqual(*got, standard) {
			t.Fatalf("case %d: encoding/json reads it differently: %v", i, err)
		}
		if got.Blob != "" {
			blobs++
			if got.Unseal(func(_, _ string) ([]byte, error) { return sealed.Blob[1:], nil }) == nil {
				t.Fatalf("case %d: a damaged blob passed", i)
			}
		}
		if err := got.Unseal(func(_, _ string) ([]byte, error) { return sealed.Blob, nil }); err != nil || !reflect.DeepEqual(got.Data, want.Data) {
			t.Fatalf("case %d: the data changed: %v", i, err)
		}
	}
	if blobs == 0 || blobs == 100 {
		t.Errorf("%d of 100 events had a blob", blobs)
	}
}

func TestANewerEnvelopeIsRefused(t *testing.T) {
	if _, err := Decode([]byte(`{"v":2,"kind":"message"}`)); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestClipCutsBetweenCharacters(t *testing.T) {
	const text = "a中😀é"
	for limit := range len(text) {
		if kept, cut := strings.CutSuffix(Clip(text, limit), "…"); !cut || len(kept) > limit || !utf8.ValidString(kept) {
			t.Errorf("Clip to %d gives %q", limit, kept)
		}
	}
}

func TestOnlyIDsAreValid(t *testing.T) {
	for id, want := range map[string]bool{NewID(): true, "": false, "aaaaa.aaaaaa": false, "aaaaaaaaaaa>": false, "aaaaaaaaaaaaa": false} {
		if ValidID(id) != want {
			t.Errorf("ValidID(%q) is %v", id, !want)
		}
	}
}
