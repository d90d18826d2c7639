"""CSV and its relatives: the encoding, the separator or the columns of spaces, and then the cells."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bann_desktop.data.cells.guesses import value_kind
from bann_desktop.data.formats.decoding import refuse_other_files, refuse_other_text, to_utf8
from bann_desktop.data.formats.delimited import split_cells
from bann_desktop.data.grid import TAGS, CellGrid, Sheet
from bann_desktop.data.loaded import ReadSettings, Source
from bann_desktop.data.markers import FENCE
from bann_desktop.model.table import match_name
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n]|$)', re.IGNORECASE)
NO_SEPARATOR = "\x1f"

# The rarer a character is inside cells, the more it counts when it turns up on every line.
_TRUST = {"\t": 1.0, ";": 0.98, "|": 0.96, ",": 0.94, " ": 0.8}
_BARELY = 0.01  # The fit of a separator that is taken only if no other will do.
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 17, 200
_END_OF_FILE = b"\x1a"  # As DOS wrote it.
_BOX_BAR, _BOX_RULE = "│".encode(), "───".encode()  # A console draws its tables with these.

_SPACES = re.compile(r'("[^"]*")| +')
_DASHES = re.compile(r" *[-=]+(?: +[-=]+)+ *")


def read_text(
    source: Source, settings: ReadSettings, names: Collection[str], usual_encoding: str | None, progress: Progress
) -> Sheet:
    """`names` are columns that the table is expected to have."""
    refuse_other_files(source)
    content, encoding, notices = to_utf8(source, settings.encoding, usual_encoding, progress)
    refuse_other_text(source.name, content)
    content = content.removesuffix(_END_OF_FILE)
    if b"\0" in content:  # Looking is much quicker than replacing nothing.
        content = content.replace(b"\0", b"")
    if _BOX_BAR in content[:_SAMPLE_BYTES] and _BOX_RULE in content[:_SAMPLE_BYTES]:
        content = content.replace(_BOX_BAR, b"|")
    hint = _SEPARATOR_HINT.match(content[:20].decode(errors="ignore"))
    separator = settings.separator or (hint[1] if hint else _guess_separator(source.name, content, names))
    used = ReadSettings(encoding=encoding, separator=None if separator == NO_SEPARATOR else separator)
    return Sheet(_split(source.name, content, separator, progress), used, notices, starts_with_hint=bool(hint))


def split_lone_column(name: str, sheet: Sheet, asked: str | None, names: Collection[str], progress: Progress) -> Sheet:
    """A spreadsheet that expects another separator puts each whole line into one cell, and saves it so."""
    if sheet.grid.width != 1:
        return sheet
    column = sheet.grid.column(0, np.arange(sheet.grid.height))
    lines = _unfenced(filter(None, column.take(slice(_SAMPLE_LINES)).decoded()))
    separator = asked or _guess_separator(name, "\n".join(lines).encode(), names)
    if separator == " " or 2 * sum(separator in line for line in lines) <= len(lines) or separator not in lines[0]:
        return sheet
    grid = _split(name, "\n".join(column.decoded()).encode().translate(None, TAGS.encode()), separator, progress)
    return replace(sheet, grid=grid, used=replace(sheet.used, separator=separator))


def _split(name: str, content: bytes, separator: str, progress: Progress) -> CellGrid:
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise UserError(f'"{separator}" cannot separate cells. Choose one character, such as a comma or a semicolon.')
    if separator == " ":
        content, separator = _spaces_to_tabs(content, progress), "\t"
    return split_cells(name, content, separator, progress)


def _unfenced(lines: Iterable[str]) -> list[str]:
    """A fence says nothing of how the table's lines are split, and would mislead in a short one."""
    return [line for line in lines if not FENCE.fullmatch(line)]


def _guess_separator(name: str, content: bytes, names: Collection[str]) -> str:
    lines = content[:_SAMPLE_BYTES].splitlines(keepends=True)[:_SAMPLE_LINES]
    sample = "".join(_unfenced(line.decode(errors="ignore") for line in lines))
    filled = [line for line in sample.splitlines() if line.strip()]
    if not filled or match_name(filled[0], names) or _is_one_column(filled):
        return NO_SEPARATOR
    best, best_score = NO_SEPARATOR, 0.0
    for mark, trust in _TRUST.items():
        if mark in sample and trust > best_score and (score := trust * _fit(name, sample, mark)) > best_score:
            best, best_score = mark, score
    return best


