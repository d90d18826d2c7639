"""The report's choices as JSON values, and back. Anything out of shape raises one of `DAMAGE`."""

import base64

from bann_desktop.project.report import MOST_EXHIBITS, Cells, Drawing, Exhibit, ReportChoices, ReportSection
from bann_desktop.support.saved import Json, checked, checked_texts, require

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_LONGEST_SIDE = 20_000  # Pixels.


def encode_report(choices: ReportChoices) -> Json:
    return {
        "title": choices.title,
        "conclusion": choices.conclusion,
        "units": choices.units,
        "left_out": sorted(choices.left_out),
        "exhibits": [*map(_encode_exhibit, choices.exhibits)],
    }


def decode_report(saved: Json) -> ReportChoices:
    title, conclusion, units = checked_texts([saved["title"], saved["conclusion"], saved["units"]])
    left_out = frozenset(map(ReportSection, checked(list, saved["left_out"])))
    exhibits = tuple(map(_decode_exhibit, checked(list, saved["exhibits"])))
    require(len(exhibits) <= MOST_EXHIBITS)
    return ReportChoices(title, conclusion, units, left_out, exhibits)


def _encode_exhibit(exhibit: Exhibit) -> Json:
    return {
        "title": exhibit.title,
        "sentence": exhibit.sentence,
        "caption": exhibit.caption,
        "formula": exhibit.formula,
        "parts": [*map(_encode_part, exhibit.parts)],
    }


def _decode_exhibit(saved: Json) -> Exhibit:
    title, *texts = checked_texts([saved[key] for key in ("title", "sentence", "caption", "formula")])
    return Exhibit(title, tuple(map(_decode_part, checked(list, saved["parts"]))), *texts)


def _encode_part(part: Drawing | Cells) -> Json:
    if isinstance(part, Drawing):
        return {"png": base64.b64encode(part.png).decode("ascii"), "width": part.width, "height": part.height}
    return {"headings": list(part.headings), "rows": [*map(list, part.rows)], "numeric": list(part.numeric)}


def _decode_part(saved: Json) -> Drawing | Cells:
    if "png" in saved:
        png, width, height = base64.b64decode(saved["png"]), checked(int, saved["width"]), checked(int, saved["height"])
        require(png.startswith(_PNG_SIGNATURE) and 0 < width <= _LONGEST_SIDE and 0 < height <= _LONGEST_SIDE)
        return Drawing(png, width, height)
    headings, rows = checked_texts(saved["headings"]), tuple(map(checked_texts, checked(list, saved["rows"])))
    require(all(len(row) == len(headings) for row in rows))
    return Cells(headings, rows, tuple(checked(int, index) for index in checked(list, saved["numeric"])))
