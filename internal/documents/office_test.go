package documents

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func zipOf(t testing.TB, parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		if err == nil {
			_, err = part.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func unzip(t testing.TB, file []byte) map[string]string {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	parts := map[string]string{}
	for _, part := range archive.File {
		content, err := fs.ReadFile(archive, part.Name)
		if err != nil {
			t.Fatal(err)
		}
		parts[part.Name] = string(content)
	}
	return parts
}

// officeOf makes a file whose main part refers to each of the others by its name, as both id and kind.
func officeOf(t testing.TB, main string, others map[string]string) []byte {
	parts := map[string]string{"_rels/.rels": `<R><L Type="a/officeDocument" Target="/Main.xml"/></R>`, "main.xml": main}
	links := ""
	for name, content := range others {
		parts[name+".xml"] = content
		links += fmt.Sprintf(`<L Id=%q Type="a/%[1]s" Target="%[1]s.xml"/>`, name)
	}
	parts["_rels/main.xml.rels"] = "<R>" + links + "</R>"
	return zipOf(t, parts)
}

func workbookOf(t testing.TB, rows, sharedStrings string) []byte {
	return officeOf(t, `<workbook><sheets><sheet name="S" r:id="sheet"/></sheets></workbook>`, map[string]string{
		"sheet":         "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
		"sharedStrings": "<sst>" + sharedStrings + "</sst>",
		"styles":        `<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="4"/></cellXfs></styleSheet>`,
	})
}

func TestWordFeatures(t *testing.T) {
	run := func(text string) string { return "<r><t>" + text + "</t></r>" }
	item := func(list, level int) string {
		return fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="%d"/></numPr></pPr>%s</p>`, level, list, run("x"))
	}
	box := "<txbxContent><p>" + run("in") + "</p></txbxContent>"
	others := map[string]string{
		"styles": `<styles><style styleId="1"><name val="heading 2"/><pPr><numPr><numId val="1"/></numPr></pPr></style>
			<style styleId="Mine"><basedOn val="1"/></style><style styleId="Loop"><basedOn val="Loop"/></style></styles>`,
		"numbering": `<numbering><abstractNum abstractNumId="0">
			<lvl ilvl="0"><start val="1"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="thaiLetters"/><lvlText val="%1.%2"/></lvl></abstractNum>
			<num numId="1"><abstractNumId val="0"/></num><num numId="2"><abstractNumId val="0"/></num>
			<num numId="3"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num></numbering>`,
	}
	for name, c := range map[string]struct{ body, want string }{
		"lists":            {item(1, 0) + item(1, 1) + item(1, 1) + item(2, 0) + item(2, 1) + item(3, 0) + item(3, 0) + item(0, 0), "I. x\n  I.ก x\n  I.ข x\nII. x\n  II.ก x\nIX. x\nX. x\nx\n"},
		"inherited styles": {`<p><pPr><pStyle val="Mine"/></pPr>` + run("a") + `</p><p><pPr><pStyle val="Loop"/></pPr>` + run("b") + "</p>", "## I. a\nb\n"},
		"moved text":       {"<p><moveFrom>" + run("a") + "</moveFrom>" + run("b") + "<moveTo>" + run("a") + "</moveTo></p>", "ba\n"},
		"joined paragraph": {"<p><pPr><rPr><del/></rPr></pPr>" + run("a") + "</p><p>" + run("b") + "</p>", "ab\n"},
		"former style":     {`<p><pPr><tabs><tab/></tabs><pPrChange><pPr><pStyle val="1"/></pPr></pPrChange></pPr>` + run("a") + "</p>", "a\n"},
		"deleted row":      {"<tbl><tr><trPr><del/></trPr><tc><p>" + run("a") + "</p></tc></tr><tr><sdt><tc><p>" + run("b") + "</p></tc></sdt></tr></tbl>", "| b |\n"},
		"nested table":     {"<tbl><tr><tc><tbl><tr><tc><p>" + run("a") + "</p></tc></tr></tbl></tc></tr></tbl>", "| \\| a \\| |\n"},
		"text box":         {"<p><r><AlternateContent><Choice>" + box + "</Choice><Fallback>" + box + "</Fallback></AlternateContent></r>" + run("out") + "</p>", "out\n[Text box] in\n"},
		"emoji":            {"<p><r><AlternateContent><Choice><symEx/></Choice><Fallback><t>🍵</t></Fallback></AlternateContent></r></p>", "🍵\n"},
		"link field":       {`<p><fldChar fldCharType="begin"/><instrText> HYPERLINK "https://exa</instrText><instrText>mple.com" </instrText>` + run("a") + `<fldChar fldCharType="end"/></p>`, "a <https://example.com>\n"},
		"marked runs":      {`<p><r><rPr><vanish/></rPr><t>a</t></r><r><rPr><strike/></rPr><t>b</t></r><r><rPr><strike val="0"/></rPr><t>c</t><sym font="Wingdings" char="F0FE"/></r></p>`, "[Hidden: a]~~b~~c☑\n"},
		"equation":         {"<p><oMath><f><num>" + run("1") + "</num><den>" + run("2") + "</den></f></oMath></p>", "(1)/(2)\n"},
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, officeOf(t, "<document><body>"+c.body+"</body></document>", others), c.want)
		})
	}
}

func TestNumerals(t *testing.T) {
	got := fmt.Sprint(chinese(10), chinese(21), " ", chinese(1005), " ", chinese(110), " ", numeral("upperLetter", 28), " ", roman(1994), " ", numeral("thaiNumbers", 12))
	if want := "十二十一 一千零五 一百一十 BB MCMXCIV ๑๒"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSlideNumbering(t *testing.T) {
	item := func(level int, scheme string) string {
		return fmt.Sprintf(`<p><pPr lvl="%d"><buAutoNum type=%q startAt="2"/></pPr><r><t>x</t></r></p>`, level, scheme)
	}
	slide := "<sld><sp><txBody>" + item(0, "arabicPeriod") + item(1, "alphaLcParenR") + item(0, "arabicPeriod") + item(1, "romanUcParenBoth") + "</txBody></sp></sld>"
	wantText(t, officeOf(t, `<presentation><sldIdLst><sldId id="256" r:id="slide"/></sldIdLst></presentation>`, map[string]string{"slide": slide}),
		"[Slide 1]\n2. x\n  b) x\n3. x\n  (II) x\n")
}

func TestCells(t *testing.T) {
	wantText(t, workbookOf(t, `<row r="2"><c t="s"><v>0</v></c><c r="Z2" t="e"><v>#N/A</v></c><c t="inlineStr"><is><t>a|b_x000D_
c_xD83C__xDF75_</t></is></c><c s="1"/></row>
		<row><c t="d" s="1"><v>2026-03-09T12:00:00Z</v></c><c><v>0.30000000000000004</v></c><c t="str"><f>""</f><v></v></c><c><f>1-1</f><v>0</v></c></row>
		<row><c><f t="shared" si="0">A3+1</f></c><c><f t="shared" si="0"/></c></row>`, "<si><r><t>抹</t></r><r><t>茶</t></r><rPh><t>マッチャ</t></rPh></si>"),
		"[Sheet S]\nA2: 抹茶 | Z2: #N/A | AA2: a\\|b<br>c🍵\nA3: 2026-03-09 | B3: 0.3 | D3: 0\nA4: =A3+1 [not calculated] | B4: =A3+1 filled from A4 [not calculated]\n")
	wantText(t, fixture(t, "xlsxwriter.xlsx"), "[Sheet Sheet1]\nA1: 2 | B1: =A1*2 [not calculated] | C1: a_x0041_b\nA2: 2026-03-09\n")
}

func TestOfficeLimitsAndDamage(t *testing.T) {
	wantRefusal(t, officeOf(t, "<document>"+strings.Repeat("<p>", maxNesting), nil), "deep", "nested more than")
	wantRefusal(t, officeOf(t, "<document>"+strings.Repeat(" ", maxTokenBytes+1<<16), nil), "long", "longer than")
	wantRefusal(t, officeOf(t, "<document><p><r><t>cut", nil), "cut", "damaged")
	wantRefusal(t, bytes.Replace(officeOf(t, "<document><p><t>100</t></p></document>", nil), []byte("100"), []byte("900"), 1), "flipped", "checksum")
	wantRefusal(t, workbookOf(t, `<row><c t="s"><v>1</v></c></row>`, ""), "no string", "cell A1")
	wantRefusal(t, workbookOf(t, strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 1<<10), "<si><t>"+strings.Repeat("a", maxTextBytes>>10)+"</t></si>"), "repeats", "MiB of text")

	// Each time that a part is read counts, whatever its header says.
	file := zipOf(t, map[string]string{"a": "<a>" + strings.Repeat("<b/>", 100) + "</a>"})
	archive, _ := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	o := &office{ctx: t.Context(), parts: map[string]*zip.File{"a": archive.File[0]}, unpacked: maxUnpackedBytes - 500}
	for _, want := range []error{nil, errUnpacksTooLarge} {
		if o.read("a", (*scanner).skip); !errors.Is(o.err, want) {
			t.Errorf("got %v, want %v", o.err, want)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := readOffice(ctx, fixture(t, "python.docx"), ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
