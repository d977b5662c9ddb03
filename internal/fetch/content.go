package fetch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

const sniffedBytes = 512

// convert reads a body according to its type.
func convert(ctx context.Context, response *http.Response, target *url.URL) (Page, error) {
	if coding := response.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return Page{}, fmt.Errorf("the server compressed the page with %q, though only gzip was offered", excerpt(coding))
	}
	body, contentType := bufio.NewReader(response.Body), response.Header.Get("Content-Type")
	start, err := body.Peek(sniffedBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Page{}, fmt.Errorf("the download broke off: %w", err)
	}
	declared, _, _ := mime.ParseMediaType(contentType)
	sniffed, _, _ := strings.Cut(http.DetectContentType(start), ";")
	page := Page{URL: target.String(), MediaType: declared}
	if declared == "" || strings.HasSuffix(declared, "/octet-stream") || sniffed == "application/pdf" {
		page.MediaType = sniffed
	}
	if isDocument(page.MediaType) {
		page.Data, err = readLimited(body, response.ContentLength, maxDocumentBytes)
		return page, err
	}
	binary := fmt.Errorf("it is a binary file (%s), not a page or a document: download it with a command instead", page.MediaType)
	if !strings.HasPrefix(page.MediaType, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return Page{}, binary
	}
	data, err := readLimited(body, response.ContentLength, maxTextBytes)
	if err != nil {
		return Page{}, err
	}
	if page.Text, err = decode(data, contentType); err != nil {
		return Page{}, err
	}
	switch {
	case page.MediaType == "text/html", page.MediaType == "application/xhtml+xml":
		page.Title, page.Text, err = readHTML(ctx, page.Text, target)
	case strings.Contains(page.Text, "\x00"):
		return Page{}, binary
	}
	return page, err
}

func isDocument(mediaType string) bool {
	return mediaType == "application/pdf" || strings.HasPrefix(mediaType, "application/vnd.openxmlformats-officedocument.") ||
		strings.HasPrefix(mediaType, "image/") && mediaType != "image/svg+xml"
}

func decode(data []byte, contentType string) (string, error) {
	encoding, name, certain := charset.DetermineEncoding(data, contentType)
	// The library sees the first kilobyte only, and takes plain ASCII there for Windows-1252.
	if certain || name != "windows-1252" || !utf8.Valid(data) {
		var err error
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return "", fmt.Errorf("the text is not valid %s: %w", name, err)
		}
	}
	return strings.ToValidUTF8(string(bytes.TrimPrefix(data, []byte("\uFEFF"))), "\uFFFD"), nil
}
