package events

import (
	"strings"
	"testing"
)

func FuzzFillReferences(f *testing.F) {
	for _, input := range []string{"{{step_1.output_summary}}", "{{ step2 }} {{step_x.}}", "{{{{step_99999999999999999999.a.b}}"} {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		const outcome = "\x00{{step_1.output_files}}$1"
		references := 0
		filled := FillReferences(input, func(number int, _ string) string {
			if references++; number < 0 {
				t.Errorf("step %d", number)
			}
			return outcome
		})
		if references > strings.Count(input, "{{") || strings.Count(filled, outcome) < references || references == 0 && filled != input {
			t.Errorf("%q became %q", input, filled)
		}
	})
}
