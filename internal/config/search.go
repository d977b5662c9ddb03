package config

import (
	"cmp"
	"errors"
	"path/filepath"
)

// Search is the [search] table.
type Search struct {
	// EmbeddingModel is sent every text that is searched. No other model ever stands in for it.
	EmbeddingModel string `toml:"embedding_model"`
}

func (s Search) validate() (field, cause string) {
	if _, _, ok := splitModel(s.EmbeddingModel); !ok && s.EmbeddingModel != "" {
		return "embedding_model", `must be "provider/model"`
	}
	return "", ""
}

// EmbeddingModel is the model that the user has chosen for search, if any.
func (s *Services) EmbeddingModel() string { return s.config.Search.EmbeddingModel }

// StillEmbeds reads the file again, since a turn or work in the background may outlast the user's choice.
func (s *Services) StillEmbeds() error {
	now, err := Load(filepath.Dir(s.config.path))
	if err == nil && now.Search != s.config.Search {
		return errors.New("it is no longer the embedding_model in config.toml")
	}
	return err
}

// GlobalIgnore is the path of the user's own ignore file for git.
func (e Environ) GlobalIgnore() string {
	return filepath.Join(cmp.Or(e.Get("XDG_CONFIG_HOME"), filepath.Join(e.UserHome(), ".config")), "git", "ignore")
}
