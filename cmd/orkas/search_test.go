//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"orkas/internal/home"
)

// embeddingServer counts the texts about kettles that it is sent. While stalled, it answers none of them.
type embeddingServer struct {
	*httptest.Server
	stalled atomic.Bool
	kettles atomic.Int32
}

func newEmbeddingServer(t *testing.T) *embeddingServer {
	s := &embeddingServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&request) != nil {
			return
		} else if stalled := s.stalled.Load(); strings.Contains(fmt.Sprint(request.Input), "kettle") {
			if s.kettles.Add(1); stalled {
				<-r.Context().Done()
			}
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(slices.Repeat([]string{`{"embedding":[1,0]}`}, len(request.Input)), ","))
	}))
	t.Cleanup(s.Close)
	return s
}

func TestIndexingResumesAfterACrashOnlyWhereItBegan(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		index, login string
		sent         int32
	}{"files": {"knowledge", "", 2}, "messages": {"conversations", "", 2}, "address with a password": {"knowledge", "me:hunter2@", 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chosen, other := newEmbeddingServer(t), newEmbeddingServer(t)
			tm := newTerminal(t, "when kettle\nsay Yes.")
			tm.run("run", "A kettle?")
			for path, text := range map[string]string{
				filepath.Join(tm.dir, "a.txt"):        "A kettle.",
				filepath.Join(tm.home, "config.toml"): fmt.Sprintf("[search]\nembedding_model = 'ollama/small'\n[providers.ollama]\nbase_url = %q\n", other.URL),
			} {
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			usual := tm.env
			tm.env = append(slices.Clone(usual), "OLLAMA_HOST="+strings.Replace(chosen.URL, "//", "//"+c.login, 1), "ANTHROPIC_API_KEY=hunter2")
			if chosen.stalled.Store(true); c.index == "knowledge" {
				tm.run("kb", "add", ".")
			} else {
				tm.run("search", "anything")
			}
			if !eventually(func() bool { return chosen.kettles.Load() == 1 }) {
				t.Fatal("nothing was embedded")
			}
			note := home.Home(tm.home).Indexing(c.index)
			if text, err := os.ReadFile(note); err != nil || strings.Contains(string(text), "hunter2") {
				t.Fatalf("the note is %s, %v", text, err)
			}
			tm.crashHost()
			chosen.stalled.Store(false)
			tm.env = usual
			tm.run("list")
			if !eventually(func() bool { _, err := os.Stat(note); return err != nil }) || chosen.kettles.Load() != c.sent || other.kettles.Load() != 0 {
				t.Errorf("the chosen server got %d requests, want %d; the other got %d", chosen.kettles.Load(), c.sent, other.kettles.Load())
			}
		})
	}
}

func TestSearchFollowsWhatComesBySync(t *testing.T) {
	t.Parallel()
	g := newSyncGroup(t, "when kettle\nsay Boiled.\n\nwhen teapot\nsay Brewed.\n\nwhen samovar\nsay Stoked.", 2)
	a, b := g.devices[0], g.devices[1]
	b.expect("Nothing was found", "search", "boiled")
	a.run("run", "A kettle?")
	syncs(a, b)
	id := a.ids()[0]
	b.expect(id+` #\d+ .*\n    commander: Boiled`, "search", "boiled")

	// The two go on differently, so one has its history replaced under an index that knew it.
	a.run("run", "--conversation", id, "A teapot?")
	b.run("run", "--conversation", id, "A samovar?")
	a.expect("Brewed", "search", "brewed")
	b.expect("Stoked", "search", "stoked")
	syncs(a, b, a, b)
	for _, word := range []string{"brewed", "stoked"} {
		here, there := jsonField(a.run("search", "--json", word), "conversation"), jsonField(b.run("search", "--json", word), "conversation")
		if len(here) != 1 || !slices.Equal(here, there) || !strings.Contains(strings.ToLower(b.run("export", here[0])), word) {
			t.Fatalf("%s is in %v on one device and %v on the other", word, here, there)
		}
	}

	for _, id := range a.ids() {
		a.run("delete", id)
	}
	syncs(a, b)
	if segments, _ := filepath.Glob(filepath.Join(home.Home(b.home).Index("conversations"), "*.zap")); len(segments) > 0 {
		t.Errorf("deleted conversations are still in %v", segments)
	}
}
