"""What a file really is, by its first bytes. Its name may say otherwise."""

import re

from bann_desktop.data.loaded import Source
from bann_desktop.support.errors import UserError

ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"

_OTHER_FILES = (
    (rb"%PDF-", "a PDF document"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture"),
    (rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY", "a compressed archive"),
    (rb"PAR1\x15", "a Parquet file"),
    (rb"SQLite format 3", "a database"),
    (rb"\{\\rtf", "a text document"),
    (rb"(?i)<(!doctype|html|table[ >]|head>|meta |body)", "a web page"),
    (rb"<\?xml", "an XML file"),
    (rb'(\[\s*)?\{\s*"[^"\n]*"\s*:', "a JSON file"),
)


def is_workbook(source: Source) -> bool:
    return source.content.startswith((ZIP, _OLD_OFFICE))


def refuse_other_files(source: Source) -> None:
    start = source.content[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    for signature, what in _OTHER_FILES:
        if re.match(signature, start):
            raise not_a_table(source.name, what)


def not_a_table(name: str, what: str) -> UserError:
    return UserError(f'"{name}" is {what}, not a table that can be read. Save the data as CSV or .xlsx, and open that.')
