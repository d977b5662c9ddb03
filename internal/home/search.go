package home

import "path/filepath"

// Knowledge lists the files and folders that the user has added to the knowledge base.
func (h Home) Knowledge() string { return h.path("knowledge.json") }

// Index is the folder of a search index, which is rebuilt if it is deleted.
func (h Home) Index(name string) string { return filepath.Join(h.Cache(), "search", name) }

// Indexing is the note that is kept while a search index is being built.
func (h Home) Indexing(name string) string { return filepath.Join(h.Cache(), "indexing-"+name+".json") }

// Forgotten is the folder that names the deleted conversations whose text has yet to leave the search index.
func (h Home) Forgotten() string { return filepath.Join(h.Cache(), "forgotten") }
