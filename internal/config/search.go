package config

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
