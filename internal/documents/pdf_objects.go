package documents

import (
	"math"
	"slices"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// pageObjects returns the objects of a kind that a page draws, in that order, and the number of all objects.
func pageObjects(engine pdfium.Pdfium, page requests.Page, kind enums.FPDF_PAGEOBJ) (found []references.FPDF_PAGEOBJECT, total int, err error) {
	var visit func(references.FPDF_PAGEOBJECT) error
	visit = func(object references.FPDF_PAGEOBJECT) error {
		is, err := engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
		if err != nil {
			return err
		} else if is.Type == kind {
			found = append(found, object)
		}
		if is.Type != enums.FPDF_PAGEOBJ_FORM {
			total++
			return nil
		}
		group, err := engine.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})
		if err != nil {
			return err
		}
		for i := range uint64(group.Count) {
			member, err := engine.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: i})
			if err != nil {
				return err
			} else if err := visit(member.PageObject); err != nil {
				return err
			}
		}
		return nil
	}
	top, err := engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return nil, 0, err
	}
	for i := range top.Count {
		object, err := engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			return nil, 0, err
		} else if err := visit(object.PageObject); err != nil {
			return nil, 0, err
		}
	}
	return found, total, nil
}

// pictureShare returns the number of objects on a page, and how much of its area images take.
func pictureShare(engine pdfium.Pdfium, page requests.Page) (objects int, share float64, err error) {
	size, err := engine.GetPageSize(&requests.GetPageSize{Page: page})
	if err != nil {
		return 0, 0, err
	}
	images, objects, err := pageObjects(engine, page, enums.FPDF_PAGEOBJ_IMAGE)
	for _, image := range images {
		box, err := engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: image})
		if err != nil {
			return 0, 0, err
		}
		share += float64((box.Right-box.Left)*(box.Top-box.Bottom)) / (size.Width * size.Height)
	}
	return objects, share, err
}

// keepMarksInOrder works around PDFium's sorting of a line's pieces from left
// to right. A Thai mark has no width and may start a little to the right of the
// piece after it, which would put it words away. Such a piece is moved left.
func keepMarksInOrder(engine pdfium.Pdfium, page requests.Page) error {
	pieces, _, err := pageObjects(engine, page, enums.FPDF_PAGEOBJ_TEXT)
	if err != nil {
		return err
	}
	next := structs.FPDF_FS_MATRIX{E: math.MaxFloat32}
	for _, piece := range slices.Backward(pieces) {
		placed, err := engine.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: piece})
		if err != nil {
			return err
		}
		at := placed.Matrix
		if overshoot := at.E - next.E; overshoot > 0 {
			font, err := engine.FPDFTextObj_GetFontSize(&requests.FPDFTextObj_GetFontSize{PageObject: piece})
			if err != nil {
				return err
			}
			if reach := font.FontSize * at.A / 2; overshoot < reach && max(at.F-next.F, next.F-at.F) < reach {
				at.E = next.E
				if _, err := engine.FPDFPageObj_SetMatrix(&requests.FPDFPageObj_SetMatrix{PageObject: piece, Transform: at}); err != nil {
					return err
				}
			}
		}
		next = at
	}
	return nil
}
