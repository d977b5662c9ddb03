package secrets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/providers"
)

// Redactor keeps the secrets that Orkas holds out of texts. Its zero value has none.
type Redactor struct{ keys []providers.Key }

// NewRedactor withholds those of the keys that are too long to be placeholders such as "x".
func NewRedactor(keys []providers.Key) Redactor {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key providers.Key) bool { return len(key.Secret) < providers.ShortestKey })
	// One key may be the start of another.
	slices.SortStableFunc(keys, func(a, b providers.Key) int { return cmp.Compare(len(b.Secret), len(a.Secret)) })
	return Redactor{keys}
}

func placeholder(key providers.Key) string { return "[the value of " + key.Label + ", withheld]" }

// Text puts a placeholder for each secret.
func (r Redactor) Text(text string) string {
	for _, key := range r.keys {
		text = strings.ReplaceAll(text, key.Secret, placeholder(key))
	}
	return text
}

// Data redacts every text of an event.
func (r Redactor) Data(data events.Data) events.Data {
	if len(r.keys) == 0 {
		return data
	}
	data.Text, data.Arguments, data.Calls = r.Text(data.Text), r.Text(data.Arguments), slices.Clone(data.Calls)
	for i := range data.Calls {
		data.Calls[i].Arguments = r.Text(data.Calls[i].Arguments)
	}
	data.Steps, data.Concerns = slices.Clone(data.Steps), slices.Clone(data.Concerns)
	for i := range data.Steps {
		data.Steps[i].Title, data.Steps[i].Input = r.Text(data.Steps[i].Title), r.Text(data.Steps[i].Input)
	}
	for i := range data.Concerns {
		data.Concerns[i].Pattern, data.Concerns[i].Reason = r.Text(data.Concerns[i].Pattern), r.Text(data.Concerns[i].Reason)
	}
	// Reasoning is signed, so it is kept whole or not at all.
	if thought := data.Reasoning; thought != nil && r.Text(thought.Text+thought.Opaque) != thought.Text+thought.Opaque {
		data.Reasoning = nil
	}
	return data
}

// Check refuses a call that would write a placeholder back over the secret that it stood for.
func (r Redactor) Check(arguments string) error {
	for _, key := range r.keys {
		if strings.Contains(arguments, placeholder(key)) {
			return fmt.Errorf("%s stands for a key that you were not shown: use edit_file on the text around it, and leave it as it is", placeholder(key))
		}
	}
	return nil
}
