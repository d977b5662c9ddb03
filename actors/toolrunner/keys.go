package toolrunner

import (
	"fmt"
	"strings"
)

// Keys are the turn's provider keys, by the name of their variable.
type Keys map[string]string

func placeholder(name string) string { return "[the value of " + name + ", withheld]" }

// withhold keeps the keys out of a result, and so out of the journal and the model's context.
func (k Keys) withhold(result string) string {
	for name, key := range k {
		result = strings.ReplaceAll(result, key, placeholder(name))
	}
	return result
}

// check refuses a call that would write a placeholder back over the key that it stood for.
func (k Keys) check(arguments string) error {
	for name := range k {
		if strings.Contains(arguments, placeholder(name)) {
			return fmt.Errorf("%s stands for a key that you were not shown: use edit_file on the text around it, and leave it as it is", placeholder(name))
		}
	}
	return nil
}
