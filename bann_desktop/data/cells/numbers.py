"""A column read as numbers, and what its cells showed about how they are written."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from bann_desktop.data.cells.number_shapes import SCALES, NumberShape, is_measure, number_shape
from bann_desktop.data.cells.shapes import ShapeGroup, by_shape
from bann_desktop.data.grid import PlainNumbers, Strip
from bann_desktop.data.markers import is_marker
from bann_desktop.model.column_format import ColumnFormat, Side
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import SILENT, Progress

_EXACT_DIGITS = 15
_ALSO_UNITS = frozenset("mK")  # Metres and kelvins.
_ALSO_IN_CODES = frozenset("KMBT")  # Seat 12B, a 4K screen, or a 2.0T engine.


@dataclass(eq=False)
class Numbers:
    values: Floats
    unreadable: Bools
    proofs: Counter[str] = field(default_factory=Counter)  # Cells that make sense with only one decimal mark.
    ambiguous: Counter[str] = field(default_factory=Counter)  # Cells like 1,234, by the mark in them.
    ambiguous_row: int = 0
    round_thousands: bool = False  # An ambiguous cell ends in 0, which only a fixed number of decimals would keep.
    under_a_thousand: int = 0  # Cells with no mark and at most three digits.
    ungrouped_thousands: int = 0  # Cells with no mark and more.
    codes: int = 0  # Cells with a leading zero, or with more digits than a number keeps.
    units: Counter[str] = field(default_factory=Counter)  # Empty text counts the cells with none.
    unit_is_unknown: bool = False  # One sign, of no known currency, stands with every number.
    scaled_row: int | None = None  # A cell such as 56.7M.
    flagged_row: int | None = None
    negative_side: Side | None = None

    @classmethod
    def blank(cls, rows: int) -> "Numbers":
        return cls(np.full(rows, np.nan), np.zeros(rows, dtype=bool))

    @property
    def proven_mark(self) -> str | None:
        return self.proofs.most_common(1)[0][0] if self.proofs else None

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
    reader = _NumberReader(Numbers.blank(len(strip)), decimal, strict)
    for cells in by_shape(strip, progress, strip.text_places()):
        reader.add(cells)
    for places, plain in strip.plain_numbers():
        if not reader.add_plain(places, plain):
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

    def add_plain(self, places: slice, plain: PlainNumbers) -> bool:
        """Takes pandas' reading of some cells, unless their text might tell something new."""
        numbers = self.numbers
        largest = np.fmax.reduce(np.abs(plain))
        point_is_settled = self.decimal == "." and bool(numbers.proofs["."] or numbers.ambiguous["."])
        if largest == np.inf:
            return False
        if not point_is_settled:
            may_be_codes = largest >= 10**_EXACT_DIGITS
            may_have_marks = plain.dtype.kind == "f" and (self.decimal != "." or np.any(plain % 1 > 0))
            if may_be_codes or may_have_marks:
                return False
        numbers.values[places] = plain
        return True

    def add(self, cells: ShapeGroup) -> None:
        shape = number_shape(cells.shape)
        if shape is None or (self.strict and self.decimal not in shape.decimals):
            self.numbers.unreadable[cells.rows] = not is_marker(cells.shape)
        elif shape.scale or shape.unit_is_unknown:
            self.undecided.append((shape, cells))
        else:
            self._convert(shape, cells, shape.unit)

    def finish(self, known: ColumnFormat | None) -> Numbers:
        numbers = self.numbers
        signs = {shape.unit for shape, _ in self.undecided}
        one_sign_on_all = len(signs) == 1 and not numbers.units
        scaled = [shape for shape, _ in self.undecided if shape.scale]
        for shape, cells in self.undecided:
            if shape.unit_is_unknown and not one_sign_on_all:
                numbers.unreadable[cells.rows] = True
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
        return numbers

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
        numbers.unit_is_unknown |= shape.unit_is_unknown
        if shape.side:
            self.sides[shape.side].append(cells.rows)
        if shape.is_flagged:
            numbers.flagged_row = int(cells.rows[0])
        exponents = power - decimals - (2 if unit == "%" else 0)
        if shape.exponent:
            exponents = exponents + shape.exponent_sign * cells.field(shape.exponent).astype(np.intp)
        values = cells.to_floats(shape.digits, exponents)
        overflowed = np.isinf(values)
        values[overflowed], numbers.unreadable[cells.rows[overflowed]] = np.nan, True
        numbers.values[cells.rows] = 0.0 - values if shape.negative else values

    def _note_clear(self, shape: NumberShape, cells: ShapeGroup) -> None:
        numbers, count = self.numbers, len(cells.rows)
        if len(shape.decimals) == 1:
            numbers.proofs[next(iter(shape.decimals))] += count
        elif shape.digits <= 3:
            numbers.under_a_thousand += count
        else:
            numbers.ungrouped_thousands += count
        if shape.bare and shape.digits > 1:
            numbers.codes += count if shape.digits > _EXACT_DIGITS else int(np.count_nonzero(cells.digits[:, 0] == 0))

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
    if shape.scale not in _ALSO_UNITS or shape.unit:
        return False
    if known is not None and known.scaled:
        return False
    return all(other.scale == shape.scale for other in scaled) and (shape.scale == "m" or shape.scale_is_apart)


def _are_amounts(scaled: list[NumberShape], numbers: Numbers) -> bool:
    """Whether the letters mean thousands and millions, and are not parts of codes."""
    letters = {shape.scale for shape in scaled}
    is_money = any(shape.unit and not is_measure(shape.unit) for shape in scaled)
    has_decimals = any(shape.mark and shape.scale != "T" for shape in scaled)
    has_other_letters = bool(numbers.unreadable.any())
    return is_money or has_decimals or not letters <= _ALSO_IN_CODES or ("K" in letters and not has_other_letters)
