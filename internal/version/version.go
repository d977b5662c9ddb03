// Package version says which Orkas this is.
package version

import (
	"fmt"
	"os"
)

// Number is the release that this source is, or is on the way to.
const Number = "0.4.0"

// Build tells one executable from another with the same Number.
func Build() string {
	path, err := os.Executable()
	if err != nil {
		return Number
	}
	info, err := os.Stat(path)
	if err != nil {
		return Number
	}
	return fmt.Sprintf("%s-%x-%x", Number, info.Size(), info.ModTime().UnixNano())
}
