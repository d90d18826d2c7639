"""Columns that cannot help to predict anything: constants, row numbers, IDs and free text."""

import re

import numpy as np

from bann_desktop.data.checks.finding import Code, Finding, set_aside
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats

_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "identifier", "rownames", "rowname", "rowid", "rownum", "unnamed"})
# These mean an ID at the end of a name ("Order number"), and often a quantity at its start ("Number of rooms").
_NUMBERINGS = frozenset("no nr num number nummer numero número numéro # № n° nº".split())
_ID_ENDINGS = _NUMBERINGS | frozenset("key ref reference code serial sku".split())
_ID_NAMES = frozenset("index idx row obs observation record seq sequence case pid".split())
_PEOPLE = frozenset("customer client account patient subject person member user student".split())
_SUBJECTS = _PEOPLE | frozenset(
    "employee household family firm company shop store branch site school class team group batch order invoice "
    "ticket deed policy product machine".split()
)
# Papers that get a number each. Alone, some of these words name an amount: "Loan", "Bill".
_DOCUMENTS = frozenset(
    "invoice order ticket transaction txn document doc receipt voucher bill claim contract booking reservation "
    "shipment delivery tracking po journal entry cheque check quote loan application payment case reference serial "
    "beleg rechnung auftrag facture commande factura pedido".split()
)
RANKINGS = frozenset("rank ranking ranked rang position place placing standing platz percentile".split())
# A steady count in one of these is a measurement, and often the very trend that is wanted.
_MEASURES = frozenset(
    "year yr season quarter month week day hour minute second time date period t age jahr année año rank score size "
    "height weight length depth distance dose temperature".split()
)

_FEWEST_ROWS = 5
_LONG_RUN = 20  # Fewer steady values than this may well be the settings of an experiment.
_NEARLY_ALL = 0.9  # A few rows entered twice do not make an ID a measurement.
_HEAD = 2_000
_MANY_LABELS, _FEW_ROWS_EACH = 50, 20
_FEW_DOCUMENTS = 20  # No invoice comes up again, however few there are.
_LEAST_SERIAL = 100_000
_SENTENCE_WORDS = 4
_LONGEST_EXAMPLE = 30
_GLUED_ENDING = re.compile(r"(?<=..)(id|no|nr|num|number|nummer)$")
_UNIT = re.compile(r"[(\[,:]\s*(in\s+)?[^\s(\[,:]+\s*[)\]]?\s*$")  # A last word that is set off from the name.


def name_words(name: str) -> list[str]:
    """`CustomerID` and `customer_id` both give customer, id."""
    return re.findall(
        r"n[°º]|[^\W\d_]+|[#№]", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name).casefold()
    )


def is_named_like_id(name: str, *, or_subject: bool = False) -> bool:
    """With `or_subject`, the bare name of something that gets numbered counts too: Customer, Store."""
    words = name_words(name)
    if not words or _is_named_like_count(name, words):
        return False
    if len(words) == 1:
        (word,) = words
        stem = _GLUED_ENDING.sub("", word)  # As in "orderid" and "Belegnummer".
        is_glued = stem != word and (stem in _SUBJECTS or stem.removesuffix("s") in _DOCUMENTS)
        if is_glued or word in _ID_NAMES or (or_subject and word in _SUBJECTS):
            return True
    starts_as_numbering = len(words) > 1 and words[0] in _NUMBERINGS and words[-1] in _DOCUMENTS  # "N° de facture".
    return starts_as_numbering or not _ID_WORDS.isdisjoint((words[0], words[-1])) or words[-1] in _ID_ENDINGS


def is_named_like_measure(name: str) -> bool:
    return not _MEASURES.isdisjoint(word.removesuffix("s") for word in name_words(name))


def _is_named_like_count(name: str, words: list[str]) -> bool:
    """Official tables give "number" as a unit: "Visitors (no.)", "Population, number"."""
    if len(words) < 2 or words[-1] not in _NUMBERINGS:
        return False
    return words[-2] not in _SUBJECTS | _DOCUMENTS and _UNIT.search(name) is not None


def is_whole(column: Column) -> bool:
    return _is_whole(column.values[:_HEAD]) and _is_whole(column.values)


def _is_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()  # A blank fails the comparison, and so passes.


