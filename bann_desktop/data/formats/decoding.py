"""What a file's bytes really are, whatever its name says, and their text if they are text.

chardet guesses the encoding, and the user is shown a word by which to judge it.
"""

import codecs
import re
from collections.abc import Iterator

import chardet

from bann_desktop.data.loaded import Source
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress

_SIGNATURE_BYTES, _START_BYTES = 32, 1 << 13

_OTHER_FILES = {
    "application/pdf": "a PDF document",
    "application/x-sqlite3": "a database",
    **dict.fromkeys(["image/png", "image/jpeg", "image/gif"], "a picture"),
    **dict.fromkeys(["application/gzip", "application/x-7z-compressed", "application/vnd.rar"], "a compressed archive"),
}
_OPENING_MARKUP = rb"(?![^\n]*>[,;\t|])<[!?a-z][^>]*>"  # A tag that is not the first of a row of cells.
_PAGE_TAG = rb"<(html|table|tr)[\s>]"
# These can be plain text, and they would be read as a table of one column.
_OTHER_TEXTS = {
    rb"(?is)(mime-version|from|content-type):.*multipart/related": "a web archive (MHTML)",
    rb"(?is)%s.*(</|/>|%s)" % (_OPENING_MARKUP, _PAGE_TAG): "a web page or an XML file",
    rb'(?is)[^"]*?\n\s*' + _PAGE_TAG: "a web page",  # Within a quoted cell, the tag would only be text.
    rb'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[': "a JSON file",
    rb"\{\\rtf": "a text document",
    rb"%PDF-": _OTHER_FILES["application/pdf"],
}

ENCODING_NAMES = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "mac-roman": "Western, old Mac",
    "cp850": "Western, DOS",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic, KOI8",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
}
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The two that are left out are rare, and short Western text is often taken for them.
_LEGACY = tuple(name for name in ENCODING_NAMES if name not in (*_UNICODE, "cp1257", "cp1258"))

_CHUNK_BYTES = 1 << 18
_PREVIEW_BYTES = 1 << 13
_WORD = re.compile(rb"[\x40-\xff]+")
_WORD_BEYOND_ASCII = re.compile(r'[^\s,;|"]{0,12}[^\x00-\x7f\ufeff][^\s,;|"]{0,12}')
_SPACED_THOUSANDS = re.compile(rb"[0-9]\xa0[0-9]{3}")
_BROKEN = "\ufffd"


class NotATableError(UserError):
    """No choice of sheet, encoding or separator would help."""

    def __init__(self, name: str, what: str) -> None:
        super().__init__(
            f'"{name}" is {what}, not a table that can be read. Save the data as CSV or .xlsx, and open that.'
        )


def _is_ascii_text(source: Source) -> bool:
    """Most tables are. chardet would take longer to load its models than they take to read."""
    return source.encoding_sample.isascii() and b"\0" not in source.encoding_sample


def refuse_other_files(source: Source) -> None:
    if _is_ascii_text(source):
        return
    found = chardet.detect(source.content[:_SIGNATURE_BYTES], include_encodings=["utf-8"], no_match_encoding="utf-8")
    if what := _OTHER_FILES.get(found["mime_type"] or ""):
        raise NotATableError(source.name, what)


def refuse_other_text(name: str, utf8: bytes) -> None:
    for start, what in _OTHER_TEXTS.items():
        if re.match(start, utf8[:_START_BYTES].lstrip()):
            raise NotATableError(name, what)


def guess_encoding(source: Source, usual: str | None) -> str:
    """`usual` is the encoding that such files had before. The choice is then between that and Unicode."""
    if _is_ascii_text(source):
        return "utf-8"
    legacy = [usual] if usual and _encoding_key(usual) in ENCODING_NAMES and not is_unicode(usual) else _LEGACY
    if _SPACED_THOUSANDS.search(source.encoding_sample):  # chardet would take 12 500 for the word 12á500.
        legacy = [name for name in legacy if b"\xa0".decode(name, "replace").isspace()] or legacy
    encoding = chardet.detect(
        _vocabulary(source), include_encodings=[*_UNICODE, *legacy], no_match_encoding=legacy[0], compat_names=False
    )["encoding"]
    if encoding is None:
        raise UserError(f'"{source.name}" is a binary file, not a table. If it is text, choose its encoding.')
    return "utf-8" if encoding == "ascii" else encoding


