package documents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"

	"orkas/internal/child"
)

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

func hasPrefix(b []byte, prefix string) bool { return bytes.HasPrefix(b, []byte(prefix)) }

// isPDF allows the junk before the header that PDF viewers allow, unless the
// file may as well be text that mentions such a header.
func isPDF(head []byte, name string) bool {
	before, version, found := bytes.Cut(head[:min(len(head), 1024)], []byte("%PDF-"))
	return found && len(version) > 2 && version[1] == '.' && (len(before) == 0 || extension(name) == ".pdf")
}

// isText goes by NUL bytes, as git does, but allows a stray one in otherwise
// clean UTF-8. A marked UTF-16 file may have any number, but no NUL character.
func isText(head []byte) bool {
	if !hasPrefix(head, "\xff\xfe") && !hasPrefix(head, "\xfe\xff") {
		nuls := bytes.Count(head, []byte{0})
		return nuls == 0 || nuls <= len(head)/16 && countControls(head) == 0 && len(head)-len(bytes.ToValidUTF8(head, nil)) < utf8.UTFMax
	}
	for i := 0; i+1 < len(head); i += 2 {
		if head[i] == 0 && head[i+1] == 0 {
			return false
		}
	}
	return true
}

// converterFor picks the converter for a file that is not plain text, or says why there is none. Only the child runs one.
func converterFor(head []byte, name, engineDir string) (converter, error) {
	switch {
	case isPDF(head, name):
		return func(_ context.Context, file []byte) (converted, error) { return readPDF(file, engineDir) }, nil
	case hasPrefix(head, "PK\x03\x04"):
		return func(ctx context.Context, file []byte) (converted, error) {
			child.LimitMemory(maxMemory)
			return readOffice(ctx, file, name)
		}, nil
	case hasPrefix(head, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"):
		return refuseCompoundFile, nil
	case hasPrefix(head, "\x89PNG"), hasPrefix(head, "\xff\xd8\xff"), hasPrefix(head, "GIF8"), isWebP(head):
		return readImage, nil
	}
	return nil, refuseBinary(head, name)
}

func isWebP(head []byte) bool {
	return hasPrefix(head, "RIFF") && len(head) >= 12 && string(head[8:12]) == "WEBP"
}

func refuseBinary(head []byte, name string) error {
	format := mimetype.Detect(head)
	suffix := format.Extension()
	switch suffix {
	case ".odt", ".ott":
		return convertFirst("an OpenDocument text", "docx")
	case ".ods", ".ots":
		return convertFirst("an OpenDocument spreadsheet", "xlsx")
	case ".odp", ".otp":
		return convertFirst("an OpenDocument presentation", "pptx")
	case ".zip", ".jar", ".apk", ".epub", ".tar", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar":
		return fmt.Errorf("this is an archive (%s): unpack it with a shell command, and read the files in it", suffix)
	}
	switch {
	case strings.HasPrefix(format.String(), "image/"):
		return fmt.Errorf("this is an image in a format that models do not take (%s): convert it to PNG or JPEG", format)
	case strings.HasPrefix(format.String(), "text/"), looksWide(head):
		return errors.New("this seems to be text in UTF-32, or in UTF-16 without a byte order mark: convert a copy, as with `iconv -f UTF-16LE -t UTF-8`")
	case format.Parent() != nil:
		return fmt.Errorf("this is a binary file (%s), not text: inspect it with a shell command that knows the format", format)
	case namedAsDocument(name):
		return damaged(extension(name)+" file", errors.New("it does not start as one"))
	}
	return errors.New("this is a binary file, not text: inspect it with a shell command, such as `file` or `xxd`")
}

// looksWide reports whether NULs are as common as in UTF-16, and other control bytes as rare as in text.
func looksWide(head []byte) bool {
	nuls := bytes.Count(head, []byte{0})
	return nuls > len(head)/4 && nuls < len(head)*4/5 && countControls(head) <= len(head)/100
}

// countControls counts the bytes, NUL aside, that text has no use for.
func countControls(head []byte) (n int) {
	for _, b := range head {
		if b > 0 && b < '\a' {
			n++
		}
	}
	return n
}

// namedAsDocument reports whether name promises one of the kinds other than plain text.
func namedAsDocument(name string) bool {
	return slices.Contains([]string{".pdf", ".docx", ".xlsx", ".pptx", ".png", ".jpg", ".jpeg", ".gif", ".webp"}, extension(name))
}

func convertFirst(what, format string) error {
	return fmt.Errorf("this is %s, which cannot be read as it is: save it as .%s, as with `soffice --headless --convert-to %[2]s FILE`", what, format)
}

// refuseCompoundFile names a file in Microsoft's old container by the first telling stream in it.
func refuseCompoundFile(_ context.Context, file []byte) (converted, error) {
	// Directory entries are aligned, and start with a name in UTF-16 whose size is at byte 64.
	const entryBytes = 128
	for ; len(file) >= entryBytes; file = file[entryBytes:] {
		switch string(bytes.ReplaceAll(file[:min(file[64], 64)], []byte{0}, nil)) {
		case "EncryptedPackage":
			return converted{}, errors.New("this Office file is encrypted: ask the user for a copy saved without a password")
		case "WordDocument":
			return converted{}, convertFirst("a legacy Word document (.doc)", "docx")
		case "Workbook", "Book":
			return converted{}, convertFirst("a legacy Excel workbook (.xls)", "xlsx")
		case "PowerPoint Document":
			return converted{}, convertFirst("a legacy PowerPoint presentation (.ppt)", "pptx")
		}
	}
	return converted{}, errors.New("this is a Microsoft compound file, such as an Outlook message or an installer: have it exported as text or PDF")
}
