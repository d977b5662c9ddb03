package control

import (
	"time"

	"orkas/internal/secrets"
)

// The calls for search and the knowledge base.
const (
	SearchConversations Call[Search, Found[MessageHit]] = "slow-search"
	SearchKnowledge     Call[Search, Found[PassageHit]] = "slow-kb-search"

	// AddKnowledge, with or without paths, and RemoveKnowledge answer once every file can be found by keyword.
	AddKnowledge    Call[KnowledgeEdit, KnowledgeReport] = "slow-kb-add"
	RemoveKnowledge Call[KnowledgeEdit, KnowledgeReport] = "slow-kb-remove"
	// DescribeKnowledge first looks for changes in the files.
	DescribeKnowledge Call[Seeker, Knowledge] = "slow-kb-status"
	KnowledgeProgress Call[Nothing, Progress] = "kb-progress"
	CiteKnowledge     Call[Citation, []Cited] = "slow-kb-cite"
)

// Seeker is what indexing takes from whoever asked for it.
type Seeker struct {
	Environ []string       `json:"environ"`
	Keys    secrets.Stored `json:"keys"`
}

// Who returns the Seeker of a request that embeds one.
func (s Seeker) Who() Seeker { return s }

// Search is a query.
type Search struct {
	Seeker
	Text  string `json:"text"`
	Limit int    `json:"limit"`
	// Unfinished is set while the last word is being typed.
	Unfinished bool `json:"unfinished"`
	// Workspace, if set, admits only its conversations.
	Workspace string `json:"workspace"`
}

// Found has the hits, best first. Channels are those that answered, and Note says what was not searched, and why.
type Found[Hit any] struct {
	Hits     []Hit    `json:"hits,omitempty"`
	Channels []string `json:"channels,omitempty"`
	Note     string   `json:"note,omitempty"`
}

// Match is the passage of a hit, a line from it, and the channels that found it.
type Match struct {
	Text     string   `json:"text"`
	Excerpt  string   `json:"excerpt"`
	Score    float64  `json:"score"`
	Channels []string `json:"channels"`
}

// MessageHit is a message that was found.
type MessageHit struct {
	Conversation string    `json:"conversation"`
	Seq          uint64    `json:"seq"`
	Title        string    `json:"title"`
	Workspace    string    `json:"workspace"`
	From         string    `json:"from"`
	Time         time.Time `json:"time"`
	Match
}

// PassageHit is a passage of the knowledge base that was found.
type PassageHit struct {
	Path  string `json:"path"`
	Place string `json:"place"`
	Match
}

// KnowledgeEdit names files and folders by their absolute paths.
type KnowledgeEdit struct {
	Seeker
	Paths []string `json:"paths"`
}

// KnowledgeReport counts the files of one round of indexing.
type KnowledgeReport struct {
	Indexed   int `json:"indexed"`
	Unchanged int `json:"unchanged"`
	Forgotten int `json:"forgotten"`
	// LeftOut counts what is hidden, private, ignored or a link, and a folder as one.
	LeftOut int `json:"left_out"`
	Unreadables
}

// Unreadables counts the files that could not be read, and lists the first of them.
type Unreadables struct {
	Unread   int          `json:"unread"`
	Problems []Unreadable `json:"problems,omitempty"`
}

// Unreadable is a file that could not be read.
type Unreadable struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Progress counts the files of the round of indexing that is under way.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

// Knowledge is how the knowledge base stands.
type Knowledge struct {
	Roots []KnowledgeRoot `json:"roots,omitempty"`
	// Embedded counts the passages that have a vector from Model.
	Passages int    `json:"passages"`
	Embedded int    `json:"embedded"`
	Model    string `json:"embedding_model,omitempty"`
	// Busy is set while files are being read or passages embedded, and Note says what is amiss.
	Busy bool   `json:"busy"`
	Note string `json:"note,omitempty"`
}

// KnowledgeRoot is a file or folder that was added, and the count of its files that can be found.
type KnowledgeRoot struct {
	Path  string `json:"path"`
	Files int    `json:"files"`
	Unreadables
}

// Citation is a place in a file of the knowledge base.
type Citation struct {
	Seeker
	Path  string `json:"path"`
	Place string `json:"place"`
}

// Cited is a passage at a citation's place, or next to it.
type Cited struct {
	Place string `json:"place"`
	Text  string `json:"text"`
}
