package web

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// inert rewrites a page without what makes a browser connect to a host before it consults the
// policy. It writes UTF-8 in which only the tags that it has passed can open one, so it does
// not matter what tree a browser builds of them, or where it takes text to be raw.
func inert(page []byte) []byte {
	var out bytes.Buffer
	tokens := html.NewTokenizer(transform.NewReader(bytes.NewReader(page), unicode.BOMOverride(transform.Nop)))
	tokens.AllowCDATA(true)
	for opened := ""; tokens.Next() != html.ErrorToken; {
		token, inside := tokens.Token(), opened
		opened = ""
		switch token.Type {
		case html.DoctypeToken:
			out.WriteString("<!DOCTYPE html>")
		case html.TextToken:
			out.WriteString(inertText(token.Data, inside))
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			if token.Type == html.SelfClosingTagToken || token.Data == "noscript" {
				tokens.NextIsNotRawText()
			} else if token.Type == html.StartTagToken {
				opened = token.Data
			}
			out.WriteString(inertTag(token))
		default: // comments go
		}
	}
	return bytes.ToValidUTF8(out.Bytes(), []byte("\uFFFD"))
}

func inertText(text, inside string) string {
	switch inside {
	case "script", "iframe", "noembed", "noframes":
		return ""
	case "style": // CSS has no entities, and needs < for ranges and for the CDATA of SVG
		var css strings.Builder
		for i := range len(text) {
			if text[i] == '<' && (i+1 == len(text) || !strings.ContainsRune(" =!.0123456789", rune(text[i+1]))) {
				css.WriteString(`\3c `)
			} else {
				css.WriteByte(text[i])
			}
		}
		return css.String()
	}
	return html.EscapeString(text)
}

func inertTag(tag html.Token) string {
	switch tag.Data {
	case "iframe", "frame", "frameset", "fencedframe", "object", "embed", "link", "meta", "base", "script", "noembed", "noframes":
		return ""
	case "xmp", "plaintext":
		tag.Data = "pre"
	}
	if strings.Contains(tag.Data, "<") {
		return ""
	}
	tag.Attr = slices.DeleteFunc(tag.Attr, func(a html.Attribute) bool {
		switch a.Key {
		case "href", "xlink:href":
			picture := (tag.Data == "image" || tag.Data == "feimage") && strings.HasPrefix(a.Val, "data:")
			return !picture && !strings.HasPrefix(a.Val, "#")
		case "attributename": // an SVG animation can set a link
			return strings.Contains(strings.ToLower(a.Val), "href")
		case "action", "formaction", "ping":
			return true
		}
		return strings.ContainsAny(a.Key, `<="'`)
	})
	return tag.String()
}
