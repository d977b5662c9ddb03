package documents

// builtInFormat returns the code for a format that a file gives only by number.
// Where the look depends on the viewer's country, dates come in ISO order, which
// cannot be misread, and money without a symbol.
func builtInFormat(id int) string {
	switch id {
	case 1, 59:
		return "0"
	case 2, 60:
		return "0.00"
	case 3, 61:
		return "#,##0"
	case 4, 62:
		return "#,##0.00"
	case 5, 6, 37, 38:
		return "#,##0;(#,##0)"
	case 7, 8, 39, 40:
		return "#,##0.00;(#,##0.00)"
	case 41, 42:
		return "#,##0;(#,##0);-"
	case 43, 44:
		return "#,##0.00;(#,##0.00);-"
	case 9, 67:
		return "0%"
	case 10, 68:
		return "0.00%"
	case 11:
		return "0.00E+00"
	case 48:
		return "##0.0E+0"
	case 12, 69:
		return "# ?/?"
	case 13, 70:
		return "# ??/??"
	case 14, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58, 71, 72, 73, 74, 81:
		return "yyyy-mm-dd"
	case 15:
		return "d-mmm-yy"
	case 16:
		return "d-mmm"
	case 17:
		return "mmm-yy"
	case 18:
		return "h:mm AM/PM"
	case 19:
		return "h:mm:ss AM/PM"
	case 20, 32, 75:
		return "h:mm"
	case 21, 33, 76:
		return "h:mm:ss"
	case 22, 77:
		return "yyyy-mm-dd h:mm"
	case 34, 35, 55, 56: // a time in Chinese, and a date in Japanese and Korean
		return "[<1]h:mm:ss;yyyy-mm-dd"
	case 45, 78:
		return "mm:ss"
	case 46, 79:
		return "[h]:mm:ss"
	case 47, 80:
		return "mm:ss.0"
	}
	return ""
}
