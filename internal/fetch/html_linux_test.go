package fetch

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"orkas/internal/child"
	"orkas/internal/testbinary"
)

func TestASmallPageCannotFillMemory(t *testing.T) {
	if testbinary.Race() {
		t.Skip("the race detector multiplies the gigabyte that this takes")
	}
	var source strings.Builder
	source.WriteString("<p><b")
	for i := range 1000 {
		fmt.Fprint(&source, " a", i)
	}
	source.WriteString(">" + strings.Repeat("<p>x", 200_000))
	defer func(usual child.Job) { conversion = usual }(conversion)
	conversion.Time *= 10 // for a slow machine
	_, _, err := readHTML(t.Context(), source.String(), pageURL)
	wantError(t, err, errTooComplex.Error())
	// The error is the same if the system ends a child that nothing else has stopped.
	var children syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children); err != nil || children.Maxrss > 3*(maxMemory>>10) {
		t.Errorf("it took %d KiB: %v", children.Maxrss, err)
	}
}