def uninformative(column: Column, is_quantity: bool) -> Finding | None:
    blank = column.blank
    filled = len(column) - int(np.count_nonzero(blank))
    if not filled:
        return set_aside(column.name, Code.CONSTANT, "it is blank in every row")
    # One value and blanks is a tick box, which does tell rows apart.
    if filled == len(column) > 1 and all((part == part[0]).all() for part in (column.data[:_HEAD], column.data)):
        return set_aside(column.name, Code.CONSTANT, "it is constant, with the same value in every row")
    if filled < _FEWEST_ROWS:
        return None
    if column.kind is Kind.CATEGORY:
        return _text_label(column, filled)
    if column.kind is Kind.NUMBER and not is_quantity and _is_whole(column.values[:_HEAD]):
        return _number_label(column.name, column.values if filled == len(column) else column.values[~blank])
    return None


def _text_label(column: Column, filled: int) -> Finding | None:
    name, distinct = column.name, int(np.count_nonzero(column.level_counts()))
    shown = column.levels[:: len(column.levels) // _HEAD + 1]
    words = np.mean([len(level.split()) for level in shown])
    if words >= _SENTENCE_WORDS and distinct >= max(filled / 2, _LONG_RUN / 2):
        return set_aside(name, Code.FREE_TEXT, "it is free text, which seldom repeats, so no rule can rest on it")
    if distinct < _NEARLY_ALL * filled:
        return _repeated_label(name, distinct, filled, is_serial=False)
    if is_named_like_id(name, or_subject=True):
        return _identifier(name, "an ID, by its name and because it is different in nearly every row")
    # It may be a name, a code, or a figure written in a way that could not be read. Only the user knows which.
    example = shown[0] if len(shown[0]) <= _LONGEST_EXAMPLE else shown[0][:_LONGEST_EXAMPLE] + "…"
    reason = f'it is read as text, such as "{example}", that differs in nearly every row, so no rule can rest on it'
    return set_aside(name, Code.IDENTIFIER, reason)


def _number_label(name: str, values: Floats) -> Finding | None:
    head = values[:_HEAD]
    lowest, highest = head.min(), head.max()
    is_serial = bool(lowest >= _LEAST_SERIAL and highest < 1.2 * lowest)  # Long numbers that all begin alike.
    is_paper = is_serial and not _DOCUMENTS.isdisjoint(name_words(name))
    named = is_paper or is_named_like_id(name, or_subject=True)
    if not named and (len(np.unique(head)) < _NEARLY_ALL * len(head) or is_named_like_measure(name)):
        return None
    if not _is_whole(values):
        return None
    distinct = np.unique(values)
    if len(distinct) < _NEARLY_ALL * len(values):
        return _repeated_label(name, len(distinct), len(values), is_serial)
    if named:
        return _identifier(name, "an ID, by its name and because its whole numbers do not repeat")
    if _in_sequence(values, distinct):
        return _identifier(name, "a row number or an ID, since its whole numbers run in sequence")
    return None


def _in_sequence(values: Floats, distinct: Floats) -> bool:
    steps = np.diff(distinct)
    if len(distinct) < _LONG_RUN:
        return bool((np.diff(values) == 1).all() and (values[0] in (0, 1) or values[0] >= 1000))
    # Sorting the rows by something else, or deleting some, leaves most neighbours in the sequence.
    in_order = np.mean(np.diff(values) > 0) >= _NEARLY_ALL
    return bool(np.mean(steps == 1) >= (0.5 if in_order else 0.8))


def _repeated_label(name: str, distinct: int, filled: int, is_serial: bool) -> Finding | None:
    """A customer's ID names a few rows each, and says nothing of the next customer. A shop's names many, and may."""
    words, is_numbered = name_words(name), is_named_like_id(name)
    names_a_document = any(_GLUED_ENDING.sub("", word).removesuffix("s") in _DOCUMENTS for word in words)
    names_a_subject = any(word.startswith(tuple(_SUBJECTS)) for word in words) or not _ID_WORDS.isdisjoint(words)
    if names_a_document and (is_numbered or is_serial) and not is_named_like_measure(name) and "code" not in words:
        fewest = _FEW_DOCUMENTS
    elif (is_numbered and (names_a_subject or is_serial)) or (len(words) == 1 and words[0] in _PEOPLE):
        fewest = _MANY_LABELS
    else:
        return None
    if distinct >= fewest and filled < _FEW_ROWS_EACH * distinct:
        return _identifier(name, f"an ID, with {distinct:,} different values and few rows for each")
    return None


def _identifier(name: str, what: str) -> Finding:
    return set_aside(name, Code.IDENTIFIER, f"it looks like {what}, so it says nothing about new rows")
