package recall

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"orkas/providers"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Index {
	t.Helper()
	x, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { check(t, x.Close()) })
	return x
}

func source(name string, texts ...string) Source {
	s := Source{Name: name, Stamp: fmt.Sprint(len(texts))}
	for _, text := range texts {
		s.Passages = append(s.Passages, Passage{Text: text})
	}
	return s
}

func found(t *testing.T, x *Index, q Query, e *Embedder) (sources []string, result Result) {
	t.Helper()
	result, err := x.Search(t.Context(), q, e)
	check(t, err)
	for _, hit := range result.Hits {
		sources = append(sources, hit.Source)
	}
	return sources, result
}

// topical embeds a text by which of the topics, each a list of words, it mentions.
func topical(model string, embedded *atomic.Int32, topics ...string) *Embedder {
	return &Embedder{model, func(_ context.Context, texts []string) (vectors [][]float32, err error) {
		for _, text := range texts {
			vector := make([]float32, len(topics))
			for i, topic := range topics {
				if slices.ContainsFunc(strings.Fields(topic), func(word string) bool { return strings.Contains(text, word) }) {
					vector[i] = 1
				}
			}
			if vectors = append(vectors, vector); text != probe && embedded != nil {
				embedded.Add(1)
			}
		}
		return vectors, nil
	}}
}

func TestLanguagesAndIdentifiers(t *testing.T) {
	texts := []string{
		"The runners were connecting their cables.", "我们的数据库每天晚上备份，猫在睡觉。", "東京タワーでコーヒーを飲みました。", "서울에서 책을 읽었습니다.",
		"วันนี้อากาศดีมากฉันกินยาแล้ว", "func parseHTTPResponse(max_retry_count int)", "Ein Café in der Straße", "ＦＵＬＬ width and e\u00adﬃcient", "to be or not to be",
	}
	for want, queries := range [][]string{
		{"connection", "CABLE", "what is a runner"}, {"数据库", "备份", "猫"}, {"タワー", "ｺｰﾋｰ", "東京"}, {"서울", "서울은", "책이"}, {"อากาศ", "ยา"},
		{"parseHTTPResponse", "parsehttpresponse", "parse_http_response", "http", "maxRetryCount", "retries"}, {"cafe", "CAFE\u0301", "strasse"}, {"full", "efficient"}, {"to be"},
	} {
		for _, query := range queries {
			if order, _, err := Rank(t.Context(), texts, Query{Text: query}, nil); err != nil || !slices.Equal(order, []int{want}) {
				t.Errorf("%q found %v, %v; want only %d", query, order, err, want)
			}
		}
	}
	for unfinished, want := range map[bool][]int{true: {0}, false: nil} {
		if order, _, _ := Rank(t.Context(), texts, Query{Text: "conn", Unfinished: unfinished}, nil); !slices.Equal(order, want) {
			t.Errorf("half a word found %v when unfinished is %v", order, unfinished)
		}
	}
	for end := 1; end <= len("connecting"); end++ {
		if order, _, _ := Rank(t.Context(), texts[:1], Query{Text: "connecting"[:end], Unfinished: true}, nil); len(order) != 1 {
			t.Errorf("%d letters of a word found %v", end, order)
		}
	}
	if order, _, err := Rank(t.Context(), nil, Query{Text: "anything"}, nil); err != nil || order != nil {
		t.Errorf("no texts gave %v, %v", order, err)
	}
}

func TestIndexMatchesAMapThroughChangesAndRestarts(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	x, model := open(t, dir), map[string][]string{}
	word := func() string { return fmt.Sprint("w", random.IntN(12)) }
	for step := range 150 {
		name := fmt.Sprint("s", random.IntN(25))
		switch random.IntN(8) {
		case 0:
			check(t, x.Close())
			x = open(t, dir)
		case 1, 2:
			check(t, x.Delete(name))
			delete(model, name)
		default:
			model[name] = []string{word(), word(), word()}[:random.IntN(4)]
			check(t, x.Put(source(name, model[name]...)))
		}
		query := word()
		var want []string
		for name, texts := range model {
			for _, text := range texts {
				if text == query {
					want = append(want, name)
				}
			}
		}
		got, _ := found(t, x, Query{Text: query, Limit: MaxLimit}, nil)
		stamps, err := x.Stamps()
		check(t, err)
		if slices.Sort(want); !slices.Equal(got, want) || !slices.Equal(slices.Sorted(maps.Keys(stamps)), slices.Sorted(maps.Keys(model))) {
			t.Fatalf("step %d: %s is in %v, want %v; the sources are %v", step, query, got, want, stamps)
		}
	}
	if len(x.segments) > 8 {
		t.Errorf("%d segments are left", len(x.segments))
	}
}