def to_utf8(
    source: Source, asked: str | None, usual: str | None, progress: Progress
) -> tuple[bytes, str, tuple[str, ...]]:
    """The text, the encoding that it was read in, which is guessed unless the user `asked` for one, and notices."""
    encoding = asked or guess_encoding(source, usual)
    if encoding == "utf-8" and (source.encoding_sample.isascii() or _is_sound_utf8(source, progress)):
        return source.content.removeprefix(codecs.BOM_UTF8), encoding, ()  # A long file is spared a copy.
    try:
        "".encode(encoding)  # Codecs that are not for text, such as hex, fail here.
        content = b"".join(map(str.encode, codecs.iterdecode(_chunks(source, progress), encoding, "replace")))
    except (LookupError, UnicodeError):
        raise UserError(f'"{source.name}" cannot be read as "{encoding}". Try utf-8 or cp1252.') from None
    notices = []
    if broken := content.count(_BROKEN.encode()):
        if asked and content.replace(_BROKEN.encode(), b"").isascii():
            raise UserError(f'"{source.name}" is not in the {encoding} encoding. Choose another.')
        notices.append(
            f"Some characters ({broken:,}) could not be read as {encoding_name(encoding)}, and show as {_BROKEN}. "
            "If they matter, choose another encoding."
        )
    if not asked and not is_unicode(encoding):
        notices.append(
            f"The text is not UTF-8, and was read as {encoding_name(encoding)} ({encoding}), which gives "
            f'"{sample_word(source, encoding)}". If that looks wrong, choose another encoding.'
        )
    return content.removeprefix(codecs.BOM_UTF8), encoding.removesuffix("-sig"), tuple(notices)


def _is_sound_utf8(source: Source, progress: Progress) -> bool:
    return not any(_BROKEN in text for text in codecs.iterdecode(_chunks(source, progress), "utf-8", "replace"))


def sample_word(source: Source, encoding: str) -> str:
    """The first word that depends on the encoding, as it reads in this one. Empty if there is none."""
    word = _WORD_BEYOND_ASCII.search(source.encoding_sample[:_PREVIEW_BYTES].decode(encoding, errors="replace"))
    return "".join(filter(str.isprintable, word[0])) if word else ""


def encoding_name(encoding: str) -> str:
    return ENCODING_NAMES.get(_encoding_key(encoding), encoding)


def is_unicode(encoding: str) -> bool:
    return _encoding_key(encoding) in _UNICODE


def _vocabulary(source: Source) -> bytes:
    """Each word once. chardet knows prose, and takes a few accents among a table's digits for Chinese."""
    sample = source.encoding_sample
    unpadded = sample.rstrip(b"\0") or sample  # Some programs fill a file's last block with zeros.
    if b"\0" in unpadded or sample.startswith(codecs.BOM_UTF8):
        return sample  # Wide characters, and a byte order mark, must stay in their places.
    # The first space keeps a word such as BMI from being taken for the signature of a bitmap.
    return b" %s " % b" ".join(dict.fromkeys(_WORD.findall(sample)))


def _encoding_key(encoding: str) -> str:
    """Its key in `ENCODING_NAMES`, if it has one."""
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        return encoding
    return {"big5hkscs": "cp950", "big5": "cp950"}.get(name, re.sub("-(sig|le|be)$", "", name))


def _chunks(source: Source, progress: Progress) -> Iterator[bytes]:
    for start in range(0, len(source.content), _CHUNK_BYTES):
        progress.check()
        yield source.content[start : start + _CHUNK_BYTES]
