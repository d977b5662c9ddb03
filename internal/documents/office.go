package documents

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
)

const (
	// maxUnpackedBytes counts the parts that are read, so pictures and films in a document cost nothing.
	maxUnpackedBytes = 512 << 20
	// maxTokenBytes bounds what the XML decoder holds at once.
	maxTokenBytes = 8 << 20
)

var (
	errUnpacksTooLarge = fmt.Errorf("it unpacks to more than %d MiB, which is the limit: split it, or take what you need from it with a script", maxUnpackedBytes>>20)
	errTokenTooLarge   = fmt.Errorf("one tag or run of text in it is longer than %d MiB, which is the limit: have it exported as PDF or CSV", maxTokenBytes>>20)
)

// office is an opened docx, xlsx or pptx file: a zip archive of XML parts.
// The first error ends all reading from it, so that only readOffice checks for one.
type office struct {
	ctx            context.Context
	parts          map[string]*zip.File
	unpacked, text int64
	tokenStart     int64 // what was unpacked before the XML token being read
	err            error
}

func readOffice(ctx context.Context, file []byte, name string) (converted, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return converted{}, damaged(cmp.Or(extension(name), ".zip")+" file", errors.New("its list of contents is missing"))
	}
	o := &office{ctx: ctx, parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		o.parts[partKey(part.Name)] = part
	}
	main := o.links("").first("officeDocument")
	switch {
	case o.err != nil:
		return converted{}, o.err
	case main == "" && o.parts["[content_types].xml"] == nil:
		return converted{}, refuseBinary(file[:min(len(file), sniffBytes)], name)
	case path.Ext(main) == ".bin":
		return converted{}, convertFirst("a binary Excel workbook (.xlsb)", "xlsx")
	}
	var result converted
	if main != "" {
		o.read(main, func(x *scanner) {
			switch x.root.name {
			case "document":
				result = converted{kind: Word, text: readWord(x)}
			case "workbook":
				result = converted{kind: Excel, text: readWorkbook(x)}
			case "presentation":
				result = converted{kind: PowerPoint, text: readPresentation(x)}
			}
		})
	}
	if len(result.text) > maxTextBytes {
		o.fail(errTooMuchText)
	} else if result.kind == "" {
		o.fail(errors.New("this is a zip package with no Word, Excel or PowerPoint document in it: have it exported as PDF, or unpack it with a shell command"))
	}
	return result, o.err
}

// partKey ignores what writers differ in: letter case, slashes and percent escapes.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (o *office) fail(err error) { o.err = cmp.Or(o.err, err) }

func (o *office) failDamaged(part string, cause error) {
	o.fail(damaged("Office file", fmt.Errorf("%s: %w", cmp.Or(part, "a part"), cause)))
}

// count returns text after counting it towards the limit. Whatever a small
// file could repeat without end goes through here before it is kept.
func (o *office) count(text string) string {
	if o.text += int64(len(text)); o.text > maxTextBytes {
		o.fail(errTooMuchText)
		return ""
	}
	return text
}

// read calls visit with a scanner that stands inside a part's root element.
func (o *office) read(name string, visit func(*scanner)) {
	part := o.parts[partKey(name)]
	if part == nil {
		o.failDamaged(name, errors.New("it is missing"))
	} else if part.UncompressedSize64 > maxUnpackedBytes {
		o.fail(errUnpacksTooLarge)
	}
	if o.err != nil {
		return
	}
	content, err := part.Open()
	if err != nil {
		o.failDamaged(name, err)
		return
	}
	defer content.Close()
	scan(o, name, meter{o, content}, visit)
}

// meter counts bytes as they are inflated, and notices a cancellation.
type meter struct {
	office *office
	part   io.Reader
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.part.Read(p)
	if m.office.unpacked += int64(n); m.office.unpacked > maxUnpackedBytes {
		m.office.fail(errUnpacksTooLarge)
	} else if m.office.unpacked-m.office.tokenStart > maxTokenBytes {
		m.office.fail(errTokenTooLarge)
	}
	m.office.fail(m.office.ctx.Err())
	return n, cmp.Or(m.office.err, err)
}

// links are what one part refers to: other parts by their full names, and web addresses.
type links struct {
	byID   map[string]string
	byKind map[string][]string
}

func (l links) first(kind string) string { return cmp.Or(l.byKind[kind]...) }

func (o *office) links(from string) links {
	found := links{map[string]string{}, map[string][]string{}}
	folder, file := path.Split(from)
	name := folder + "_rels/" + file + ".rels"
	if o.parts[partKey(name)] == nil {
		return found
	}
	o.read(name, func(x *scanner) {
		for link := range x.children() {
			target, kind := link.attr("Target"), path.Base(link.attr("Type"))
			if link.attr("TargetMode") != "External" && !strings.HasPrefix(target, "/") {
				target = path.Join(folder, target)
			}
			found.byID[link.attr("Id")] = target
			found.byKind[kind] = append(found.byKind[kind], target)
		}
	})
	return found
}
