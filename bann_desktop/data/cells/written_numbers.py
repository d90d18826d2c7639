"""Numbers as people write them, and a column read as numbers, with what its cells showed of how they are written.

The patterns match shapes, in which every digit is a 9.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from bann_desktop.data.cells.shapes import EXACT_DIGITS, Cells, ShapeGroup, are_few, by_shape, digit_span, unguarded
from bann_desktop.data.grid import PlainNumbers, Strip, Tag
from bann_desktop.data.markers import is_marker
from bann_desktop.model.table import PERCENT_POINTS, ColumnFormat, Side
from bann_desktop.support.arrays import Bools, Ints
from bann_desktop.support.progress import SILENT, Progress

OTHER_MARK = {".": ",", ",": "."}

# Powers of ten. The first two are also metres and kelvins.
SCALES = {"m": 6, "K": 3, "k": 3, "M": 6, "B": 9, "T": 12} | {
    word: power
    for power, words in {
        3: "thousand Tsd",
        6: "mn Mn MM mln Mio million Million",
        9: "bn Bn BN bln Mrd billion Billion",
        12: "tn Tn trillion Trillion",
    }.items()
    for word in words.split()
}

_CURRENCY = (
    r"(?:US|AU|NZ|HK|CA|MX|[ACRS])?\$|[¢-¥฿\u20a0-\u20c0￠￡￥￦]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|"
    r"HUF|INR|BRL|MXN|ZAR|RUB|TRY|SGD|HKD|AED|[Kk]r\.?|Fr\.|Rs\.?|zł|Kč|Ft|руб\.?|元|円"
)
_UNIT = (
    r"[kmµ]?g|lbs?|oz|[kcm]m[²2]?|m[²³]|ft²?|sq\.? ?ft|sqm|ms|ha|mi|miles|ml|km/h|mph|kWh?|°[CF]?|min|hrs?|"
    r"hours?|days?|weeks?|months?|years?|yrs?|(?<=\s)(?:m[23]|[hlLst])"
)
_SAME_UNITS = {"yr": "year", "hr": "h", "hour": "h", "mile": "mi", "sqm": "m²", "sqft": "ft²"}
# Only these are sure to differ. "kr" may be SEK, and another sign may be one of these in the wrong encoding.
_MAIN_CURRENCIES = {"$": r".*\$|USD|CAD|AUD|NZD|SGD|HKD", "€": "€|EUR", "£": "[£￡]|GBP", "¥": "[¥￥円元]|JPY|CNY"}
# What a currency sign can become in the wrong encoding: a letter of any alphabet, or a stand-in.
_UNKNOWN_SIGN = r"[ÂÃ]?[^\x00-\x7f\s−–‐‑]|[?\\]"
_SIDE = r"CR|DR|DB|Cr|Dr"
# Official tables mark a figure as provisional, estimated or revised, point to a footnote, or give its margin.
_FLAG = (
    r"(?<=\s)(?:[bcdefnpruz]{1,3}|[EFPR])|(?:(?<=[.,]9)|(?<=[.,]99))[epr]|[*†‡¹²³ʰ-ʸᴬ-ᵛ]{1,3}|"
    r"\([A-Za-z]{1,2}\)|\[[^\]]+\]|(?<=\s)\([^()A-Za-z]+\)|(?:±|\+/-).+"
)
_SIGN = r"[-+−–‐‑]"
_GROUPING = r"[ \u00a0\u202f\u2009'’]"
_NUMBER = re.compile(
    rf"(?P<before>(?:{_SIGN}|[(%]|{_CURRENCY}|\s++|(?P<leading>{_UNKNOWN_SIGN})){{0,6}}?)"
    rf"(?P<body>9(?:[9.,]|{_GROUPING}(?=9))*|[.,]9+)(?:[eE](?P<lower>{_SIGN})?(?P<exponent>9{{1,3}}))?"
    rf"(?:(?P<space>\s)?(?P<scale>{'|'.join(SCALES)})\.?(?![A-Za-z²³]))?"
    rf"(?P<after>(?:{_SIGN}|[)%]|{_CURRENCY}|{_UNIT}|\s)*)"
    rf"(?:(?P<side>{_SIDE})\.?|(?P<flag>{_FLAG})|(?P<trailing>[^\W\x00-\x7f]|\ufffd))?"
)
# Any other words after a number: a unit, as in 18.4 km/l, or a label, as in 10 - Very likely.
_WORDED = re.compile(r"(?P<number>.*9)(?:\s|\s?[-–=:]\s?|(?=\D+/))\(?(?P<words>[^\W\d_][^\d()]+)\)?")
_MONEY_OR_NONE = re.compile(rf"|%.*|{_CURRENCY}|(?!°){_UNKNOWN_SIGN}")
_NO_CENTS = re.compile(r"(?<=9)[.,][-–]+(?=\D*$)")  # A price written 12,-
_BODIES = {
    mark: re.compile(
        rf"(?:9*|9{{1,3}}(?P<group>[{other}]|{_GROUPING})999(?:(?:(?P=group)|\s)999)*|99?(?:,99)+,999)"
        rf"(?:[{mark}](?P<fraction>9*))?"
    )
    for mark, other in OTHER_MARK.items()
}

_TOP_OF_A_SCALE = 10
_ALSO_UNITS = frozenset("mK")  # Metres and kelvins.
_ALSO_IN_CODES = frozenset("KMBT")  # Seat 12B, a 4K screen, or a 2.0T engine.


@dataclass(frozen=True)
class NumberShape:
    digits: int  # How many, without the exponent's.
    decimals: dict[str, int]  # For each decimal mark that makes sense of the shape, the digits after it.
    mark: str  # The last dot or comma, if there is one.
    exponent: range
    exponent_sign: int
    negative: bool
    unit: str
    unit_is_unknown: bool  # It counts as a unit only if nearly every number of the column has it.
    scale: str  # A key of `SCALES`, or empty.
    scale_is_apart: bool  # After a space.
    side: Side | None
    is_flagged: bool
    bare: bool  # Digits and nothing else, typed as text.

    @property
    def is_ambiguous(self) -> bool:
        """`9,999` and `99.999` are different numbers under the two marks."""
        return len(set(self.decimals.values())) > 1


@lru_cache(maxsize=4096)
def number_shape(shape: str) -> NumberShape | None:
    native = shape.startswith(Tag.NUMBER)
    shape = _NO_CENTS.sub("", unguarded(shape.removeprefix(Tag.NUMBER)))
    if not (match := _NUMBER.fullmatch(shape)):
        worded = _WORDED.fullmatch(shape)
        number = number_shape(worded["number"]) if worded else None
        return replace(number, unit=worded["words"], unit_is_unknown=True) if worded and number else None
    body, around = match["body"], " ".join([match["before"], match["after"], match["trailing"] or ""])
    signs, brackets = re.findall(_SIGN, around), re.sub(r"[^()]", "", around)
    units = re.sub(rf"{_SIGN}|[()]", " ", around).replace("sq ft", "sqft").split()
    is_open_ended = "+" in match["after"] and not re.search(r"[.,]99$", body)  # 5+ is a group, but 12.50+ an amount.
    if len(signs) > 1 or len(units) > 1 or brackets not in ("", "()") or is_open_ended:
        return None
    unit, unknown = "".join(units), match["leading"] or match["trailing"]
    if unknown and (unit != unknown or not _could_be_currency(unknown[-1])):
        return None
    decimals = {mark: len(found["fraction"] or "") for mark in ".," if (found := _BODIES[mark].fullmatch(body))}
    if not decimals:
        return None
    if native:  # A workbook's own number reads the same under either mark.
        decimals = dict.fromkeys(".,", max(decimals.values()))
    elif match["exponent"] and len(set(decimals.values())) > 1:  # Nobody groups thousands before an exponent.
        decimals = {body.strip("9"): max(decimals.values())}
    return NumberShape(
        digits=body.count("9"),
        decimals=decimals,
        mark="" if native else re.sub("[^.,]", "", body)[-1:],
        exponent=digit_span(match, "exponent"),
        exponent_sign=1 if match["lower"] in (None, "+") else -1,
        negative=bool(brackets) or signs not in ([], ["+"]),
        unit=unit,
        unit_is_unknown=bool(unknown),
        scale=match["scale"] or "",
        scale_is_apart=bool(match["space"]),
        side=None if not match["side"] else Side.CREDIT if match["side"].upper() == "CR" else Side.DEBIT,
        is_flagged=bool(match["flag"]),
        bare=not native and not shape.strip("9"),
    )


def _could_be_currency(sign: str) -> bool:
    """Signs such as ≤, ± and № say something else about the number."""
    return unicodedata.category(sign) not in ("Sm", "No", "Nd") and sign not in "№§"


def is_measure(unit: str) -> bool:
    """Whether a unit is neither money nor percent."""
    return not _MONEY_OR_NONE.fullmatch(unit)


def unit_key(unit: str) -> str:
    for sign, spellings in _MAIN_CURRENCIES.items():
        if re.fullmatch(spellings, unit):
            return sign
    singular = re.sub("(?<=..)s$", "", unit.lower())
    return _SAME_UNITS.get(singular, singular)


@dataclass(eq=False)
class Numbers(Cells[str]):
    ambiguous: Counter[str] = field(default_factory=Counter)  # Cells like 1,234, by the mark in them.
    ambiguous_row: int = 0
    round_thousands: bool = False  # An ambiguous cell ends in 0, which only a fixed number of decimals would keep.
    under_a_thousand: int = 0  # Cells with no mark and at most three digits.
    ungrouped_thousands: int = 0  # Cells with no mark and more.
    too_long: int = 0  # Cells with more digits than a number keeps.
    padded: Counter[int] = field(default_factory=Counter)  # Cells with a leading zero, by their length.
    units: Counter[str] = field(default_factory=Counter)  # Empty text counts the cells with none.
    other_units: Counter[str] = field(default_factory=Counter)  # Cells that are strays because of their unit.
    unit_is_unknown: bool = False  # The same sign or words stand with nearly every number.
    scaled_row: int | None = None  # A cell such as 56.7M.
    flagged_row: int | None = None
    negative_side: Side | None = None

    @property
    def unit(self) -> str | None:
        """The commonest."""
        return next((unit for unit, _ in self.units.most_common() if unit), None)


def read_numbers(
    strip: Strip, decimal: str, *, strict: bool = False, known: ColumnFormat | None = None, progress: Progress = SILENT
) -> Numbers:
    """`decimal` settles ambiguous cells. A cell that needs the other mark gets it, unless the reading is `strict`.

    `known` is given where the column is certain to hold numbers.
    """
    reader = _NumberReader(Numbers(strip), decimal, strict)
    for cells in by_shape(strip, progress, strip.text_places()):
        reader.add(cells)
    for places, plain, mark in strip.plain_numbers():
        if not reader.add_plain(places, plain, mark):
            for cells in by_shape(strip, progress, np.arange(places.start, places.stop)):
                reader.add(cells)
    return reader.finish(known)


@dataclass(eq=False)
class _NumberReader:
    numbers: Numbers
    decimal: str
    strict: bool
    # Cells whose meaning depends on the rest of the column.
    undecided: list[tuple[NumberShape, ShapeGroup]] = field(default_factory=list)
    sides: defaultdict[Side, list[Ints]] = field(default_factory=lambda: defaultdict(list))
    rows_by_unit: defaultdict[str, list[Ints]] = field(default_factory=lambda: defaultdict(list))

    def add_plain(self, places: slice, plain: PlainNumbers, mark: str) -> bool:
        """Takes pandas' reading of some cells, unless their text might tell something new."""
        numbers = self.numbers
        largest = np.fmax.reduce(np.abs(plain))
        if largest == np.inf:
            return False
        if not (self.decimal == mark and numbers.proofs[mark]):
            may_be_codes = largest >= 10**EXACT_DIGITS
            may_have_marks = plain.dtype.kind == "f" and (self.decimal != mark or np.any(plain % 1 > 0))
            if may_be_codes or may_have_marks or numbers.ambiguous:
                return False
        numbers.values[places] = plain
        return True

    def add(self, cells: ShapeGroup) -> None:
        shape = number_shape(cells.shape)
        if shape is None or (self.strict and self.decimal not in shape.decimals):
            self.numbers.unreadable[cells.rows] = not is_marker(cells.shape)
        elif shape.scale or shape.unit_is_unknown or shape.unit == "%":
            self.undecided.append((shape, cells))
        else:
            self._convert(shape, cells, shape.unit)

    def finish(self, known: ColumnFormat | None) -> Numbers:
        numbers = self.numbers
        trained_unit = known.unit if known else None
        own_unit = self._own_unit(trained_unit)
        plain = np.abs(numbers.real) if self.undecided else np.zeros(0)
        worded = [cells.field(range(shape.digits)) for shape, cells in self.undecided if shape.unit_is_unknown]
        is_a_scale = bool(len(plain) or known) and np.concatenate([plain, *worded]).max(initial=0) <= _TOP_OF_A_SCALE
        in_points = trained_unit == PERCENT_POINTS if trained_unit else len(plain) > 0 and np.median(plain) > 1
        scaled = [shape for shape, _ in self.undecided if shape.scale]
        for shape, cells in self.undecided:
            if shape.unit_is_unknown and unit_key(shape.unit) != own_unit:
                if is_a_scale and len(shape.unit) > 2 and not trained_unit:  # The words label a point of it.
                    self._convert(replace(shape, is_flagged=True), cells, "")
                else:
                    numbers.unreadable[cells.rows] = True
            elif shape.unit == "%" and in_points:
                self._convert(shape, cells, PERCENT_POINTS)
            elif not shape.scale:
                self._convert(shape, cells, shape.unit)
            elif _is_unit(shape, scaled, known):
                self._convert(shape, cells, shape.scale)
            elif known or _are_amounts(scaled, numbers):
                self._convert(shape, cells, shape.unit, SCALES[shape.scale])
                numbers.scaled_row = int(cells.rows[0])
            else:
                numbers.unreadable[cells.rows] = True
        if self.sides:
            numbers.negative_side = (known and known.negative_side) or self._negative_side()
            for rows in self.sides[numbers.negative_side]:
                numbers.values[rows] = 0.0 - np.abs(numbers.values[rows])
        self._blank_other_units(trained_unit)
        return numbers

    def _own_unit(self, trained_unit: str | None) -> str | None:
        """The unknown sign or words that stand with nearly every number, or did in training."""
        counts: Counter[str] = Counter()
        for shape, cells in self.undecided:
            counts[unit_key(shape.unit)] += len(cells.rows)
        total = counts.total() + self.numbers.units.total()
        usual = (unit for unit, count in counts.items() if count > 1 and are_few(total - count, count))
        return next(usual, trained_unit and unit_key(trained_unit))

    def _blank_other_units(self, trained_unit: str | None) -> None:
        """Units are not converted, so €5 among dollars is a stray. So is 2 years among months, even bare ones."""
        numbers = self.numbers
        units = [unit for unit, _ in numbers.units.most_common()]
        measures = list(filter(is_measure, units))
        marked = sum(numbers.units[unit] for unit in measures)
        usual = measures[0] if measures and not are_few(marked, len(numbers.real) - marked) else ""
        others = [unit for unit in measures if unit_key(unit) != unit_key(trained_unit or usual)]
        money = [unit for unit in [trained_unit or "", *units] if unit_key(unit) in _MAIN_CURRENCIES]
        for unit in others + [unit for unit in money if unit_key(unit) != unit_key(money[0])]:
            rows = np.concatenate(self.rows_by_unit[unit])
            numbers.values[rows], numbers.unreadable[rows] = np.nan, True
            numbers.other_units[unit] = numbers.units.pop(unit)

    def _negative_side(self) -> Side:
        """Debits, as on a bank statement; but where only credits are marked, they are the exceptions."""
        credits = sum(map(len, self.sides[Side.CREDIT]))
        has_unmarked = np.count_nonzero(np.abs(self.numbers.values) > 0) > credits
        return Side.CREDIT if has_unmarked and not self.sides[Side.DEBIT] else Side.DEBIT

    def _convert(self, shape: NumberShape, cells: ShapeGroup, unit: str, power: int = 0) -> None:
        numbers = self.numbers
        decimals = np.array([shape.decimals.get(self.decimal, max(shape.decimals.values()))])
        if shape.is_ambiguous:
            are_fractions = cells.digits[:, 0] == 0  # Thousands never start with a zero.
            self._note_ambiguous(shape, cells, are_fractions)
            if shape.mark != self.decimal:
                decimals = np.where(are_fractions, 3, 0)
        else:
            self._note_clear(shape, cells)
        numbers.units[unit] += len(cells.rows)
        numbers.unit_is_unknown |= shape.unit_is_unknown and bool(unit)
        self.rows_by_unit[unit].append(cells.rows)
        if shape.side:
            self.sides[shape.side].append(cells.rows)
        if shape.is_flagged:
            numbers.flagged_row = int(cells.rows[0])
        exponents = power - decimals - (2 if unit == "%" else 0)
        if shape.exponent:
            exponents = exponents + shape.exponent_sign * cells.field(shape.exponent).astype(np.intp)
        values = cells.to_floats(shape.digits, exponents)
        values[np.isinf(values)] = np.nan
        numbers.store(cells, 0.0 - values if shape.negative else values)

    def _note_clear(self, shape: NumberShape, cells: ShapeGroup) -> None:
        numbers, count = self.numbers, len(cells.rows)
        if len(shape.decimals) == 1:
            numbers.proofs[next(iter(shape.decimals))] += count
        elif shape.digits <= 3:
            numbers.under_a_thousand += count
        else:
            numbers.ungrouped_thousands += count
        if shape.bare and shape.digits > EXACT_DIGITS:
            numbers.too_long += count
        elif shape.bare and shape.digits > 1:
            numbers.padded += Counter({shape.digits: int(np.count_nonzero(cells.digits[:, 0] == 0))})

    def _note_ambiguous(self, shape: NumberShape, cells: ShapeGroup, are_fractions: Bools) -> None:
        numbers, fractions = self.numbers, int(np.count_nonzero(are_fractions))
        if fractions:
            numbers.proofs[shape.mark] += fractions
        if fractions < len(cells.rows):
            numbers.ambiguous[shape.mark] += len(cells.rows) - fractions
            numbers.ambiguous_row = int(cells.rows[are_fractions.argmin()])
            numbers.round_thousands |= not cells.digits[:, shape.digits - 1].all()


def _is_unit(shape: NumberShape, scaled: list[NumberShape], known: ColumnFormat | None) -> bool:
    """1.75m is a height, but $1.75m is money, and so is 1.75m beside 300k."""
    if shape.scale not in _ALSO_UNITS or shape.unit or (known and known.scaled):
        return False
    return all(other.scale == shape.scale for other in scaled) and (shape.scale == "m" or shape.scale_is_apart)


def _are_amounts(scaled: list[NumberShape], numbers: Numbers) -> bool:
    """Whether the letters mean thousands and millions, and are not parts of codes."""
    letters = {shape.scale for shape in scaled}
    is_money = any(shape.unit and not is_measure(shape.unit) for shape in scaled)
    has_decimals = any(shape.mark and shape.scale != "T" for shape in scaled)
    has_other_letters = bool(numbers.unreadable.any())
    return is_money or has_decimals or not letters <= _ALSO_IN_CODES or ("K" in letters and not has_other_letters)
