#!/usr/bin/env python3
"""Makes the documents in this folder. The tests need only its results.

It needs the Debian packages libreoffice-writer, libreoffice-calc, libreoffice-impress,
fonts-tlwg-garuda-ttf and fonts-wqy-microhei, and from PyPI python-docx, openpyxl, xlsxwriter,
python-pptx, reportlab, pypdf, cryptography, pillow and msoffcrypto-tool.
Afterwards run `go test ./internal/documents -update`, and check the changes to the .want files.
"""
import datetime
import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import docx
import openpyxl
import pptx
import pypdf
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile
from openpyxl.comments import Comment
from PIL import Image, ImageDraw
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

ENGLISH = "The office kettle is refilled at five."
CHINESE = "今年春天的茶叶收成比去年多一成。"
THAI = "น้ำชาที่ร้านนี้ทำจากใบชาป่า ผู้ใหญ่ดื่มทั้งปี"

os.chdir(Path(__file__).parent)
work = Path(tempfile.mkdtemp())


def libreoffice(source, target, options=""):
    suffix = Path(target).suffix
    subprocess.run(["soffice", f"-env:UserInstallation={work.as_uri()}/profile", "--headless", "--convert-to",
                    suffix[1:] + options, "--outdir", work / "out", source], check=True, capture_output=True)
    shutil.move(work / "out" / (Path(source).stem + suffix), target)


def scan():
    picture = Image.new("1", (300, 420), 1)
    ImageDraw.Draw(picture).text((20, 20), ENGLISH)
    file = io.BytesIO()
    picture.save(file, "PNG")
    file.seek(0)
    return file


def word():
    d = docx.Document()
    d.sections[0].header.paragraphs[0].text = "Tea report"
    d.sections[0].footer.paragraphs[0].text = "Draft"
    d.add_heading("Harvest", 1)
    d.add_comment(d.add_paragraph(ENGLISH).runs, text="Is it not six?", author="Editor")
    d.add_heading("收成", 2)
    d.add_paragraph(CHINESE)
    d.add_paragraph(THAI)
    for step in "Pick", "Dry":
        d.add_paragraph(step, "List Number")
    d.add_paragraph("Green", "List Bullet")
    table = d.add_table(3, 3)
    for cell, text in zip(table._cells, ["Tea", "茶", "ชา", "", "", "a|b", "one\ntwo", "", "3"]):
        cell.text = text
    table.cell(1, 0).merge(table.cell(1, 1)).text = "Both"
    area = d.add_paragraph("Area: 10")
    area.add_run("2").font.superscript = True
    d.add_picture(scan(), width=docx.shared.Cm(2))
    d.save("python.docx")

    libreoffice("writer.fodt", "libreoffice.docx")
    libreoffice("writer.fodt", "libreoffice.pdf")


