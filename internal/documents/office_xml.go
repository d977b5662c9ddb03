package documents

import (
	"encoding/xml"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
)

const maxNesting = 256

var errTooDeep = fmt.Errorf("its XML is nested more than %d deep, which is the limit: have it saved again by Office or LibreOffice, or exported as PDF", maxNesting)

// scanner reads one part of an Office file as a stream. It goes by local names,
// which the transitional and the strict format share.
type scanner struct {
	*office
	part    string
	root    element
	decoder *xml.Decoder
	depth   int
	linked  links
}

func scan(o *office, part string, content io.Reader, visit func(*scanner)) {
	x := &scanner{office: o, part: part, decoder: xml.NewDecoder(withoutBOM(content))}
	// The only other encoding allowed is UTF-16, which is decoded by now.
	x.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for root := range x.children() {
		x.root = root
		visit(x)
		if x.depth > 0 {
			x.skip()
		}
		break
	}
	// The checksum is compared at the part's end.
	if _, err := io.Copy(io.Discard, content); err != nil {
		o.failDamaged(part, err)
	}
}

func (x *scanner) next() xml.Token {
	x.tokenStart = x.unpacked
	token, err := x.decoder.RawToken()
	if err != nil {
		x.failDamaged(x.part, err)
	}
	switch token.(type) {
	case xml.StartElement:
		if x.depth++; x.depth > maxNesting {
			x.fail(errTooDeep)
		}
	case xml.EndElement:
		x.depth--
	}
	return token
}

// children yields the elements directly in the current one. What the loop's body leaves unread of one is skipped.
func (x *scanner) children() iter.Seq[element] { return x.below(1) }

// descendants yields the elements at any depth in the current one, but for those that the loop's body has read.
func (x *scanner) descendants() iter.Seq[element] { return x.below(maxNesting) }

func (x *scanner) below(levels int) iter.Seq[element] {
	return func(yield func(element) bool) {
		for depth := x.depth; x.depth >= depth && x.err == nil; {
			if start, ok := x.next().(xml.StartElement); ok && x.depth <= depth+levels && !yield(element{start.Name.Local, start.Attr}) {
				return
			}
		}
	}
}

// content reads the characters in the current element.
func (x *scanner) content() string {
	var text strings.Builder
	for depth := x.depth; x.depth >= depth && x.err == nil; {
		if characters, ok := x.next().(xml.CharData); ok {
			text.Write(characters)
		}
		if text.Len() > maxTokenBytes {
			x.fail(errTokenTooLarge)
		}
	}
	return text.String()
}

// skip reads to the end of the current element.
func (x *scanner) skip() {
	for depth := x.depth; x.depth >= depth && x.err == nil; {
		x.next()
	}
}

// alternatives reads the branches of an AlternateContent element, which say the
// same for different programs, until read finds something in one.
func (x *scanner) alternatives(read func() (found bool)) {
	found := false
	for range x.children() {
		found = found || read()
	}
}

// related returns what this part refers to.
func (x *scanner) related() links {
	if x.linked.byID == nil {
		x.linked = x.links(x.part)
	}
	return x.linked
}

// target returns the part or address that an element's r:id names.
func (x *scanner) target(e element) string {
	for _, a := range e.attrs {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return x.related().byID[a.Value]
		}
	}
	return ""
}

// readRelated reads each part of a kind that this part refers to.
func (x *scanner) readRelated(kind string, visit func(*scanner)) {
	for _, part := range x.related().byKind[kind] {
		x.read(part, visit)
	}
}

type element struct {
	name  string
	attrs []xml.Attr
}

func (e element) attr(name string) string {
	for _, a := range e.attrs {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

// number is 0 for an attribute that is missing or no number.
func (e element) number(name string) int {
	text := e.attr(name)
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseInt(text, 10, 32)
	return int(n)
}

func (e element) isTrue(name string) bool {
	value := e.attr(name)
	return value == "1" || value == "true"
}

func (e element) isFalse(name string) bool {
	value := e.attr(name)
	return value == "0" || value == "false" || value == "off"
}
