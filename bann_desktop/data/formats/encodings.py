"""Any usual text encoding, to UTF-8."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from bann_desktop.data.formats.signatures import not_a_table
from bann_desktop.data.limits import require_file_size
from bann_desktop.data.loaded import Source
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress

_CHUNK = 1 << 22
_SAMPLE = 1 << 16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = "cp1252"
# Encodings of the Latin alphabet, the commonest first. They differ in too few bytes for statistics to tell apart.
_LATIN = (_WESTERN, "cp1250", "mac_roman", "cp850", "cp1254")
_OTHER_SCRIPTS = ["cp1251", "cp932", "gb18030", "cp949", "big5", "cp1253", "cp1255", "cp1256", "cp874", "koi8_r"]
_ODD_IN_LATIN = re.compile(
    r"[\ufffd\u2500-\u259f¤¦¨¬¯¸ˆ˜ˇ˘˛˝˙ƒ†‡‹›]"  # Seldom meant.
    r"|(?<=[a-z])[À-ÖØ-ÞŒŠŽŸ]|[À-ÖØ-ÞŒŠŽŸ](?<=[A-Z].)[a-z]"  # A capital inside a word.
    r"|(?<=[^\W\d_])[¡-¬®-³µ-¿×÷‚„…‰•™€](?=[^\W\d_])|[¹³¥£¿](?<=[a-z]{3}.)|[³£](?=[a-zó]{2})"  # A sign inside a word.
)
_ALPHABETS = {
    _WESTERN: ("àâçéèêëîïôùûüœ", "äöüßé", "áéíóúñü", "áàâãçéêíóôõú", "àèéìòù", "æøåäöé"),
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýžľôä", "áéíóöőúüű", "ăâîşţ", "čćđšž"),
    "cp1254": ("çğıöşüâî",),
}
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1b]")
_STRAY_BYTES = "bann-stray-bytes"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode(_WESTERN, "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_western)


@dataclass(frozen=True)
class Text:
    content: bytes = field(repr=False)  # UTF-8.
    encoding: str
    notices: tuple[str, ...] = ()


def to_utf8(source: Source, encoding: str | None, progress: Progress) -> Text:
    text = _decoded(source, encoding, progress)
    sample = text.content[:_SAMPLE]
    if len(_CONTROLS.findall(sample)) > max(len(sample) / 100, 2):
        raise not_a_table(source.name, "a binary file" if encoding is None else f"binary when read as {encoding}")
    content = text.content.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a").replace(b"\0", b"")
    return Text(content, text.encoding, text.notices)


def _decoded(source: Source, encoding: str | None, progress: Progress) -> Text:
    content = source.content
    if encoding is not None:
        try:
            "".encode(encoding)  # Only text encodings pass.
            return Text(_recoded(source, encoding, "strict", progress), encoding)
        except LookupError:
            raise UserError(f'"{encoding}" is not a known text encoding. Try utf-8 or cp1252.') from None
        except UnicodeError:
            raise UserError(f'"{source.name}" is not in the {encoding} encoding. Choose another.') from None
    if wide := _wide_encoding(content):
        return Text(_recoded(source, wide, "replace", progress), wide)
    try:
        if not content.isascii():
            for _ in _pieces(content, "utf-8", "strict", progress):
                pass
        return Text(content, "utf-8")
    except UnicodeDecodeError:
        pass
    sample = b"\n".join(_foreign_lines(content))
    as_utf8 = sample.decode("utf-8", "ignore")
    if content.startswith(codecs.BOM_UTF8) or len(as_utf8.encode()) - len(as_utf8) > len(sample) - len(
        as_utf8.encode()
    ):
        notice = f"The file mixes text encodings: UTF-8, and some characters read as {_WESTERN}. Check its accents."
        return Text(_recoded(source, "utf-8", _STRAY_BYTES, progress), "utf-8", (notice,))
    guess = _guess(sample)
    notice = f"The text is not UTF-8, and was read as {guess}. If letters look wrong, choose another encoding."
    return Text(_recoded(source, guess, "replace", progress), guess, (notice,))


def _wide_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    even, odd = content[:_SAMPLE:2], content[1:_SAMPLE:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2 and letters.count(0) < len(letters) / 20:
            return encoding
    return None


def _foreign_lines(content: bytes) -> list[bytes]:
    lines: list[bytes] = []
    for start in range(0, len(content), _SAMPLE):
        if len(lines) < 1000 and not (chunk := content[start : start + _SAMPLE]).isascii():
            whole = chunk.splitlines()
            lines += [line for line in whole[bool(start) : -1 if len(chunk) == _SAMPLE else None] if not line.isascii()]
    return lines


def _guess(sample: bytes) -> str:
    foreign = len(re.findall(rb"[\x80-\xff]", sample))
    in_runs = sum(map(len, re.findall(rb"(?:[\x80-\xff]{2}[\x40-\x7e]?){2,}|(?:[\x81-\x9f][\x40-\xfc]){2,}", sample)))
    if in_runs > foreign / 2:  # Whole words of high bytes: not the Latin alphabet.
        from charset_normalizer import from_bytes  # Slow to import, and seldom needed.

        words = b" ".join(dict.fromkeys(re.findall(rb"[\x80-\xff][\x40-\xff]*", sample)))
        if matches := from_bytes(words, cp_isolation=_OTHER_SCRIPTS):
            return _likeliest([match.encoding for match in matches], words)
    return min(_LATIN, key=lambda encoding: _oddness(sample.decode(encoding, "replace"), encoding))


def _oddness(text: str, encoding: str) -> int:
    """How many things look wrong; letters that no one language has together count once. Western text may mix a few."""
    letters = set(re.findall(r"[À-ÖØ-öø-ž]", text.replace("İ", "").lower()))
    foreign = min(len(letters - set(alphabet)) for alphabet in _ALPHABETS.get(encoding, _ALPHABETS[_WESTERN]))
    return len(_ODD_IN_LATIN.findall(text)) + (foreign > (encoding == _WESTERN))


def _likeliest(encodings: list[str], words: bytes) -> str:
    """A few words fit several scripts, so prefer the reading with the most everyday letters."""
    everyday = {
        "cp1251": "[аеиноРрстлвкМС]",
        "cp1253": "[αεηινοστςάέήίό]",
        "cp932": "[ぁ-ヿ一-龥]",
        "cp949": "[가-힣]",
    }

    def share(encoding: str) -> float:
        text = words.decode(encoding).replace(" ", "")
        return len(re.findall(everyday.get(encoding, "[一-龥]"), text)) / len(text)

    return next((encoding for encoding in encodings if share(encoding) > 0.55), encodings[0])


def _pieces(content: bytes, encoding: str, errors: str, progress: Progress) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    for start in range(0, len(content), _CHUNK):
        progress.check()
        yield decoder.decode(content[start : start + _CHUNK], start + _CHUNK >= len(content))


def _recoded(source: Source, encoding: str, errors: str, progress: Progress) -> bytes:
    pieces, size = [], 0
    for piece in _pieces(source.content, encoding, errors, progress):
        pieces.append(piece.encode())
        size += len(pieces[-1])
        require_file_size(source.name, size)
    return b"".join(pieces)
