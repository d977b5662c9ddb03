package scripted

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

const deltaRunes = 1024

// content is a list of blocks, for which every format also takes a string.
type content []block

// block has the fields of any format's blocks.
type block struct {
	Type, Text, Thinking, Signature, ID, Name string
	ImageURL                                  json.RawMessage `json:"image_url"`
	Source                                    struct {
		MediaType string `json:"media_type"`
		Data      string
	}
	Input        json.RawMessage
	ToolUseID    string `json:"tool_use_id"`
	Content      content
	CacheControl json.RawMessage `json:"cache_control"`
}

func (c *content) UnmarshalJSON(raw []byte) error {
	if !bytes.HasPrefix(raw, []byte(`"`)) {
		return json.Unmarshal(raw, (*[]block)(c))
	}
	*c = content{{}}
	return json.Unmarshal(raw, &(*c)[0].Text)
}

// addTo adds blocks to m, all of which must be of a format's two types for text and images.
func (c content) addTo(m *message, textType, imageType string) error {
	for _, b := range c {
		switch {
		case b.Type == "", b.Type == textType && strings.TrimSpace(b.Text) != "":
			m.text += b.Text
		case b.Type == textType:
			return fmt.Errorf("a %s block has empty content", b.Type)
		case b.Type != imageType:
			return fmt.Errorf("a %s message cannot hold a block of type %q", m.role, b.Type)
		case !b.validImage():
			return fmt.Errorf("a %s block has no image in base64", b.Type)
		default:
			m.images++
		}
	}
	return nil
}

func (b block) validImage() bool {
	mediaType, data := b.Source.MediaType, b.Source.Data
	if _, url, ok := strings.Cut(string(b.ImageURL), `"data:`); ok {
		url, _, _ = strings.Cut(url, `"`)
		mediaType, data, _ = strings.Cut(url, ";base64,")
	}
	image, err := base64.StdEncoding.DecodeString(data)
	return err == nil && len(image) > 0 && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

func quote(text string) []byte {
	raw, _ := json.Marshal(text)
	return raw
}

// pieces gives text as the JSON strings of its deltas.
func pieces(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for piece := range slices.Chunk([]rune(text), deltaRunes) {
			if !yield(quote(string(piece))) {
				return
			}
		}
	}
}

// sendEvent writes an event that has a name, and fields beside its type.
func sendEvent(w io.Writer, name, fields string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q,%s}\n\n", name, name, fields)
}
