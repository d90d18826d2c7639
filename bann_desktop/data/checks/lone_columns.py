"""What a column shows by itself, in its name or its cells: that it is a constant, an ID or free text, or is doubtful.

Only the user can tell whether a column is meant otherwise than it was taken, so nothing is changed for that.
"""

import re
import unicodedata

import numpy as np

from bann_desktop.data.checks.finding import Code, Finding, set_aside
from bann_desktop.model.calculated import Definition
from bann_desktop.model.codes import truth_of
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.table import Column, Kind, Table, fold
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
_RANKINGS = frozenset("rank ranking ranked rang position place placing standing platz percentile".split())
# A steady count in one of these is a measurement, and often the very trend that is wanted.
_MEASURES = frozenset(
    "year yr season quarter month week day hour minute second time date period t age jahr année año rank score size "
    "height weight length depth distance dose temperature".split()
)
# A number of one of these kinds is itself a secret, or a way to reach someone.
_CONFIDENTIAL = frozenset(
    "ssn sin nin ni nino nhs social national tax tin passport licence license iban bank account card mail email phone "
    "telephone tel mobile cell fax address birth password pin token secret medical".split()
)
_RATIOS = frozenset({"per", "ratio", "share"})

_CHANGE_OF_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")  # "orderId" and "VATCode", not "IDs".
_WORD = re.compile(r"n[°º]|[^\W\d_]+|[#№]")
_GLUED_ENDING = re.compile(r"(?<=..)(id|no|nr|num|number|nummer)$")  # As in "orderid" and "Belegnummer".
_UNIT = re.compile(r"[(\[,:]\s*(in\s+)?[^\s(\[,:]+\s*[)\]]?\s*$")  # A last word that is set off from the name.

_CODED_THINGS = frozenset("district region zone territory branch store shop site department dept type category".split())
_PLACES = _CODED_THINGS | frozenset("name country state county province city town hospital school".split())
_MOST_CODES = 30

_FEWEST_ROWS = 5
_HEAD = 2_000  # These first rows settle most questions, without a pass over a long column.
_NEARLY_ALL = 0.9  # A few rows entered twice do not make an ID a measurement.
_MOST = 0.75

_SENTENCE_WORDS = 4
_FEWEST_SENTENCES = 10
_LONGEST_EXAMPLE = 30

_LONG_RUN = 20  # Fewer steady values than this may well be the settings of an experiment.
_LEAST_FIRST_NUMBER = 1_000  # A short run that starts neither at 0 or 1 nor this high is taken for a measurement.
_CONSECUTIVE_IF_SORTED = 0.5
_CONSECUTIVE_IF_SHUFFLED = 0.8
# Serial numbers are long and all begin alike: the highest is within this multiple of the lowest.
_LEAST_SERIAL = 100_000
_SERIAL_SPREAD = 1.2
_SPARSE = 10  # Numbers that were given out in turn seldom lie this far apart.

# A label that repeats is still an ID if it has at least this many values, and few rows for each.
_FEWEST_SUBJECTS = 50
_FEWEST_DOCUMENTS = 20  # No invoice comes up again, however few there are.
FEW_ROWS_EACH = 20

_MOST_LEVELS = 5_000
_LONGEST_CODE = 3
_BLANK_CODE = re.compile(r"-1|-9|-?99+(\.9+)?|-?999+[78]|-?8888+")
_SMALL_CODES = (-1, -9)
_FEWEST_SMALL_CODES = 5
_FEWEST_OTHER_VALUES = 10  # With fewer, a small code may be one point of a rating scale.
_FEWEST_REPEATS = 3


def name_words(name: str) -> list[str]:
    """`CustomerID` and `customer_id` both give customer, id."""
    return _WORD.findall(_CHANGE_OF_CASE.sub(" ", name).casefold())


