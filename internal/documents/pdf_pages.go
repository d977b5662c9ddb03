package documents

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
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

func readPDF(file []byte, engineDir string) (converted, error) {
	var pages []string
	err := extractPDF(file, engineDir, func(page string) { pages = append(pages, page) })
	if err != nil {
		return converted{}, err
	}
	return converted{kind: PDF, text: strings.Join(pages, "")}, nil
}

// extractPDF gives each page's text under its number.
func extractPDF(file []byte, engineDir string, add func(page string)) error {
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
		add(page)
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
	return fmt.Errorf("this PDF is damaged, or needs more memory than is free or than the limit of %d GiB (%s): get a fresh copy, or split it", maxMemory>>30, cause)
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
	if strings.ContainsFunc(raw.Text, isThaiMark) {
		if err := keepMarksInOrder(engine, page); err != nil {
			return "", "", err
		}
		if raw, err = engine.GetPageText(&requests.GetPageText{Page: page}); err != nil {
			return "", "", err
		}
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
