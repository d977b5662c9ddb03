package documents

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// What a page says in place of text that cannot be had.
const (
	scannedPage = "[This page is a scan or a picture: any text in that needs OCR.]"
	drawnPage   = "[This page has drawings but no text: any lettering in them needs OCR.]"
	garbledPage = "[This page's fonts do not say which letters they draw: its text needs OCR.]"
	damagedPage = "[This page is damaged and could not be read.]"
	blankPage   = "[This page is blank.]"
)

// maxStampLength is the most text that a scanner or a page number adds to a scan.
const maxStampLength = 100

// extractPDF writes each page's text under its number. It runs in the child process.
func extractPDF(out io.Writer, in io.Reader, engineDir string) error {
	file, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	engine, err := startEngine(engineDir)
	if err != nil {
		return fmt.Errorf("the PDF reader could not start (%w): convert the file with a command such as `pdftotext`", err)
	}
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errors.New("this PDF is encrypted: ask the user for a copy saved without a password")
	} else if err != nil {
		return damaged("PDF", errors.New("its structure cannot be read"))
	}
	pages, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return engineFailed(err)
	}
	form, err := engine.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: opened.Document})
	if err != nil {
		return engineFailed(err)
	}
	var written, withText, broken, blank int
	for index := range pages.PageCount {
		text, remark, err := readPage(engine, opened.Document, index, form.FormType != enums.FPDF_FORMTYPE_NONE)
		switch {
		case errors.Is(err, pdferrors.ErrPage):
			remark = damagedPage
			broken++
		case err != nil:
			return engineFailed(err)
		case text != "":
			withText++
		case remark == blankPage:
			blank++
		}
		page := fmt.Sprintf("[Page %d]\n%s\n", index+1, strings.TrimSpace(remark+"\n"+text))
		if written += len(page); written > maxTextBytes {
			return errTooMuchText
		}
		if _, err := io.WriteString(out, page); err != nil {
			return err
		}
	}
	switch {
	case broken == pages.PageCount:
		return damaged("PDF", errors.New("no page of it can be read"))
	case withText == 0 && broken+blank < pages.PageCount:
		return errors.New("this PDF is scanned, or has only pictures of its text: run OCR on it, as with `ocrmypdf`, or turn its pages into images with `pdftoppm -png` and read those")
	}
	return nil
}

// engineFailed explains a trap in WebAssembly, which is how PDFium ends when it is refused memory.
func engineFailed(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("this PDF is damaged, or needs more than the limit of %d GiB of memory (%s): get a fresh copy, or split it", maxPDFMemory>>30, cause)
}

// readPage returns a page's text, and a remark if that is not all that the page shows.
func readPage(engine pdfium.Pdfium, document references.FPDF_DOCUMENT, index int, hasForm bool) (text, remark string, err error) {
	if hasForm {
		// What is typed into a form joins the page's text once the page is flattened and loaded again.
		loaded, err := engine.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: document, Index: index})
		if err != nil {
			return "", "", err
		}
		_, flattenErr := engine.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: requests.Page{ByReference: &loaded.Page}})
		if _, err = engine.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page}); err != nil || flattenErr != nil {
			return "", "", errors.Join(flattenErr, err)
		}
	}
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: document, Index: index}}
	raw, err := engine.GetPageText(&requests.GetPageText{Page: page})
	if err != nil {
		return "", "", err
	}
	text = strings.TrimSpace(plainLetters(raw.Text))
	length := utf8.RuneCountInString(text)
	switch {
	case strings.Count(text, "\uFFFD") > length/3:
		return "", garbledPage, nil
	case length > maxStampLength:
		return text, "", nil
	}
	objects, pictured, err := pictureShare(engine, page)
	switch {
	case pictured > 0.5, pictured > 0 && text == "":
		remark = scannedPage
	case text == "" && objects > 0:
		remark = drawnPage
	case text == "":
		remark = blankPage
	}
	return text, remark, err
}

// pictureShare returns the number of objects on a page, and how much of its area images take.
func pictureShare(engine pdfium.Pdfium, page requests.Page) (objects int, share float64, err error) {
	size, err := engine.GetPageSize(&requests.GetPageSize{Page: page})
	if err != nil {
		return 0, 0, err
	}
	count, err := engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return 0, 0, err
	}
	for i := range count.Count {
		object, err := engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			return 0, 0, err
		}
		kind, err := engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil || kind.Type != enums.FPDF_PAGEOBJ_IMAGE {
			continue
		}
		if box, err := engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject}); err == nil {
			share += float64((box.Right-box.Left)*(box.Top-box.Bottom)) / (size.Width * size.Height)
		}
	}
	return count.Count, share, nil
}

// thaiVariants are the letters whose shifted shapes Thai fonts keep from U+F700 on.
const thaiVariants = "\u0e10\u0e34\u0e35\u0e36\u0e37\u0e48\u0e49\u0e4a\u0e4b\u0e4c\u0e48\u0e49\u0e4a\u0e4b\u0e4c" +
	"\u0e0d\u0e31\u0e4d\u0e47\u0e48\u0e49\u0e4a\u0e4b\u0e4c\u0e38\u0e39\u0e3a"

// plainLetters turns the shapes that a PDF names back into the characters that people type and search for.
func plainLetters(text string) string {
	var plain strings.Builder
	for _, r := range text {
		switch {
		case r == '\r':
		case r == 2: // PDFium's mark for a hyphen at the end of a line
			plain.WriteString("-\n")
		case r >= 0xF700 && r <= 0xF71A:
			plain.WriteRune([]rune(thaiVariants)[r-0xF700])
		case r >= 0x2F00 && r <= 0x2FD5, r >= 0xFB00 && r <= 0xFB06: // radicals that share a glyph with a Chinese character, and ligatures
			plain.WriteString(norm.NFKC.String(string(r)))
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			plain.WriteRune(utf8.RuneError)
		default:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}