def excel():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Sales 销售 ขาย"
    for row in [ENGLISH, CHINESE, THAI], [1234.5, 0.256, datetime.date(2026, 3, 9)], [True, "two\nlines", "=A2*2"], ["Unseen"]:
        sheet.append(row)
    for cell, code in ("A2", '"$"#,##0.00'), ("B2", "0.0%"), ("C2", "d mmm yyyy"), ("C3", "#,##0"):
        sheet[cell].number_format = code
    sheet["A2"].comment = Comment("Before tax", "Editor")
    sheet["A6"] = "Prices"
    sheet["A6"].hyperlink = "https://example.com/prices"
    sheet.merge_cells("A6:C6")
    sheet.row_dimensions[4].hidden = True
    sparse = book.create_sheet("Far")
    sparse["A1"], sparse["XFD1048576"] = "first", "last"
    sparse.sheet_state = "hidden"
    book.save("python.xlsx")
    libreoffice("python.xlsx", "libreoffice.xlsx")

    with xlsxwriter.Workbook("xlsxwriter.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [2, "=A1*2", "a_x0041_b"])
        sheet.write_datetime(1, 0, datetime.datetime(2026, 3, 9), book.add_format({"num_format": 14}))


def formats():
    """formats.csv is how LibreOffice shows each cell of formats.xlsx."""
    numbers = [0, 0.5, 2.675, 7, -42.25, 999.996, 1234567.891]
    dates = [61, 45000.25, 46090.5625, 46387.9990741]
    book = openpyxl.Workbook()
    for values, codes in (numbers, [
        "General", "0", "0.00", "#,##0", "#,##0.00", "0%", "0.00%", "0.00E+00", "##0.0E+0", "000-0000", "#,##0,", '0.0,,"M"',
        '"$"#,##0.00', "[$€-407]#,##0.00", "[$¥-804]#,##0.00;[Red]-[$¥-804]#,##0.00", '#,##0.00" บาท"', '0.00"万元"', "[$฿-41E]#,##0",
        "#,##0.00_);(#,##0.00)", '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', '0.0;-0.0;"none"', '0" (5%; net)"',
        '[>=1000]#,##0,"k";[<0]-0;0.0', "# ?/?", "# ??/??", "?/8", "#.00", "0.0#", 'General" kg"', "+0;-0;0",
    ]), (dates, [
        "yyyy-mm-dd", "dd/mm/yy", "d mmmm yyyy", "ddd, mmm d", "dddd", "dd.mm.yyyy hh:mm", "h:mm:ss AM/PM", "mm:ss", "[h]:mm", "hh:mm:ss.00",
        'yyyy"年"m"月"d"日"', "[$-804]dddd", "[$-107041E]d mmmm yyyy", "[$-D07041E]d mmm yy", "[$-41E]d/m/yyyy",
    ]):
        for code in codes:
            book.active.append([code] + values)
            for cell in book.active[book.active.max_row][1:]:
                cell.number_format = code
    book.save("formats.xlsx")
    libreoffice("formats.xlsx", "formats.csv", ":Text - txt - csv (StarCalc):44,34,76")


def powerpoint():
    deck = pptx.Presentation()
    last, first, hidden = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (5, 1, 5))
    order = deck.slides._sldIdLst
    order.insert(0, order[1])
    first.shapes.title.text = "Harvest"
    first.placeholders[1].text = "\n".join([ENGLISH, CHINESE, THAI])
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Speak slowly. 慢慢说。"
    last.shapes.title.text = "Figures"
    cm = pptx.util.Cm
    for cell, text in zip(last.shapes.add_table(2, 2, cm(1), cm(4), cm(8), cm(2)).table.iter_cells(), ["茶", "ชา", "1", "2"]):
        cell.text = text
    box = last.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(cm(1), cm(8), cm(8), cm(1))
    box.text = "In a group"
    box.text_frame.paragraphs[0].runs[0].hyperlink.address = "https://example.com/tea"
    data = CategoryChartData()
    data.categories = ["Spring", "Summer", "Autumn"]
    data.add_series("Kilos", [12, None, 9.5])
    last.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, cm(10), cm(4), cm(10), cm(8), data)
    hidden.shapes.title.text = "Spare"
    hidden.element.set("show", "0")
    deck.save("python.pptx")
    libreoffice("python.pptx", "libreoffice.pptx")


def pdf():
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    pdfmetrics.registerFont(TTFont("Garuda", "/usr/share/fonts/truetype/tlwg/Garuda.ttf"))
    c = Canvas("python.pdf", invariant=True)
    for y, font, text in (700, "Helvetica", ENGLISH), (670, "STSong-Light", CHINESE), (640, "Garuda", THAI):
        c.setFont(font, 12)
        c.drawString(72, y, text)
    c.showPage()
    for stamp in "", "Received 9 March":
        c.drawImage(ImageReader(scan()), 0, 0, 595, 842)
        c.drawString(72, 30, stamp)
        c.showPage()
    c.showPage()
    c.drawString(72, 700, "Kind of tea:")
    c.acroForm.textfield(name="kind", value="Oolong", x=150, y=692, height=20)
    c.showPage()
    c.save()

    Image.open(scan()).save("scanned.pdf")
    for name, password in ("encrypted.pdf", "open"), ("restricted.pdf", ""):
        c = Canvas(plain := io.BytesIO())
        c.drawString(72, 700, ENGLISH)
        c.save()
        writer = pypdf.PdfWriter(clone_from=plain)
        writer.encrypt(password, "owner", permissions_flag=0, algorithm="AES-256")
        writer.write(name)


def others():
    with open("python.xlsx", "rb") as plain, open("encrypted.xlsx", "wb") as encrypted:
        OOXMLFile(plain).encrypt("open", encrypted)
    libreoffice("xlsxwriter.xlsx", "legacy.xls")
    libreoffice("xlsxwriter.xlsx", "open.ods")
    libreoffice("writer.fodt", "legacy.doc")
    red, blue = (Image.new("RGB", (40, 20), colour) for colour in ("red", "blue"))
    red.save("still.webp")
    red.save("animated.webp", save_all=True, append_images=[blue])


for make in word, excel, formats, powerpoint, pdf, others:
    make()
shutil.rmtree(work)
