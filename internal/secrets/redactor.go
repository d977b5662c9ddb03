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

// standIns are what people give a local server that wants a key and takes any. Withholding them would garble ordinary text.
var standIns = []string{
	"placeholder", "anything", "whatever", "something", "notneeded", "notrequired", "notused", "nokeyneeded", "nokeyrequired", "sknokeyrequired",
	"lmstudio", "llamacpp", "localhost", "required", "optional", "password", "changeme", "dummykey", "fakekey", "yourapikey", "apikey",
}

// NewRedactor withholds the keys that are neither stand-ins nor as short as "x".
func NewRedactor(keys []providers.Key) Redactor {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key providers.Key) bool {
		return len(key.Secret) < providers.ShortestKey || slices.Contains(standIns, strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(key.Secret)))
	})
	// One key may be the start of another.
	slices.SortStableFunc(keys, func(a, b providers.Key) int { return cmp.Compare(len(b.Secret), len(a.Secret)) })
	return Redactor{keys}
}

func placeholder(key providers.Key) string { return "[the value of " + key.Label + ", withheld]" }

// Pairs returns each secret, longest first, and then its placeholder.
func (r Redactor) Pairs() (pairs [][2]string) {
	for _, key := range r.keys {
		pairs = append(pairs, [2]string{key.Secret, placeholder(key)})
	}
	return pairs
}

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
