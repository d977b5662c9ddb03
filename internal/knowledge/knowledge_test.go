package knowledge

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/documents"
	"orkas/internal/home"
	"orkas/internal/recall"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBase(t *testing.T) *Base {
	life, end := context.WithCancel(t.Context())
	b := New(life, home.Home(t.TempDir()))
	t.Cleanup(func() { end(); check(t, b.Close()) })
	return b
}

func TestEachFormatHasItsPlaces(t *testing.T) {
	b := newBase(t)
	paths, _ := filepath.Glob("../documents/testdata/python.*x")
	paths = append(paths, "../documents/testdata/python.pdf", "../documents/testdata/still.webp", "../documents/testdata/encrypted.xlsx")
	for i := range paths {
		paths[i], _ = filepath.Abs(paths[i])
	}
	report, err := b.Add(Asker{}, paths)
	if check(t, err); report.Indexed != 4 || report.Unread != 2 {
		t.Fatalf("got %+v", report)
	}
	for query, want := range map[string][]string{
		"茶叶":     {"python.docx, section 收成", "python.pdf, page 1", "python.pptx, slide 1", "python.xlsx, sheet Sales 销售 ขาย, cells A1:A6"},
		"oolong": {"python.pdf, page 5"}, "kilos": {"python.pptx, slide 2"},
	} {
		found, err := b.Search(t.Context(), Asker{}, recall.Query{Text: query})
		check(t, err)
		var got []string
		for _, hit := range found.Hits {
			got = append(got, filepath.Base(hit.Path)+", "+hit.Place)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s is at %q, want %q", query, got, want)
		}
	}
}

func TestAnOlderEncodingIsListedAndTheRestFound(t *testing.T) {
	b, dir := newBase(t), t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "a.csv"), []byte("name;city\r\nJos\xe9;Geneva\r\n"), 0o600))
	report, err := b.Add(Asker{}, []string{dir})
	check(t, err)
	found, err := b.Search(t.Context(), Asker{}, recall.Query{Text: "geneva"})
	if check(t, err); len(report.Problems) != 1 || !strings.Contains(report.Problems[0].Reason, "UTF-8") || len(found.Hits) != 1 {
		t.Errorf("got %+v and %+v", report, found)
	}
}

func TestLongTextsAreCitedWhereTheyAre(t *testing.T) {
	var lines, rows strings.Builder
	for n := 1; n <= 500; n++ {
		fmt.Fprintf(&lines, "%s%d\n", strings.Repeat("x", n%40), n)
		fmt.Fprintf(&rows, "A%d: tea | B%[1]d: %[1]d\n", n)
	}
	for _, p := range passages(documents.Text, lines.String()) {
		numbers := strings.Fields(strings.ReplaceAll(p.Text, "x", ""))
		if want := "lines " + numbers[0] + "-" + numbers[len(numbers)-1]; p.Place != want {
			t.Errorf("got %q, want %q", p.Place, want)
		}
	}
	for _, p := range passages(documents.Excel, "[Sheet S]\n"+rows.String()) {
		words := strings.Fields(p.Text)
		if want := "sheet S, cells " + words[0] + "B" + words[len(words)-1]; p.Place != want {
			t.Errorf("got %q, want %q", p.Place, want)
		}
	}
}

func TestAWideRowIsCitedFromACellNearThePassage(t *testing.T) {
	var row []string
	for n := range 26 * 26 {
		row = append(row, fmt.Sprintf("%c%c1: some tea", 'A'+n/26, 'A'+n%26))
	}
	all := passages(documents.Excel, "[Sheet S]\n"+strings.Join(row, " | ")+"\n")
	if got := all[len(all)-1].Place; got < "sheet S, cells S" || !strings.HasSuffix(got, ":ZZ1") {
		t.Errorf("the last passage is at %q", got)
	}
}

func TestALinkSurvivesAnyName(t *testing.T) {
	got := link(control.PassageHit{Path: "/a b/[报告] (1)#%.pdf", Place: "section R&D"})
	if want := `[\[报告\] (1)#%.pdf, section R&D](/a%20b/[报告]%20%281%29%23%25.pdf#at=section%20R%26D)`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTheChosenModelIsSentDocuments(t *testing.T) {
	models := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model string
			Input []string
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil {
			return
		}
		models <- request.Model
		var vectors []string
		for _, text := range request.Input {
			vectors = append(vectors, fmt.Sprintf(`{"embedding":[%d,0.1]}`, strings.Count(text, "cat")+strings.Count(text, "kitten")))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(vectors, ","))
	}))
	defer server.Close()
	b, dir := newBase(t), t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("A cat."), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "b.txt"), []byte("A dog."), 0o600))
	choose := func(model string) {
		text := fmt.Sprintf("model = 'openai/chat'\n[search]\nembedding_model = %q\n", model)
		check(t, os.WriteFile(filepath.Join(string(b.home), "config.toml"), []byte(text), 0o600))
	}
	var asker Asker
	for hits, chosen := range []string{"", "openai/chosen"} {
		choose(chosen)
		settings, err := config.Load(string(b.home))
		check(t, err)
		asker = Asker{Embedder: recall.ChosenEmbedder(settings.Services(config.Environ{"OPENAI_BASE_URL=" + server.URL, "OPENAI_API_KEY=key"}, nil))}
		_, err = b.Add(asker, []string{dir})
		check(t, err)
		index, _ := b.index.Get()
		<-index.Embed(asker.Embedder)
		found, err := b.Search(t.Context(), asker, recall.Query{Text: "kitten"})
		if check(t, err); len(found.Hits) != hits || len(found.Channels) != hits+1 || (len(models) > 0) != (chosen != "") {
			t.Errorf("with %q and %d requests: %+v", chosen, len(models), found)
		}
	}
	choose("")
	if _, err := asker.Embedder.Embed(t.Context(), []string{"A cat."}); err == nil {
		t.Error("a model that is no longer chosen was sent text")
	}
	for len(models) > 0 {
		if model := <-models; model != "chosen" {
			t.Errorf("%s was sent text", model)
		}
	}
}
