package events

import (
	"strings"
	"unicode/utf8"
)

// Data is an event's content. Each kind uses a few of the fields; one shape for
// all of them lets an event be decoded in a single pass.
type Data struct {
	// Text is what was said, a tool's output, or the reason for a status.
	Text   string `json:"text,omitempty"`
	Status Status `json:"status,omitempty"`
	// Attachments are the absolute paths of the files that come with a request.
	Attachments []string `json:"attachments,omitempty"`

	// Call is the id of the tool call that the event starts or answers.
	Call      string `json:"call,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	// External marks an external agent's reply, which may come while earlier calls are open, and a call that it runs itself.
	External bool `json:"external,omitempty"`
	// Node is the other machine on which a remote worker did this.
	Node string `json:"node,omitempty"`
	// Writes marks a call that may change files.
	Writes bool    `json:"writes,omitempty"`
	Images []Image `json:"images,omitempty"`
	Files  []File  `json:"files,omitempty"`

	Model     string     `json:"model,omitempty"`
	Reasoning *Reasoning `json:"reasoning,omitempty"`
	Usage     *Usage     `json:"usage,omitempty"`
	// Context is the size of a reply's request as the provider counted it, and Window the most that it takes.
	Context int `json:"context,omitempty"`
	Window  int `json:"window,omitempty"`
	// Through is the last reply that a summary stands for.
	Through uint64 `json:"through,omitempty"`
	// Seen is the newest incoming message that the model saw for the first time before it wrote this.
	Seen uint64 `json:"seen,omitempty"`
	// HandBack marks a reply with which an agent gives up the floor.
	HandBack bool `json:"hand_back,omitempty"`

	Steps []Step `json:"steps,omitempty"`
	Cue   Cue    `json:"cue,omitempty"`
	// Again marks another attempt at a task, which carries on from the last.
	Again bool `json:"again,omitempty"`

	Fields   []Field   `json:"fields,omitempty"`
	Concerns []Concern `json:"concerns,omitempty"`
	// Answers is the question or the request for approval that this settles.
	Answers uint64 `json:"answers,omitempty"`

	Workspace string  `json:"workspace,omitempty"`
	Budget    *Budget `json:"budget,omitempty"`
	// Automatic marks what no person did: a schedule's prompt, a resume by a waiting client, or a request for approval that the floor answers itself.
	Automatic bool `json:"automatic,omitempty"`
	// Covered marks a request for approval that an earlier answer of the user's allows, and the floor's answer to it.
	Covered bool `json:"covered,omitempty"`
}

// Call is a model's request to run a tool. Arguments is the text that the
// model wrote, which need not be valid JSON.
type Call struct {
	ID        string `json:"id"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
}

// Image is a picture for a model to look at.
type Image struct {
	MediaType string `json:"media_type"`
	Content   []byte `json:"content,omitempty"`
}

// Reasoning is what a model thought before a reply.
type Reasoning struct {
	// Origin names the endpoint and model that wrote it. It is sent back only there.
	Origin string `json:"origin"`
	// Text is the part that people can read, if there is one.
	Text string `json:"text,omitempty"`
	// Opaque is whatever else the origin wants back, in a form that only its wire format reads.
	Opaque string `json:"opaque,omitempty"`
}

// FailedResult is the result of a call that did not work, for the given reason.
func FailedResult(call Call, reason string) Data {
	return Data{Call: call.ID, Tool: call.Tool, Status: Failed, Text: "Error: " + reason}
}

// Clip returns at most limit bytes of text, cut between characters, with an
// ellipsis where some was left out.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// Headline is the start of text as one line of about limit bytes.
func Headline(text string, limit int) string {
	return Clip(strings.Join(strings.Fields(Clip(text, 4*limit)), " "), limit)
}
