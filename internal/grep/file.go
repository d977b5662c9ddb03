package grep

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const (
	bufferSize  = 128 << 10
	maxLineSize = 400 // of a line as shown, in bytes
	shownAfter  = 150 // of a clipped line, after the end of its first match
	ellipsis    = "…"
)

var errBinary = errors.New("it is a binary file, and only text can be searched")

// searcher searches one file after another. It serves one goroutine.
type searcher struct {
	matcher
	buffer []byte

	source io.Reader // nil once it has ended
	text   []byte    // read but not yet searched, in buffer
	line   int       // the number of the line at the start of text
	keep   int
	found  fileMatches
}

type fileMatches struct {
	path    string
	matches []Match // the first of them
	count   int
}

func newSearcher(ctx context.Context, p *pattern) *searcher {
	return &searcher{matcher: matcher{dfa: newDFA(ctx, p)}, buffer: make([]byte, bufferSize+1)}
}

// search counts the matching lines of file, and keeps as many as asked.
func (s *searcher) search(path string, file io.Reader, keep int) (fileMatches, error) {
	s.line, s.keep, s.found = 1, keep, fileMatches{path: path}
	err := s.open(file)
	for err == nil && len(s.text) > 0 {
		if end := lineStartOf(s.text, len(s.text)); end > 0 {
			s.searchLines(end)
		} else {
			err = s.searchLongLine()
		}
		if err == nil {
			err = s.fill()
		}
	}
	return s.found, errors.Join(err, s.ctx.Err())
}

// open reads the start of file, which tells its encoding and whether it is text.
func (s *searcher) open(file io.Reader) error {
	s.source, s.text = file, nil
	if err := s.read(); err != nil {
		return err
	}
	if bytes.HasPrefix(s.text, []byte("\xff\xfe")) || bytes.HasPrefix(s.text, []byte("\xfe\xff")) {
		whole := io.MultiReader(bytes.NewReader(bytes.Clone(s.text)), file)
		s.source, s.text = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(whole), nil
		if err := s.read(); err != nil {
			return err
		}
	}
	if bytes.IndexByte(s.text, 0) >= 0 {
		return errBinary
	}
	s.text = bytes.TrimPrefix(s.text, []byte("\uFEFF"))
	return s.fill()
}

// read adds to text until the buffer is full or the source ends.
func (s *searcher) read() (err error) {
	size := copy(s.buffer, s.text)
	for size < bufferSize && err == nil {
		var n int
		n, err = s.source.Read(s.buffer[size:bufferSize])
		size += n
	}
	s.text = s.buffer[:size]
	if errors.Is(err, io.EOF) {
		s.source, err = nil, nil
	}
	return err
}

// fill reads what there is to read, and ends the file's last line.
func (s *searcher) fill() error {
	if s.source != nil {
		if err := s.read(); err != nil {
			return err
		}
	}
	if s.source == nil && len(s.text) > 0 && s.text[len(s.text)-1] != '\n' {
		s.text = append(s.text, '\n')
	}
	return s.ctx.Err()
}

func (s *searcher) searchLines(end int) {
	hits := s.find(s.text[:end])
	s.found.count += len(hits)
	counted := 0
	countTo := func(at int) {
		s.line += bytes.Count(s.text[counted:at], []byte{'\n'})
		counted = at
	}
	hits = hits[:min(len(hits), s.keep-len(s.found.matches))]
	s.found.matches = slices.Grow(s.found.matches, len(hits))
	for _, h := range hits {
		start := lineStartOf(s.text, h.at)
		countTo(start)
		s.record(s.text[start:h.newline], h.at-start)
	}
	if s.source != nil {
		countTo(end)
	}
	s.text = s.text[end:]
}

// searchLongLine reads a line that is longer than the buffer, through a window
// that keeps enough on both sides of the dfa to show a match.
func (s *searcher) searchLongLine() error {
	const margin = 2 * maxLineSize
	state, at := s.start, 0
	for {
		newline := bytes.IndexByte(s.text, '\n')
		line, end := s.text, len(s.text)-margin
		if newline >= 0 {
			line, end = s.text[:newline], newline+1
		}
		if state != s.matched {
			if state, at = s.run(state, s.text, at, end); state == s.matched {
				if s.found.count++; len(s.found.matches) < s.keep {
					s.record(line, at)
				}
			}
		}
		if newline >= 0 {
			s.text = s.text[end:]
			s.line++
			return nil
		}
		s.text, at = s.text[end-margin:], at-(end-margin)
		if err := s.fill(); err != nil {
			return err
		}
	}
}

func (s *searcher) record(line []byte, matchEnd int) {
	text := clip(bytes.TrimSuffix(line, []byte{'\r'}), matchEnd)
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	s.found.matches = append(s.found.matches, Match{s.found.path, s.line, text})
}

func clip(line []byte, matchEnd int) string {
	if len(line) <= maxLineSize {
		return string(line)
	}
	end := min(len(line), max(maxLineSize, matchEnd+shownAfter))
	start := end - maxLineSize
	var before, after string
	if start > 0 {
		before, start = ellipsis, runeStart(line, start)
	}
	if end < len(line) {
		after, end = ellipsis, runeStart(line, end)
	}
	return before + string(line[start:end]) + after
}

// runeStart goes back to the first byte of the rune at text[at].
func runeStart(text []byte, at int) int {
	for first := max(0, at-utf8.UTFMax+1); at > first && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}
