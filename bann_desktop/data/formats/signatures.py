"""What a file really is, by how it starts. Its name may say otherwise.

chardet's own answer cannot be used: it takes a table whose first column is BMI for a bitmap.
"""

import re

from bann_desktop.data.loaded import Source
from bann_desktop.support.errors import UserError

ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"

_OTHER_FILES = (
    (rb"\s*%PDF-", "a PDF document"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture"),
    (rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY", "a compressed archive"),
    (rb"PAR1\x15", "a Parquet file"),
    (rb"SQLite format 3", "a database"),
)
_OPENING_TAG = rb"(?![^\n]*>[,;\t|])<[!?a-z][^>]*>"  # But not a header of names in markup, such as <b>Farm</b>,Cows.
_PAGE_TAG = rb"<(!doctype html|html|head|body|meta|table|tr)[\s>]"
_OTHER_TEXTS = (
    (rb"\{\\rtf", "a text document"),
    (rb"(?is)(mime-version:|from:|content-type:).*multipart/related", "a web archive (MHTML)"),
    (rb"(?is)(%s.*?)?%s" % (_OPENING_TAG, _PAGE_TAG), "a web page"),
    (rb'(?i)[^"]*?\n[ \t]*%s' % _PAGE_TAG, "a web page"),  # Further down, if it cannot be inside a quoted cell.
    (rb"(?is)<\?xml|%s\s*<[a-z].*</[a-z]" % _OPENING_TAG, "an XML file"),
    (rb'(\[\s*)?\{\s*"[^"\n]*"\s*:', "a JSON file"),
)
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1b]")
_START_BYTES = 1 << 13


class NotATableError(UserError):
    """No choice of sheet, encoding or separator would help."""

    def __init__(self, name: str, what: str) -> None:
        super().__init__(
            f'"{name}" is {what}, not a table that can be read. Save the data as CSV or .xlsx, and open that.'
        )


def is_workbook(source: Source) -> bool:
    return source.content.startswith((ZIP, _OLD_OFFICE))


def refuse_other_files(source: Source) -> None:
    _refuse(source.name, source.content[:_START_BYTES], _OTHER_FILES)


def refuse_other_text(name: str, content: bytes, asked_encoding: str | None) -> None:
    """`content` has been made UTF-8."""
    start = content[:_START_BYTES]
    _refuse(name, start.lstrip(), _OTHER_TEXTS)
    start = start.rstrip(b"\0") or start  # Some programs pad a file to a whole block.
    if len(_CONTROLS.findall(start)) > max(len(start) / 100, 2):
        what = f"binary when read as {asked_encoding}" if asked_encoding else "a binary file"
        raise UserError(f'"{name}" is {what}, not a table. If it is text, choose its encoding.')


def _refuse(name: str, start: bytes, signatures: tuple[tuple[bytes, str], ...]) -> None:
    for signature, what in signatures:
        if re.match(signature, start):
            raise NotATableError(name, what)
