package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const preface = `Orkas is built with the work of others, whose licences follow.

The module github.com/klippa-app/go-pdfium holds PDFium, compiled to WebAssembly. PDFium and the
libraries in it have their own licences, which are at https://pdfium.googlesource.com/pdfium.
The table of models is made from Catwalk, by Charmbracelet, Inc., under the MIT licence.
`

// notices joins the licences of Go, of every module in a platform's binary, and of the page's libraries.
func notices(platform string) ([]byte, error) {
	modules, err := goFor(platform, "list", "-deps", "-f", "{{with .Module}}{{if not (or .Main .Replace)}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", "./cmd/orkas")
	if err != nil {
		return nil, err
	}
	root, err := goFor(platform, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	text, isLicence := []byte(preface), regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)[^.]*(\.txt|\.md)?$`).MatchString
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq("Go\t"+root+"\n"+modules, "\n"))) {
		name, dir, _ := strings.Cut(line, "\t")
		entries, _ := os.ReadDir(dir)
		if entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !isLicence(e.Name()) }); len(entries) == 0 && name != "" {
			return nil, fmt.Errorf("%s has no licence file", name)
		}
		for _, entry := range entries {
			licence, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n== %s: %s ==\n\n%s", name, entry.Name(), licence)
		}
	}
	page, err := os.ReadFile("internal/web/dist/licences.txt")
	return fmt.Appendf(text, "\n%s", page), err
}
