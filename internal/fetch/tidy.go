package fetch

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// maxMarkup is how deep lists, quotes and emphasis are kept. The converter rewrites their text once for each level.
const maxMarkup = 16

// tidier drops what is not content, and reshapes what would cost the converter more than the page's size.
type tidier struct {
	base *url.URL
	// linkBytes is how much absolute addresses may still add.
	linkBytes int
}

func (t *tidier) tidy(parent *html.Node, markup int, inContent bool) {
	for _, node := range slices.Collect(parent.ChildNodes()) {
		if node.Type == html.TextNode {
			continue
		}
		if node.Type != html.ElementNode || isClutter(node, inContent) {
			parent.RemoveChild(node)
			continue
		}
		depth := markup
		switch node.Data {
		case "blockquote", "ul", "ol", "li", "pre", "h1", "h2", "h3", "h4", "h5", "h6":
			if depth++; depth > maxMarkup {
				node.Data = "div"
			}
		case "b", "strong", "i", "em", "s", "del", "strike", "code":
			if depth++; depth > maxMarkup {
				node.Data = "span"
			}
		case "a":
			t.resolve(node, "href")
		case "img":
			if t.resolve(node, "src"); attribute(node, "src") == "" {
				node.Type, node.Data = html.TextNode, attribute(node, "alt")
			}
		case "noscript", "dt", "dd", "summary":
			node.Data = "div"
		}
		t.tidy(node, depth, inContent || isMain(node) || node.Data == "article" || node.Data == "section")
		switch next := node.NextSibling; {
		case node.Data == "table":
			flattenLayout(node)
		case parent.Data == "pre" && node.Data == "code" && next != nil && next.Data == "code":
			// They are one example in two languages.
			node.AppendChild(&html.Node{Type: html.TextNode, Data: "\n"})
		}
	}
	joinText(parent)
}

func joinText(parent *html.Node) {
	for node := range parent.ChildNodes() {
		pieces := []string{node.Data}
		for node.Type == html.TextNode && node.NextSibling != nil && node.NextSibling.Type == html.TextNode {
			pieces = append(pieces, node.NextSibling.Data)
			parent.RemoveChild(node.NextSibling)
		}
		node.Data = strings.Join(pieces, "")
	}
}

func isClutter(node *html.Node, inContent bool) bool {
	switch node.Data {
	case "head", "script", "style", "template", "nav", "svg", "select", "dialog", "iframe", "input", "textarea", "link", "meta":
		return true
	case "img":
		return attribute(node, "alt") == ""
	case "button":
		// Some name a part of the page that folds.
		return !dom.NameIsHeading(node.Parent.Data) || attribute(node, "aria-expanded") == ""
	case "header", "footer", "aside":
		if !inContent && first(node, "h1") == nil {
			return true
		}
	case "a":
		if child := node.FirstChild; child != nil && child == node.LastChild && strings.Contains(attribute(node, "href"), "#") {
			return slices.Contains([]string{"#", "¶", "§", "🔗"}, strings.TrimSpace(child.Data))
		}
	}
	return slices.Contains([]string{"navigation", "banner", "contentinfo", "search", "dialog"}, attribute(node, "role"))
}

// resolve leaves a node with its address alone, made absolute, or with none if that leads to no other page.
func (t *tidier) resolve(node *html.Node, name string) {
	address := strings.TrimSpace(attribute(node, name))
	node.Attr = slices.DeleteFunc(node.Attr, func(attr html.Attribute) bool { return attr.Key != "alt" })
	if address == "" || address[0] == '#' || t.linkBytes < 0 {
		return
	}
	t.linkBytes -= len(address)
	link, err := t.base.Parse(address)
	if err == nil && slices.Contains([]string{"http", "https", "mailto"}, link.Scheme) {
		address = link.String()
		node.Attr, t.linkBytes = append(node.Attr, html.Attribute{Key: name, Val: address}), t.linkBytes-len(address)
	}
}

// flattenLayout turns a table into plain blocks if Markdown cannot hold it, or its grid would dwarf its cells.
func flattenLayout(root *html.Node) {
	var parts []*html.Node
	rows, cells, columns, width, spanned, fits := 0, 0, 0, 0, 0, attribute(root, "role") != "presentation"
	span := func(node *html.Node, name string) int {
		n, _ := strconv.Atoi(attribute(node, name))
		return min(max(n, 1), 1<<15)
	}
	for node := range root.Descendants() {
		switch name := dom.NodeName(node); name {
		case "tr":
			parts, rows, width = append(parts, node), rows+1, 0
		case "td", "th":
			parts, cells, width = append(parts, node), cells+1, width+span(node, "colspan")
			columns, spanned = max(columns, width), spanned+span(node, "colspan")*span(node, "rowspan")
		case "table", "pre", "hr", "ul", "ol", "blockquote":
			fits = false
		default:
			fits = fits && !dom.NameIsHeading(name)
		}
	}
	if fits && max(rows*columns, spanned) <= 10*cells+100 {
		for node := range root.Descendants() {
			if node.Type == html.TextNode {
				node.Data = strings.ReplaceAll(node.Data, "|", `\|`)
			}
		}
		return
	}
	for _, node := range append(parts, root) {
		node.Data = "div"
	}
}