def is_named_like_id(name: str, *, or_subject: bool = False) -> bool:
    """With `or_subject`, the bare name of something that gets numbered counts too: Customer, Store."""
    words = name_words(name)
    if not words or _is_named_like_count(name, words):
        return False
    if len(words) == 1:
        (word,) = words
        stem = _GLUED_ENDING.sub("", word)
        is_glued = stem != word and (stem in _SUBJECTS or stem.removesuffix("s") in _DOCUMENTS)
        if is_glued or word in _ID_NAMES or (or_subject and word in _SUBJECTS):
            return True
    starts_as_numbering = len(words) > 1 and words[0] in _NUMBERINGS and words[-1] in _DOCUMENTS  # "N° de facture".
    return starts_as_numbering or not _ID_WORDS.isdisjoint((words[0], words[-1])) or words[-1] in _ID_ENDINGS


def may_identify(name: str) -> bool:
    """Whether the column may stand for its rows outside the app: "Order number" or "Town" may, and "SSN" not."""
    words = name_words(name)
    is_label = is_named_like_id(name, or_subject=True) or (bool(words) and _PLACES.issuperset(words))
    return is_label and not is_confidential(name)


def is_confidential(name: str) -> bool:
    return not _CONFIDENTIAL.isdisjoint(_GLUED_ENDING.sub("", word) for word in name_words(name))


def is_named_like_measure(name: str) -> bool:
    return not _MEASURES.isdisjoint(word.removesuffix("s") for word in name_words(name))


def is_named_like_rank(name: str) -> bool:
    return not _RANKINGS.isdisjoint(name_words(name))


def is_named_like_ratio(name: str) -> bool:
    return "/" in name or not _RATIOS.isdisjoint(name_words(name))


def is_named_like_individual(name: str) -> bool:
    """A person, a person's number, or a bare ID: "Patient", "Customer no", "id"."""
    words = [_GLUED_ENDING.sub("", word) for word in name_words(name) if word not in _ID_WORDS | _NUMBERINGS]
    return is_named_like_id(name, or_subject=True) and _PEOPLE.union({"employee", "participant"}).issuperset(words)


def _mentions_document(name: str, *, exactly: bool = False) -> bool:
    """Unless `exactly`, a plural or a glued ending counts too: "Invoices", "Belegnr"."""
    stems = (word if exactly else _GLUED_ENDING.sub("", word).removesuffix("s") for word in name_words(name))
    return not _DOCUMENTS.isdisjoint(stems)


def _mentions_subject_or_id(name: str) -> bool:
    """A subject is something that gets a number and has several rows: a customer, a shop."""
    return any(word in _ID_WORDS or word.startswith(tuple(_SUBJECTS)) for word in name_words(name))


def _is_named_like_count(name: str, words: list[str]) -> bool:
    """Official tables give "number" as a unit: "Visitors (no.)", "Population, number"."""
    if len(words) < 2 or words[-1] not in _NUMBERINGS:
        return False
    return words[-2] not in _SUBJECTS | _DOCUMENTS and _UNIT.search(name) is not None


def holds_codes(column: Column) -> bool:
    """Whether it is a few whole numbers under a name such as District, which label rather than measure."""
    words = name_words(column.name)
    if column.kind is not Kind.NUMBER or not words or words[-1] not in _CODED_THINGS or "per" in words:
        return False
    values = column.distinct_values()
    return 2 < len(values) <= _MOST_CODES and _is_whole(values)


def is_whole(column: Column) -> bool:
    return _is_whole(column.values[:_HEAD]) and _is_whole(column.values)


def _is_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()  # A blank fails the comparison, and so passes.


def uninformative(column: Column, is_quantity: bool, is_index: bool) -> Finding | None:
    """The reason to set the column aside, if it has one. A known quantity is never taken for an ID.

    `is_index` says that it stands where pandas and R save their row numbers: first, and alone in having no name.
    """
    blank = column.blank
    filled = len(column) - int(np.count_nonzero(blank))
    if not filled:
        return set_aside(column.name, Code.CONSTANT, "it is blank in every row")
    # One value and blanks is a tick box, which does tell rows apart.
    if filled == len(column) and filled > 1 and (column.data == column.data[0]).all():
        return set_aside(column.name, Code.CONSTANT, "it is constant, with the same value in every row")
    if filled < _FEWEST_ROWS:
        return None
    if column.kind is Kind.CATEGORY:
        return _text_finding(column, filled)
    if column.kind is Kind.NUMBER and not is_quantity and _is_whole(column.values[:_HEAD]):
        return _number_finding(column.name, column.values if filled == len(column) else column.values[~blank], is_index)
    return None


