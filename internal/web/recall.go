package web

import (
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"orkas/internal/client"
	"orkas/internal/config"
	"orkas/internal/control"
	"orkas/internal/knowledge"
)

func (s *server) recallRoutes() routes {
	return routes{
		"GET /api/search":           searching(s, control.SearchConversations),
		"GET /api/knowledge/search": searching(s, control.SearchKnowledge),
		"GET /api/knowledge": query(func(r *http.Request) (control.Knowledge, error) {
			return client.Call(r.Context(), s.client, control.DescribeKnowledge, s.seeker())
		}),
		"GET /api/knowledge/progress": query(func(r *http.Request) (control.Progress, error) {
			return client.Call(r.Context(), s.client, control.KnowledgeProgress, control.Nothing{})
		}),
		"POST /api/knowledge":      s.editKnowledge(control.AddKnowledge),
		"DELETE /api/knowledge":    s.editKnowledge(control.RemoveKnowledge),
		"PUT /api/knowledge/model": command(s.setEmbeddingModel),
		"GET /api/knowledge/cited": query(s.cited),
		"GET /api/knowledge/file":  s.citedFile,
	}
}

func (s *server) seeker() control.Seeker {
	terminal, _ := s.terminal("") // a key that cannot be read shows as one that is missing
	return control.Seeker{Environ: terminal.Environ, Keys: terminal.Keys}
}

func searching[Hit any](s *server, call control.Call[control.Search, control.Found[Hit]]) handler {
	return query(func(r *http.Request) (control.Found[Hit], error) {
		return client.Call(r.Context(), s.client, call, control.Search{Seeker: s.seeker(), Text: r.FormValue("q"), Unfinished: r.FormValue("unfinished") == "1"})
	})
}

func (s *server) editKnowledge(call control.Call[control.KnowledgeEdit, control.KnowledgeReport]) handler {
	return exchange(func(r *http.Request, typed struct{ Paths []string }) (control.KnowledgeReport, error) {
		edit := control.KnowledgeEdit{Seeker: s.seeker()}
		for _, path := range typed.Paths {
			if strings.TrimSpace(path) == "" {
				return control.KnowledgeReport{}, errors.New("give the path of a file or a folder")
			}
			edit.Paths = append(edit.Paths, filepath.Clean(s.typedPath(path)))
		}
		return client.Call(r.Context(), s.client, call, edit)
	})
}

func (s *server) setEmbeddingModel(_ *http.Request, choice struct{ Model string }) error {
	return s.editConfig(func(text string) (string, error) {
		return config.WithString(text, strings.TrimSpace(choice.Model), "search", "embedding_model"), nil
	})
}

func (s *server) cited(r *http.Request) ([]control.Cited, error) {
	return client.Call(r.Context(), s.client, control.CiteKnowledge, control.Citation{Seeker: s.seeker(), Path: r.FormValue("path"), Place: r.FormValue("place")})
}

func (s *server) citedFile(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.cited(r); err != nil {
		return err
	}
	file, err := knowledge.OpenFile(s.Home, s.Environ, filepath.FromSlash(r.FormValue("path")))
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}
