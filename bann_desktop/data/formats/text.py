"""CSV and its relatives: the encoding, the separator, and then the cells."""

import re
from collections import Counter
from collections.abc import Collection

from bann_desktop.data.cells.values import value_kind
from bann_desktop.data.formats.delimited import split_cells
from bann_desktop.data.formats.encodings import to_utf8
from bann_desktop.data.formats.sheet import Sheet
from bann_desktop.data.formats.signatures import refuse_other_files
from bann_desktop.data.loaded import ReadSettings, Source
from bann_desktop.model.names import match_name
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress

SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n]|$)', re.IGNORECASE)

# The rarer a character is inside cells, the more it counts when it turns up on every line.
_TRUST = {"\t": 1.0, ";": 0.98, "|": 0.96, ",": 0.94, " ": 0.8}
NO_SEPARATOR = "\x1f"
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 19, 200
_SPACES = re.compile(rb'("[^"\r\n]*")|(?<![^\r\n]) +| +(?![^\r\n])|( +)')


def read_text(source: Source, settings: ReadSettings, names: Collection[str], progress: Progress) -> Sheet:
    """`names` are columns that the table is expected to have."""
    refuse_other_files(source)
    text = to_utf8(source, settings.encoding, progress)
    separator = settings.separator or _guess_separator(source.name, text.content, names)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise UserError(f'"{separator}" cannot separate cells. Choose one character, such as a comma or a semicolon.')
    grid = split_cells(source.name, *_prepared(text.content, separator), progress)
    used = ReadSettings(encoding=text.encoding, separator=None if separator == NO_SEPARATOR else separator)
    return Sheet(grid, used, text.notices)


def _prepared(content: bytes, separator: str) -> tuple[bytes, str]:
    """Unwraps lines that were saved as one cell each, and makes a tab of the spaces that line columns up."""
    if _is_wrapped(content, separator):
        return b"\n".join(
            line[1:-1].replace(b'""', b'"') if line[:1] == b'"' else line for line in content.splitlines()
        ), separator
    if separator != " ":
        return content, separator
    lines = content.splitlines(keepends=True)
    return b"".join(_SPACES.sub(lambda found: b"\t" if found[2] else found[1] or b"", line) for line in lines), "\t"


def _is_wrapped(content: bytes, separator: str) -> bool:
    """What a spreadsheet saves after opening a CSV with the wrong separator."""
    if not content.startswith(b'"') or separator == " ":
        return False
    lines = content[:_SAMPLE_BYTES].splitlines()[:10]
    wrapped = all(re.fullmatch(rb'"(?:[^"]++|"")*+"', line) for line in lines)
    return (
        wrapped
        and len(lines) > 1
        and min(line.count(separator.encode()) for line in lines) >= lines[0].count(separator.encode()) > 0
    )


def _guess_separator(name: str, content: bytes, names: Collection[str]) -> str:
    sample = b"".join(content[:_SAMPLE_BYTES].splitlines(keepends=True)[:_SAMPLE_LINES]).decode(errors="ignore")
    if hint := SEPARATOR_HINT.match(sample):
        return hint[1]
    lines = [line for line in sample.splitlines() if line.strip()]
    if not lines or match_name(lines[0], names) or _is_one_column(lines):
        return NO_SEPARATOR
    scores = {mark: trust * _fit(name, sample, mark) for mark, trust in _TRUST.items() if mark in sample}
    best = max(scores, key=lambda mark: scores[mark], default=NO_SEPARATOR)
    return best if scores.get(best) else NO_SEPARATOR


def _is_one_column(lines: list[str]) -> bool:
    """A name over values such as `1,5` or `3 May 2024`."""
    values = sum(value_kind(line) is not None for line in lines[1:])
    return not re.search(r"[,;\t|]", lines[0]) and values > 0.8 * len(lines[1:]) > 0


def _fit(name: str, sample: str, separator: str) -> float:
    """From 0 to 1: how regular the rows are, and how little their cells look as if they need splitting again."""
    try:
        grid = split_cells(name, *_prepared(sample.encode(), separator))
    except UserError:
        return 0.0 if separator == " " else 0.01  # Past a limit, which reading the whole file will report.
    rows = [cells for cells in map(grid.row, range(grid.height)) if any(cells)]
    split = [cells for cells in rows if len(cells) > 1]
    if not rows:
        return 0.01
    if not split or (len(split) < len(rows) / 2 and len(rows[0]) == 1 and len(split) < 2):
        return 0.0
    regular = Counter(map(len, split)).most_common(1)[0][1]
    cells = [cell for row in split[:20] + split[-5:] for cell in row[:50] if cell]
    values = sum(value_kind(cell) is not None for cell in cells) / len(cells)
    if separator == " " and (regular < 0.8 * len(rows) - 1 or values < 0.2):
        return 0.0
    if len(rows[0]) == 1 and regular < len(rows) / 2 and not values:
        return 0.0  # One column of text, with a comma here and there.
    others = r'[\t;|"]|\S,\S' if separator != "," else r'[\t;|"]'
    unsplit = sum(bool(re.search(others, cell)) and value_kind(cell) is None for cell in cells) / len(cells)
    return (len(split) + regular) / (2 * len(rows)) * (1 - unsplit / 2) * (0.9 + 0.1 * values)