def _text_finding(column: Column, filled: int) -> Finding | None:
    name, counts = column.name, column.level_counts()
    distinct = int(np.count_nonzero(counts))
    sample = column.levels[:: len(column.levels) // _HEAD + 1]
    words = np.mean([len(level.split()) for level in sample])
    if words >= _SENTENCE_WORDS and distinct >= max(filled / 2, _FEWEST_SENTENCES):
        return set_aside(name, Code.FREE_TEXT, "it is free text, which seldom repeats, so no rule can rest on it")
    if distinct < _NEARLY_ALL * filled:
        finding = _repeated_id(name, distinct, filled, is_serial=False)
        # Some houses are sold twice, but addresses still name rows, and no group of them.
        if finding or distinct < max(_MOST * filled, _FEWEST_SUBJECTS) or counts.max() >= FEW_ROWS_EACH:
            return finding
    elif is_named_like_id(name, or_subject=True):
        return _identifier(name, "an ID, by its name and because it is different in nearly every row")
    # It may be a name, a code, or a figure written in a way that could not be read. Only the user knows which.
    example = sample[0] if len(sample[0]) <= _LONGEST_EXAMPLE else sample[0][:_LONGEST_EXAMPLE] + "…"
    reason = f'it is read as text, such as "{example}", that seldom repeats, so no rule can rest on it'
    return set_aside(name, Code.IDENTIFIER, reason)


def _number_finding(name: str, values: Floats, is_index: bool) -> Finding | None:
    head = values[:_HEAD]
    lowest, highest = head.min(), head.max()
    is_serial = bool(lowest >= _LEAST_SERIAL and highest < _SERIAL_SPREAD * lowest)
    is_named = is_named_like_id(name, or_subject=True) or (is_serial and _mentions_document(name, exactly=True))
    if not is_named and (len(np.unique(head)) < _NEARLY_ALL * len(head) or is_named_like_measure(name)):
        return None
    if not _is_whole(values):
        return None
    distinct = np.unique(values)
    if len(distinct) < _NEARLY_ALL * len(values):
        return _repeated_id(name, len(distinct), len(values), is_serial)
    if is_index:
        return _identifier(name, "saved row numbers, since it has no name and its whole numbers do not repeat")
    if is_named and not _are_counts(name, head):
        return _identifier(name, "an ID, by its name and because its whole numbers do not repeat")
    if _in_sequence(values, distinct):
        return _identifier(name, "a row number or an ID, since its whole numbers run in sequence")
    return None


def _are_counts(name: str, values: Floats) -> bool:
    """A name such as "Ballots returned no." only ends like an ID, if its numbers are of all sizes and in no order."""
    *before, last = name_words(name)
    if last not in _NUMBERINGS or not before or _mentions_subject_or_id(before[-1]) or _mentions_document(before[-1]):
        return False
    lengths = np.floor(np.log10(np.maximum(values, 1)))
    is_sparse = np.ptp(values) > _SPARSE * len(values)
    return bool(is_sparse and np.ptp(lengths) > 0 and np.mean(np.diff(values) > 0) < _NEARLY_ALL)


def _in_sequence(values: Floats, distinct: Floats) -> bool:
    if len(distinct) < _LONG_RUN:
        return bool((np.diff(values) == 1).all() and (values[0] in (0, 1) or values[0] >= _LEAST_FIRST_NUMBER))
    # Sorting the rows by something else, or deleting some, leaves most neighbours in the sequence.
    in_order = np.mean(np.diff(values) > 0) >= _NEARLY_ALL
    return bool(np.mean(np.diff(distinct) == 1) >= (_CONSECUTIVE_IF_SORTED if in_order else _CONSECUTIVE_IF_SHUFFLED))


def _repeated_id(name: str, distinct: int, filled: int, is_serial: bool) -> Finding | None:
    """A customer's ID names a few rows each, and says nothing of the next customer. A shop's names many, and may."""
    words, is_numbered = name_words(name), is_named_like_id(name)
    is_person = len(words) == 1 and words[0] in _PEOPLE
    is_code_or_measure = "code" in words or is_named_like_measure(name)  # "Payment code", "Order year".
    if _mentions_document(name) and (is_numbered or is_serial) and not is_code_or_measure:
        fewest = _FEWEST_DOCUMENTS
    elif (is_numbered and (_mentions_subject_or_id(name) or is_serial)) or is_person:
        fewest = _FEWEST_SUBJECTS
    else:
        return None
    if distinct >= fewest and filled < FEW_ROWS_EACH * distinct:
        return _identifier(name, f"an ID, with {distinct:,} different values and few rows for each")
    return None


def _identifier(name: str, what: str) -> Finding:
    return set_aside(name, Code.IDENTIFIER, f"it looks like {what}, so it says nothing about new rows")


def blank_code(column: Column) -> Finding | None:
    """A warning if its highest or lowest value looks like a stand-in for a blank, such as 9999 or -1."""
    if column.kind is not Kind.NUMBER:
        return None
    values = column.values
    for code in (float(np.fmax.reduce(values)), float(np.fmin.reduce(values))):
        if np.isfinite(code) and _BLANK_CODE.fullmatch(exact_text(code)) and _stands_apart(code, values):
            rows = PLAIN.count(int(np.count_nonzero(values == code)), "row")
            message = (
                f'"{column.name}" is {exact_text(code)} in {rows}, far from its other values. If that is a code for '
                "blank, empty those cells: it is read as a real number."
            )
            return Finding(column.name, Code.BLANK_CODE, message)
    return None


def _stands_apart(code: float, values: Floats) -> bool:
    others = values[np.abs(values - code) > 1]  # Its neighbours may be codes too, as 9998 is beside 9999.
    if not len(others) or not np.ptp(others):
        return False
    lowest, highest, repeats = others.min(), others.max(), np.count_nonzero(values == code)
    is_only_negative = code < 0 <= lowest
    if code in _SMALL_CODES:  # These are common as real values, so they must also far outnumber the values above them.
        piles_up = repeats >= _FEWEST_SMALL_CODES and repeats > 3 * np.sum(values == 0) + np.sum(others == lowest)
        return bool(is_only_negative and piles_up and len(np.unique(others)) >= _FEWEST_OTHER_VALUES)
    gap, span = min(abs(lowest - code), abs(highest - code)), highest - lowest
    return bool(is_only_negative or gap > span or (repeats >= _FEWEST_REPEATS and gap > span / 4))


def near_spellings(column: Column) -> Finding | None:
    """Categories are merged only across case and outer spaces, which Excel and SQL can match too."""
    if len(column.levels) > _MOST_LEVELS:
        return None
    seen: dict[str, str] = {}
    for level in column.levels:
        key = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).removesuffix(".")
        if (other := seen.setdefault(key, level)) != level:
            message = (
                f'"{column.name}" has both "{other}" and "{level}", which count as different categories. '
                "If they are one, spell them alike."
            )
            return Finding(column.name, Code.SPELLINGS, message)
    return _joined_codes(column)


def _joined_codes(column: Column) -> Finding | None:
    """A word means the same in capitals, but a short code, such as the rating Aa, may not."""
    for spelling in map(str.strip, column.spellings):
        level = column.levels[column.level_codes[fold(spelling)]]
        if spelling != level and len(level) <= _LONGEST_CODE and truth_of(level) is None:
            message = (
                f'"{column.name}" has both "{level}" and "{spelling}". They differ only in letter case, so they count '
                "as one category. If they are two, rename one."
            )
            return Finding(column.name, Code.SPELLINGS, message)
    return None


def divided_by_zero(definition: Definition, table: Table) -> Finding | None:
    if not (rows := definition.rows_divided_by_zero(table)):
        return None
    message = f'"{definition.name}" divides by zero in {PLAIN.count(rows, "row")}, and is blank there.'
    return Finding(definition.name, Code.DIVIDED_BY_ZERO, message)
