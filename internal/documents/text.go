package documents

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const escapeNote = `This file is not all UTF-8 text: bytes that are not are shown as \xNN. ` +
	"If it is in an older encoding, such as Windows-1252, GBK or TIS-620, read a copy converted with `iconv -f ENCODING -t UTF-8`."

func plainText(file io.Reader) Document {
	escaper := &escaper{}
	return Document{Kind: Text, Text: transform.NewReader(withoutBOM(file), escaper), escaper: escaper}
}

// withoutBOM drops a byte order mark, and turns the UTF-16 that one announces into UTF-8.
func withoutBOM(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// escaper writes NUL, and each byte that is not part of a UTF-8 character, as \xNN.
type escaper struct {
	transform.NopResetter
	used bool
}

func (e *escaper) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	// Clean text is copied whole, up to a character that the buffer may have cut.
	end := min(len(src), len(dst))
	for cut := 0; end > 0 && cut < utf8.UTFMax && src[end-1] >= utf8.RuneSelf; cut++ {
		if end--; utf8.RuneStart(src[end]) {
			break
		}
	}
	if utf8.Valid(src[:end]) && bytes.IndexByte(src[:end], 0) < 0 {
		written, read = copy(dst, src[:end]), end
	}
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := utf8.DecodeRune(src[read:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			e.used = true
			written = len(fmt.Appendf(dst[:written], `\x%02X`, src[read]))
		} else {
			written += copy(dst[written:], src[read:read+size])
		}
		read += size
	}
	return written, read, nil
}
