"""A report as a Word document, with Word's own headings, lists and tables, so that it can be edited and restyled."""

import re
from datetime import UTC, datetime
from io import BytesIO
from itertools import pairwise

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Emu, Pt, RGBColor

from bann_desktop.project.report import Drawing
from bann_desktop.ui.report.blocks import WIDTH, Heading, Report, TableBlock, Voice, breakable, size_on_page
from bann_desktop.ui.report.pages import DOTS_PER_INCH, MARGIN, column_widths, local_paper, rows_that_cling
from bann_desktop.ui.theme import LIGHT

_PIXEL = 9525  # In Word's own unit.
_CELL_PADDING = 50  # Twentieths of a point.
_CELL, _DENSE_CELL = "Table Text", "Small Table Text"
_VOICES = {
    Voice.PLAIN: "Normal",
    Voice.POINT: "List Bullet",
    Voice.LEAD: "Lead",
    Voice.CAUTION: "Caution",
    Voice.SMALL: "Small Print",
    Voice.CODE: "Formula",
}
# Each style's size, its colour, and the space before it, in points.
_LOOKS = {
    "Normal": (9.5, LIGHT.text, 4),
    "List Bullet": (9.5, LIGHT.text, 3),
    "Lead": (11, LIGHT.text, 4),
    "Caution": (9.5, LIGHT.warning, 4),
    "Small Print": (8, LIGHT.muted, 4),
    "Formula": (8, LIGHT.text, 4),
    _CELL: (8.5, LIGHT.text, 1),
    _DENSE_CELL: (7.5, LIGHT.text, 1),
    "Heading 1": (17, LIGHT.text, 0),
    "Heading 2": (12, LIGHT.accent, 10),
    "Heading 3": (9.5, LIGHT.text, 8),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def word_document(report: Report) -> bytes:
    document = _blank(report.title)
    for before, block in pairwise([Heading(""), *report.blocks]):
        if isinstance(block, Heading):
            heading = document.add_heading(_text(block.text), block.level)
            heading.paragraph_format.page_break_before = block.starts_page or None
        elif isinstance(block, Drawing):
            document.add_picture(BytesIO(block.png), Emu(_PIXEL * size_on_page(block)[0]))
        elif isinstance(block, TableBlock):
            if isinstance(before, TableBlock):  # Word would join the two.
                document.add_paragraph()
            _add_table(document, block)
        else:
            paragraph = document.add_paragraph(_text(block.text), _VOICES[block.voice])
            paragraph.paragraph_format.keep_with_next = block.introduces or None
            paragraph.paragraph_format.keep_together = block.voice is Voice.PLAIN or None
    document.save(file := BytesIO())
    return file.getvalue()


def _blank(title: str) -> Document:
    document, paper = docx.Document(), local_paper().sizePixels(DOTS_PER_INCH)
    properties = document.core_properties
    properties.title, properties.author, properties.comments = _text(title)[:255], "", ""
    properties.created = properties.modified = datetime.now(UTC)
    section = document.sections[0]
    section.page_width, section.page_height = Emu(_PIXEL * paper.width()), Emu(_PIXEL * paper.height())
    section.left_margin = section.right_margin = Emu(_PIXEL * (paper.width() - WIDTH) // 2)
    section.top_margin = section.bottom_margin = Emu(_PIXEL * MARGIN)
    for name, (size, color, before) in _LOOKS.items():
        styles = document.styles
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.font.name = "Consolas" if name == _VOICES[Voice.CODE] else "Calibri"
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(color[1:])
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(1), 1
    footer = section.footer.paragraphs[0]
    footer.style, footer.alignment = _VOICES[Voice.SMALL], WD_ALIGN_PARAGRAPH.RIGHT
    section.footer_distance = Emu(_PIXEL * MARGIN // 2)
    footer.add_run("Page ")
    footer._p.append(_element("fldSimple", "<w:r><w:t>1</w:t></w:r>", 'w:instr="PAGE"'))
    return document


def _element(tag: str, content: str = "", attributes: str = "") -> BaseOxmlElement:
    """For what the library has no words for."""
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{content}</w:{tag}>")


def _add_table(document: Document, block: TableBlock) -> None:
    table, widths = document.add_table(0, len(block.headings)), column_widths(block)
    style = document.styles[_DENSE_CELL if block.is_dense or round(sum(widths)) > WIDTH else _CELL].style_id
    table.autofit, clings = False, [True, *rows_that_cling(block)]
    sides = "".join(f'<w:{side} w:w="{_CELL_PADDING}" w:type="dxa"/>' for side in ("left", "right"))
    table._tbl.tblPr.insert_element_before(_element("tblCellMar", sides), "w:tblLook")
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Emu(round(_PIXEL * WIDTH * width / sum(widths)))
    for place, texts in enumerate((block.headings, *block.rows), -1):
        row = table.add_row()
        marks = row._tr.get_or_add_trPr()
        marks.extend(_element(mark) for mark in ("cantSplit", "tblHeader")[: 1 + (place < 0)])
        for at, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style  # Setting it by name searches all the styles, for every cell.
            paragraph.add_run(_text(breakable(text))).bold = block.is_strong(place, at) or None
            paragraph.paragraph_format.keep_with_next = clings[place + 1] or None
            if at in block.numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if place < 0 or block.is_ruled(place):
                line = (
                    f'<w:bottom w:val="single" w:sz="4" w:color="{(LIGHT.neutral if place < 0 else LIGHT.line)[1:]}"/>'
                )
                cell._tc.get_or_add_tcPr().append(_element("tcBorders", line))


def _text(text: str) -> str:
    return _NOT_XML.sub(" ", text)
