"""The report as an editable Word document, with real styles, tables and page fields."""

import re
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor, Twips
from docx.text.run import Run

from trigamma.report.document import Document, Figure, Grid, Heading, Paragraph, say
from trigamma.report.settings import Language
from trigamma.report.templating import TEMPLATES

TEXT_WIDTH, PICTURE_WIDTH, PHOTO_WIDTH, CELL_MARGIN = Mm(178), Mm(19), Mm(30), Mm(1.2)
BLACK, BLUE, GREY = "1B1F24", "24507A", "4A5561"
STYLES = {
    # Size, colour, bold, and the points before and after.
    "Normal": (9.5, BLACK, False, 0, 5),
    "Title": (18, BLACK, True, 0, 2),
    "Subtitle": (10.5, GREY, False, 0, 6),
    "Heading 1": (14, BLUE, True, 0, 6),
    "Heading 2": (11.5, BLUE, True, 12, 4),
    "Heading 3": (10, BLUE, True, 10, 3),
    "Caption": (9.5, BLACK, True, 8, 3),
    "Note": (8.5, GREY, False, 3, 4),
    "Cell": (8.5, BLACK, False, 1.5, 1.5),
    "Narrow cell": (7.5, BLACK, False, 1, 1),
    "Header": (8, GREY, False, 0, 0),
    "Footer": (8, GREY, False, 0, 0),
}


def render_docx(document: Document, language: Language) -> bytes:
    """All text goes in as runs, so none of it is markup or a field."""
    file = docx.Document()
    _set_styles(file)
    _set_pages(file, document, language)
    file.add_paragraph(say(document.title, language), "Title")
    file.add_paragraph(say(document.subtitle, language), "Subtitle")
    for before, block in zip([None, *document.blocks], document.blocks, strict=False):
        match block:
            case Heading(text, level):
                file.add_heading(say(text, language), level)
            case Paragraph(text, note, centred):
                added = file.add_paragraph(say(text, language), "Note" if note else "Normal")
                if centred:
                    added.alignment = WD_ALIGN_PARAGRAPH.CENTER
                if isinstance(before, Grid) and not note:
                    added.paragraph_format.space_before = Pt(8)
            case Figure(caption, draw):
                file.add_paragraph(say(caption, language), "Caption")
                picture = _add_picture(file.add_paragraph().add_run(), draw(language), TEXT_WIDTH)
                picture.docPr.set("descr", say(caption, language))
            case Grid():
                # Word joins tables that have no paragraph between them.
                if block.caption or isinstance(before, Grid):
                    file.add_paragraph(say(block.caption, language), "Caption")
                _add_table(file, block, language)
    file.save(buffer := BytesIO())
    return buffer.getvalue()


def _element(parent: Any, tag: str, **attributes: object) -> Any:
    values = {qn(f"w:{key}"): str(value) for key, value in attributes.items()}
    parent.append(child := OxmlElement(f"w:{tag}", values))
    return child


def _add_picture(run: Run, png: bytes, width: int) -> Any:
    inline = run.add_picture(BytesIO(png), width=width)._inline
    # LibreOffice would otherwise put a margin round it.
    inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
    return inline


def _set_styles(file: Any) -> None:
    for name, (size, colour, bold, before, after) in STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        # The template's theme fonts would win over named ones.
        style.element._remove_rPr()
        style.font.name, style.font.size, style.font.bold = "Arial", Pt(size), bold
        style.font.color.rgb = RGBColor.from_string(colour)
        style.element.rPr.rFonts.set(qn("w:eastAsia"), "SimSun")
        # Western text marked as Chinese would be broken in the middle of a number.
        _element(style.element.rPr, "lang", val="en-GB", eastAsia="zh-CN")
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    file.styles["Heading 1"].paragraph_format.page_break_before = True
    file.styles["Caption"].paragraph_format.keep_with_next = True


def _set_pages(file: Any, document: Document, language: Language) -> None:
    properties, [page] = file.core_properties, file.sections
    properties.title, properties.author = say(document.title, language), "trigamma"
    properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm(16)
    page.top_margin = page.bottom_margin = Mm(18)
    page.header_distance = page.footer_distance = Mm(9)
    page.header.paragraphs[0].text = say(document.header, language)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    for part in re.split("({page}|{pages})", say(document.FOOTER, language)):
        run = footer.add_run(part if part[:1] != "{" else "1")
        if field := {"{page}": "PAGE", "{pages}": "NUMPAGES"}.get(part):
            _element(footer._p, "fldSimple", instr=field).append(run._r)


def _add_table(file: Any, grid: Grid, language: Language) -> None:
    # python-docx is slow to add cells one by one, and merges them in quadratic time.
    widths = [round(TEXT_WIDTH.twips * width / sum(grid.widths)) for width in grid.widths]
    rows = list(grid.slots())
    markup = TEMPLATES.get_template("table.xml").render(
        grid=grid,
        rows=rows,
        widths=widths,
        margin=CELL_MARGIN.twips,
        style=file.styles["Narrow cell" if grid.wide else "Cell"].style_id,
        language=language,
    )
    file.element.body.sectPr.addprevious(table := parse_xml(markup))
    pictured = [slot for slots in rows for slot in slots if slot.first and slot.cell.png]
    for (cell, column, _), run in zip(pictured, table.xpath(".//w:r[not(*)]"), strict=True):
        assert cell.png
        room = Twips(sum(widths[column : column + cell.columns])) - 2 * CELL_MARGIN
        width = min(PHOTO_WIDTH if cell.large else PICTURE_WIDTH, room)
        _add_picture(Run(run, file), cell.png, width)
