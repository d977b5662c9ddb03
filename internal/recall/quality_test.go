package recall

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orkas/internal/config"
)

var (
	labelled       = flag.String("beir", "", "a `FOLDER` with corpus.jsonl, queries.jsonl and qrels/test.tsv")
	embeddingModel = flag.String("embedder", "", "the `PROVIDER/MODEL` that embeds it")
)

type entry struct {
	ID          string `json:"_id"`
	Title, Text string
}

func readLabelled(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(*labelled, name))
	check(t, err)
	return string(content)
}

func entries(t *testing.T, name string) (all []entry) {
	for decoder := json.NewDecoder(strings.NewReader(readLabelled(t, name))); decoder.More(); {
		all = append(all, entry{})
		check(t, decoder.Decode(&all[len(all)-1]))
	}
	return all
}

// TestRecallAt10 logs the mean share of a query's relevant documents that are among the first ten that each channel finds.
func TestRecallAt10(t *testing.T) {
	if *labelled == "" {
		t.Skip("give -beir FOLDER and -embedder PROVIDER/MODEL")
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "config.toml"), []byte(config.WithString("", *embeddingModel, "search", "embedding_model")), 0o600))
	settings, err := config.Load(dir)
	check(t, err)
	x, e := open(t, t.TempDir()), ChosenEmbedder(settings.Services(os.Environ(), nil))
	var sources []Source
	for _, document := range entries(t, "corpus.jsonl") {
		source := Source{Name: document.ID}
		for _, text := range Split(strings.TrimSpace(document.Title + "\n" + document.Text)) {
			source.Passages = append(source.Passages, Passage{Text: text})
		}
		sources = append(sources, source)
	}
	check(t, x.Put(sources...))
	<-x.Embed(e)
	relevant := map[string][]string{}
	for line := range strings.Lines(readLabelled(t, "qrels/test.tsv")) {
		if f := strings.Fields(line); len(f) == 3 && f[2][0] >= '1' && f[2][0] <= '9' {
			relevant[f[0]] = append(relevant[f[0]], f[1])
		}
	}
	means := map[string]float64{}
	for _, query := range entries(t, "queries.jsonl") {
		if relevant[query.ID] == nil {
			continue
		}
		q := Query{Text: query.Text, Limit: fused}
		unit, note := x.prepare(t.Context(), q.Text, e)
		if note != "" {
			t.Fatal(note)
		}
		byKeyword, err := x.byKeyword(q, fused)
		check(t, err)
		both, err := x.rank(q, unit)
		check(t, err)
		rankings := map[string][]string{Keywords: names(byKeyword), Vectors: names(x.byMeaning(q, unit, fused)), "vectors, with no rough pass": names(exhaustive(x, unit))}
		for _, hit := range both.Hits {
			rankings["fusion"] = append(rankings["fusion"], hit.Source)
		}
		for channel, ranking := range rankings {
			means[channel] += recallAt10(ranking, relevant[query.ID]) / float64(len(relevant))
		}
	}
	t.Logf("%d documents, %d passages, %d queries", len(sources), x.coverage(e).Passages, len(relevant))
	for _, channel := range slices.Sorted(maps.Keys(means)) {
		t.Logf("%.3f %s", means[channel], channel)
	}
}

func exhaustive(x *Index, unit []float32) []scored {
	best := podium{size: fused, floor: -1}
	for at := range passagesIn(x.segments, nil) {
		best.offer(at, x.vectors.similarity(x.vectors.slots[at.key()], unit))
	}
	return best.ranked()
}

func names(ranking []scored) (sources []string) {
	for _, each := range ranking {
		sources = append(sources, each.source.name)
	}
	return sources
}

func recallAt10(ranking, relevant []string) (share float64) {
	seen := map[string]bool{}
	for _, name := range ranking {
		if len(seen) == 10 {
			break
		} else if !seen[name] && slices.Contains(relevant, name) {
			share += 1 / float64(len(relevant))
		}
		seen[name] = true
	}
	return share
}

func TestTheRoughPassKeepsTheNearest(t *testing.T) {
	x, many := open(t, t.TempDir()), Source{Name: "many"}
	for n := range 6 * rescored {
		many.Passages = append(many.Passages, Passage{Text: string(rune(0x4E00 + n))})
	}
	check(t, x.Put(many))
	<-x.Embed(noise)
	kept := 0
	for query := range strings.FieldsSeq("a b c d e f g h i j") {
		unit, _ := x.prepare(t.Context(), query, noise)
		quick := x.byMeaning(Query{}, unit, 10)
		for _, best := range exhaustive(x, unit)[:10] {
			if slices.Contains(quick, best) {
				kept++
			}
		}
	}
	if kept < 95 {
		t.Errorf("it kept %d of the nearest 100", kept)
	}
}
