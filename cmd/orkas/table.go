package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"orkas/internal/display"
)

const cellBytes = 200

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

// printRows prints JSON lines, or else a table, or in place of an empty one a note.
func printRows[Row any](asJSON bool, rows []Row, ifEmpty, heading string, cells func(Row) []string) error {
	if asJSON {
		return printJSON(rows...)
	} else if len(rows) == 0 {
		note(ifEmpty)
		return nil
	}
	table := newTable()
	fmt.Fprintln(table, heading)
	for _, row := range rows {
		line := cells(row)
		for i := range line {
			line[i] = display.Line(line[i], cellBytes)
		}
		fmt.Fprintln(table, strings.Join(line, "\t"))
	}
	return table.Flush()
}