func TestDeleteLeavesNoBytes(t *testing.T) {
	dir := t.TempDir()
	x := open(t, dir)
	check(t, x.Put(source("doomed", "zqxjkvbw cat"), source("other", strings.Fields("a b c d e f g dog")...)))
	<-x.Embed(topical("m", nil, "cat", "dog"))
	check(t, x.Put(source("doomed", "a later version")))
	traces := func() (n int) {
		files, _ := filepath.Glob(dir + "/*")
		for _, file := range files {
			content, _ := os.ReadFile(file)
			n += strings.Count(string(content), "zqxjkvbw") + strings.Count(string(content), string(appendRecord(nil, keyOf("zqxjkvbw cat"), []float32{1, 0})))
		}
		return n
	}
	before := traces()
	check(t, x.Delete("doomed"))
	if c := x.coverage(&Embedder{Model: "m"}); before != 2 || traces() != 0 || c.Embedded != 8 {
		t.Errorf("%d traces before and %d after, with %+v", before, traces(), c)
	}
}

func TestDamageIsNoticed(t *testing.T) {
	for _, pattern := range []string{"*.zap", manifestName, vectorsName} {
		for name, damage := range map[string]func([]byte) []byte{
			"cut": func(b []byte) []byte { return b[:len(b)-3] }, "emptied": func([]byte) []byte { return nil },
			"flipped": func(b []byte) []byte { b[len(b)-6] ^= 0x55; return b },
		} {
			dir, e := t.TempDir(), topical("m", nil, "cat kitten", "dog")
			x := open(t, dir)
			check(t, x.Put(source("a", "dog", "cat")))
			<-x.Embed(e)
			check(t, x.Close())
			files, _ := filepath.Glob(filepath.Join(dir, pattern))
			content, _ := os.ReadFile(files[0])
			check(t, os.WriteFile(files[0], damage(content), 0o600))
			x = open(t, dir)
			if stamps, _ := x.Stamps(); len(stamps) == 0 {
				check(t, x.Put(source("a", "dog", "cat")))
			} else if pattern != vectorsName {
				t.Errorf("%s was %s, and is still trusted", pattern, name)
			}
			if got, result := found(t, x, Query{Text: "kitten"}, e); len(got) != 1 || result.Note != "" {
				t.Errorf("after %s was %s: %+v", pattern, name, result)
			}
			check(t, os.RemoveAll(dir))
			if stamps, err := x.Stamps(); err != nil || len(stamps) > 0 {
				t.Errorf("with its folder gone, the index has %v, %v", stamps, err)
			}
		}
	}
}

func TestFusionAndChangesOfModel(t *testing.T) {
	var embedded atomic.Int32
	dir, e := t.TempDir(), topical("m", &embedded, "cat kitten", "dog", "sentence")
	x := open(t, dir)
	check(t, x.Put(source("both", "a kitten"), source("meaning", "a cat"), source("neither", "a dog")))
	expect := func(e *Embedder, q Query, calls int32, note string, want ...string) {
		t.Helper()
		embedded.Store(0)
		if got, result := found(t, x, q, e); !slices.Equal(got, want) || embedded.Load() != calls || !strings.Contains(result.Note, note) || note == "" && result.Note != "" {
			t.Errorf("got %+v after embedding %d texts; want %v after %d", result, embedded.Load(), want, calls)
		}
	}
	kitten := Query{Text: "kitten"}
	expect(nil, kitten, 0, "no embedding_model", "both")
	expect(e, kitten, 4, "", "both", "meaning")
	check(t, x.Close())
	x = open(t, dir)
	check(t, x.Put(source("neither", "a dog", "a bird")))
	expect(e, kitten, 2, "", "both", "meaning")
	expect(e, Query{Text: "kitten", Only: func(name string) bool { return name != "both" }}, 1, "", "meaning")
	expect(&Embedder{"m", func(context.Context, []string) ([][]float32, error) { return nil, errors.New("it is down") }}, kitten, 0, "it is down", "both")
	expect(topical("m", &embedded, "sentence", "dog kitten", "cat"), kitten, 5, "", "both", "neither")
	expect(topical("renamed", &embedded, "sentence", "dog kitten", "cat"), kitten, 5, "", "both", "neither")
}

