"""How far a workbook's sheets reach, found without loading them.

The loader sets aside memory for the whole rectangle, so one stray cell in a far corner would use it all.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from bann_desktop.data import limits
from bann_desktop.data.formats.signatures import not_a_table
from bann_desktop.data.loaded import Source
from bann_desktop.support.progress import Progress

_CHUNK = 1 << 20
_FILLED_CELL = re.compile(rb"""[<:]c [^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>/]*>(?!</)""")
_UNCALCULATED = re.compile(rb"</f>(?:</c>|<v ?/>|<v></v>)")
_TEXT_RESULT = re.compile(rb't="str"[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)')
_ODS_PART = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?: [^>]*)?)>")
_ODS_REPEATS = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,18})""")


def survey(source: Source, progress: Progress) -> tuple[str, ...]:
    """Refuses a zipped workbook that is past a limit, and returns notices about one that is not."""
    with ZipFile(BytesIO(source.content)) as archive:
        limits.require_unpacked_size(source.name, sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if "content.xml" in names and "mimetype" in names and b"spreadsheet" in archive.read("mimetype"):
            _survey_ods(source.name, _chunks(archive, "content.xml", b"<table:table-row", progress))
            return ()
        sheets = [
            name for name in names if re.search(r"(?i)^xl[/\\].*sheet[^/\\]*\.xml$|worksheets[/\\][^/\\]*\.xml$", name)
        ]
        if not sheets:
            binary = "xl/workbook.bin" in names
            raise not_a_table(source.name, "a binary workbook" if binary else "a zip archive or a document")
        uncalculated = 0
        for index, sheet in enumerate(sheets):
            part = progress.part(index / len(sheets), (index + 1) / len(sheets))
            uncalculated += _survey_xlsx(source.name, _chunks(archive, sheet, b"<row ", part))
    if not uncalculated:
        return ()
    return (
        f"The workbook has formulas with no saved result ({uncalculated:,}), which were read as blank. "
        "Open it in a spreadsheet program and save it again.",
    )


def _chunks(archive: ZipFile, name: str, boundary: bytes, progress: Progress) -> Iterator[bytes]:
    size, rest = archive.getinfo(name).file_size, b""
    with archive.open(name) as member:
        while read := member.read(_CHUNK):
            progress(member.tell() / size)
            chunk = rest + read
            cut = chunk.rfind(boundary)
            cut = cut if cut > 0 else max(chunk.rfind(b"<"), 0) or len(chunk)
            rest = chunk[cut:]
            yield chunk[:cut]
    yield rest


def _survey_xlsx(name: str, chunks: Iterator[bytes]) -> int:
    """Returns how many formulas have no saved result."""
    height = width = uncalculated = 0
    for chunk in chunks:
        if cells := _FILLED_CELL.findall(chunk):
            letters, numbers = map(set, zip(*cells, strict=True))
            height, width = max(height, *map(int, numbers)), max(width, *map(_column_number, letters))
            limits.require_shape(name, height, width, limits.MAX_SHEET_CELLS)
        if b"</f>" in chunk:
            uncalculated += len(_UNCALCULATED.findall(chunk)) - len(_TEXT_RESULT.findall(chunk))
    return uncalculated


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))


def _survey_ods(name: str, chunks: Iterator[bytes]) -> None:
    row = column = width = 0
    for chunk in chunks:
        for part, attributes in _ODS_PART.findall(chunk):
            repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
            if part == b"table":
                row = width = 0
            elif part == b"table-row":
                row, column = row + repeats, 0
            else:
                column += repeats
                if b"value-type" in attributes:
                    width = max(width, column)
                    limits.require_shape(name, row, width, limits.MAX_SHEET_CELLS)