def _is_one_column(lines: list[str]) -> bool:
    """A name over values such as `1,5` or `3 May 2024`."""
    header, *body = lines
    if not body or re.search(r"[,;\t|]", header):
        return False
    return sum(value_kind(line) is not None for line in body) > 0.8 * len(body)


def _fit(name: str, sample: str, separator: str) -> float:
    """From 0 to 1: how regular the rows are, and how little their cells look as if they need splitting again."""
    try:
        grid = _split(name, sample.encode(), separator, SILENT)
    except UserError:
        return 0.0 if separator == " " else _BARELY  # Past a limit, which reading the whole file will report.
    rows = [cells for cells in map(grid.row, range(grid.height)) if any(cells)]
    split_rows = [cells for cells in rows if len(cells) > 1]
    if not split_rows:
        return 0.0 if rows else _BARELY
    of_usual_length = Counter(map(len, split_rows)).most_common(1)[0][1]
    cells = [cell for row in split_rows[:20] + split_rows[-5:] for cell in row[:50] if cell]
    texts = [cell for cell in cells if value_kind(cell) is None]
    value_share = 1 - len(texts) / max(len(cells), 1)
    # Sentences have spaces too, but in rows of any length, with few numbers and no padding.
    is_prose = of_usual_length < 0.8 * len(rows) - 1 or (value_share < 0.2 and "   " not in sample)
    # One column of text has a comma here and there.
    is_occasional = len(rows[0]) == 1 and of_usual_length < len(rows) / 2 and (len(split_rows) == 1 or not value_share)
    if (separator == " " and is_prose) or is_occasional:
        return 0.0
    other_separator = r'[\t;|"]' if separator == "," else r'[\t;|"]|\S,\S'
    unsplit_share = sum(bool(re.search(other_separator, text)) for text in texts) / max(len(cells), 1)
    regularity = (len(split_rows) + of_usual_length) / (2 * len(rows))
    return regularity * (1 - unsplit_share / 2) * (0.9 + 0.1 * value_share)


def _spaces_to_tabs(content: bytes, progress: Progress) -> bytes:
    """Where the columns line up, a cell may hold spaces or be blank. Otherwise every space ends a cell."""
    lines = content.splitlines()
    cuts = _cuts(_unfenced(line.decode().rstrip() for line in lines[:_SAMPLE_LINES] if line.strip()))
    tabbed = []
    for line in lines:
        progress.check()
        tabbed.append((_cut_at(line.decode(), cuts) if cuts else _cut_at_spaces(line.decode())).encode())
    return b"\n".join(tabbed) + b"\n"


def _cut_at_spaces(line: str) -> str:
    return _SPACES.sub(lambda found: found[1] or "\t", line.strip(" "))


def _cut_at(line: str, cuts: list[int]) -> str:
    """A line that runs across a cut is a title, a note or a row that overflowed, and is cut at its wide gaps."""
    if _runs_across(line, cuts):
        return re.sub(" {2,}", "\t", line.strip(" "))
    return "\t".join(line[start:stop].strip(" ") for start, stop in pairwise([0, *cuts, len(line)]))


def _runs_across(line: str, cuts: list[int]) -> bool:
    return any(line[cut : cut + 1].strip() for cut in cuts)


def _cuts(lines: list[str]) -> list[int]:
    """A position in each gap between two columns. None at all, if the spaces alone tell the cells apart."""
    if dashes := next(filter(_DASHES.fullmatch, lines), None):
        cuts = [gap.end() - 1 for gap in re.finditer(r"(?<=\S) +", dashes)]
        if 2 * sum(_runs_across(line, cuts) for line in lines) < len(lines):
            return cuts
    if len({_cut_at_spaces(line).count("\t") for line in lines}) == 1:
        return []
    padded = [line for line in lines if "  " in line.strip()]
    return _gaps(padded) if 2 * len(padded) > len(lines) > 2 else []


def _gaps(lines: list[str]) -> list[int]:
    """The positions that are blank from the header, which is the first of `lines`, all the way down."""
    filled = Counter(at for line in lines for at, character in enumerate(line) if character != " ")
    outline = "".join("x" if filled[at] else " " for at in range(max(filled) + 1))
    spans = [slice(*found.span()) for found in re.finditer("x+", outline)]

    def is_column(span: slice) -> bool:
        return bool(lines[0][span].strip()) and any(line[span].strip() for line in lines[1:])

    # A single space may lie within every cell, as between a date and its time, or within a name.
    return [
        right.start - 1
        for left, right in pairwise(spans)
        if right.start - left.stop > 1 or (is_column(right) and any(line[left].strip() for line in lines[1:]))
    ]