func TestEmbeddingOutlastsLongTextsAndRateLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x, inner, refusals := open(t, t.TempDir()), topical("m", nil, "cat"), 3
		check(t, x.Put(source("a", "cat", strings.Repeat("cat 猫 ", 100), "dog")))
		<-x.Embed(&Embedder{"m", func(ctx context.Context, texts []string) ([][]float32, error) {
			if refusals--; refusals >= 0 {
				return nil, &providers.Error{Class: providers.RateLimit}
			} else if slices.ContainsFunc(texts, func(text string) bool { return len(text) > 200 }) {
				return nil, &providers.Error{Class: providers.Overflow}
			}
			return inner.Embed(ctx, texts)
		}})
		if c := x.coverage(&Embedder{Model: "m"}); c != (Coverage{Passages: 3, Embedded: 3}) {
			t.Errorf("got %+v", c)
		}
	})
}

func TestAModelThatNeverAgreesWithItselfIsGivenUp(t *testing.T) {
	x, requests := open(t, t.TempDir()), 0
	check(t, x.Put(source("a", grams("零一二三四五六七八九十abcdefghijklmnopqrstuvwxyz0123456789", 1)...)))
	e := &Embedder{"m", func(ctx context.Context, texts []string) ([][]float32, error) {
		requests++
		return noise.Embed(ctx, append([]string{fmt.Sprint(requests)}, texts[1:]...))
	}}
	<-x.Embed(e)
	if c := x.coverage(e); requests != maxRestarts+1 || !strings.Contains(c.Problem, "different vectors") {
		t.Errorf("after %d requests: %+v", requests, c)
	}
}

func TestSplitLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		atoms := []string{"数", "word", " ", ". ", "\n", "\n\n", "\n# "}[:1+random.IntN(7)]
		var text, joined strings.Builder
		for range random.IntN(2000) {
			text.WriteString(atoms[random.IntN(len(atoms))])
		}
		for at, passage := range Split(text.String()) {
			if joined.WriteString(passage); len(passage) > passageBytes || !utf8.ValidString(passage) || !strings.HasPrefix(text.String()[at:], passage) {
				t.Fatalf("the passage at %d is %q", at, passage)
			}
		}
		if solid := func(b *strings.Builder) string { return strings.Join(strings.Fields(b.String()), "") }; solid(&text) != solid(&joined) {
			t.Fatalf("text was lost from %q", text.String())
		}
	}
}

func TestExcerptShowsTheMatch(t *testing.T) {
	for query, middle := range map[string]string{"deploy": " we deployed it ", "数据库": "数据库"} {
		got := Excerpt(strings.Repeat("很长 filler\n", 50)+middle+strings.Repeat("其他", 100), query, 60)
		if !strings.Contains(got, middle) || utf8.RuneCountInString(got) > 62 {
			t.Errorf("for %q: %q", query, got)
		}
	}
}

func TestDeletingFromManySegmentsMakesNoLargerOne(t *testing.T) {
	x := open(t, t.TempDir())
	var doomed []string
	for i := range 3 {
		doomed = append(doomed, fmt.Sprint("doomed", i))
		check(t, x.Put(source(doomed[i], "cat"), source(fmt.Sprint("full", i), slices.Repeat([]string{"dog"}, fullSegment)...)))
	}
	check(t, x.Delete(doomed...))
	for _, s := range x.segments {
		if s.Count() != 1+fullSegment {
			t.Errorf("one of %d segments has %d documents", len(x.segments), s.Count())
		}
	}
}

func TestRankWaitsForTheVectorsOfManyTexts(t *testing.T) {
	texts := []string{"a cat"}
	for i := range 2 * smallBacklog {
		texts = append(texts, fmt.Sprint("dog ", i))
	}
	synctest.Test(t, func(t *testing.T) {
		inner := topical("m", nil, "cat kitten", "dog")
		slow := &Embedder{"m", func(ctx context.Context, texts []string) ([][]float32, error) {
			time.Sleep(100 * time.Millisecond)
			return inner.Embed(ctx, texts)
		}}
		if order, note, err := Rank(t.Context(), texts, Query{Text: "kitten"}, slow); err != nil || note != "" || !slices.Equal(order, []int{0}) {
			t.Errorf("found %v, %v, with the note %q", order, err, note)
		}
		time.Sleep(time.Second) // for a request that was left under way
	})
}
