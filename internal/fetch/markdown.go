package fetch

import (
	"errors"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// markdown returns a page's title and its main content.
func markdown(source string, address *url.URL) (title, text string, err error) {
	document, err := parseHTML(source)
	if err != nil {
		return "", "", unreadable(err)
	}
	if node := first(document, "title"); node != nil {
		title = excerpt(dom.CollectText(node))
	}
	if node := first(document, "base"); node != nil {
		if rebased, err := address.Parse(attribute(node, "href")); err == nil && len(rebased.String()) <= maxURLBytes {
			address = rebased
		}
	}
	(&tidier{base: address, linkBytes: 10*len(source) + maxURLBytes}).tidy(document, 0, false)
	writer := converter.NewConverter(
		// A model reads the text, and would copy any backslashes into its code.
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(
			base.NewBasePlugin(),
			strikethrough.NewStrikethroughPlugin(),
			commonmark.NewCommonmarkPlugin(
				commonmark.WithListEndComment(false),
				commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
				commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
			),
			table.NewTablePlugin(
				table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
				table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
				table.WithHeaderPromotion(true),
			),
		),
	)
	// The converter turns angle brackets into entities whatever the mode. Noncharacters carry them past it.
	hide, show := strings.NewReplacer("<", "\uFDD0", ">", "\uFDD1"), strings.NewReplacer("\uFDD0", "<", "\uFDD1", ">")
	writer.Register.TextTransformer(func(_ converter.Context, text string) string { return hide.Replace(text) }, converter.PriorityEarly)
	writer.Register.TextTransformer(func(_ converter.Context, text string) string { return show.Replace(text) }, converter.PriorityLate)
	content, err := writer.ConvertNode(mainContent(document))
	if err == nil && len(content) == 0 {
		err = errors.New("the page has no text: it may need JavaScript, which is not run")
	}
	return title, string(content), err
}

func attribute(node *html.Node, name string) string { return dom.GetAttributeOr(node, name, "") }

func first(root *html.Node, name string) *html.Node {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && node.Data == name && node.Namespace == "" {
			return node
		}
	}
	return nil
}

// mainContent returns the element that the page marks as such, if it holds a fair part of the text.
func mainContent(document *html.Node) *html.Node {
	for node := range document.Descendants() {
		if isMain(node) {
			if 5*textLength(node) >= textLength(document) {
				return node
			}
			break
		}
	}
	return document
}

func isMain(node *html.Node) bool {
	return node.Type == html.ElementNode && (node.Data == "main" || attribute(node, "role") == "main")
}

func textLength(root *html.Node) (length int) {
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			length += len(strings.TrimSpace(node.Data))
		}
	}
	return length
}
