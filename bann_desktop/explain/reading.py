"""How one formula's moves and predictions are read, so that each figure is rounded alike wherever it is shown."""

import math
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.ranks import SortedRows
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.dates import date_text
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import MINUS, NumberStyle
from bann_desktop.model.language.words import effect_words, prediction_words, target_words
from bann_desktop.model.lines import Rule
from bann_desktop.model.scale import LARGEST_LOG, ODDS, PERCENT
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints

_FEWEST_DIGITS, _MOST_DIGITS = 3, 6  # Of the largest move.
_CELL_DIGITS, _SOUND_DIGITS = 6, 15
_PREDICTION_DIGITS = 4  # On the percent scale, where predictions differ in size.
_PLAIN_SIZES = 1e-4, 1e15  # Python writes a number outside these with an exponent.


@dataclass(frozen=True)
class Reading:
    """A *move* is a change of the score. It reads as an amount, a percentage or points, to `places` decimals."""

    formula: Formula
    places: int

    @classmethod
    def of(cls, formula: Formula, background: SortedRows | None = None) -> "Reading":
        """Only the background tells how far a slope moves rows."""
        if not formula.scale.is_linear:
            return cls(formula, 0 if formula.scale.has_whole_amounts else 1)
        sizes = [_usual_size(rule, background) for rule in formula.active_rules]
        largest = max(sizes, default=0) or abs(formula.start) or 1
        leading = -math.floor(math.log10(max(largest, 1 / LARGEST_NUMBER)))
        if any(rule.slope for rule in formula.active_rules):
            return cls(formula, max(leading + _FEWEST_DIGITS - 1, 0))
        # Steps are read as finely as the formula is written, within reason.
        written = [formula.start, *(rule.amount for rule in formula.active_rules)]
        choices = range(leading + _FEWEST_DIGITS - 1, leading + _MOST_DIGITS)
        return cls(formula, next((n for n in choices if all(round(one, n) == one for one in written)), choices[-1]))

    @property
    def target(self) -> str:
        return target_words(self.formula)

    @property
    def outcome(self) -> str:
        """The target in the middle of a sentence, where only a column's own name keeps a capital."""
        formula, target = self.formula, self.target
        is_a_name = formula.exposure is not None or (formula.positive is None and not self.is_in_points)
        return target if is_a_name else target[0].lower() + target[1:]

    @property
    def subject(self) -> str:
        """What a move changes."""
        return "the score" if self.is_in_points else self.outcome

    @property
    def centre(self) -> str:
        """The prediction at the mean score. Off the linear scale it is not the mean of the predictions."""
        return "average prediction" if self.formula.scale.is_linear else "typical prediction"

    @property
    def adds_up(self) -> bool:
        """Amounts and points add up, and percentages multiply."""
        return self.formula.scale is not PERCENT

    @property
    def is_in_points(self) -> bool:
        """Then its predictions are chances."""
        return self.formula.scale is ODDS

    @property
    def unit(self) -> str:
        """What follows a title of moves: `, in %`."""
        suffix = self.formula.scale.suffix.strip()
        return f", in {suffix}" if suffix else ""

    @property
    def combining(self) -> str:
        if self.is_in_points:
            return "The rules' points add up, and the total gives the chance."
        return "The rules' amounts add up." if self.adds_up else "The rules' percentages multiply."

    def unrounded(self, moves: Floats) -> Floats:
        """The number that is read for each move."""
        return moves / self.formula.scale.effect(1.0) if self.adds_up else 100 * np.expm1(moves.clip(max=LARGEST_LOG))

    def moves_read_as(self, numbers: Floats) -> Floats:
        return numbers * self.formula.scale.effect(1.0) if self.adds_up else np.log1p(numbers / 100)

    def numbers(self, moves: Floats) -> Floats:
        return self.unrounded(moves).round(self.places) + 0.0

    def number(self, move: float) -> float:
        return float(self.numbers(np.array([move]))[0])

    def texts(self, numbers: Floats, style: NumberStyle) -> list[str]:
        """`+41,000`, `+2.6%` or `+12 points`, for what `numbers` gave."""
        scale = self.formula.scale
        texts = _exact_texts(numbers, style.for_target if scale.is_linear else style, grouped_from=0)
        suffixes = scale.suffix, scale.suffix.removesuffix("s")
        pairs = zip(numbers.tolist(), texts, strict=True)
        return [f"{'+' if number > 0 else ''}{text}{suffixes[abs(number) == 1]}" for number, text in pairs]

    def text(self, number: float, style: NumberStyle) -> str:
        return self.texts(np.array([number]), style)[0]

    def move(self, move: float, style: NumberStyle) -> str:
        return self.text(self.number(move), style)

    def roughly(self, move: float, style: NumberStyle) -> str:
        """To three digits, for a figure that is not one of several that must add up."""
        return effect_words(self.formula.scale, move, style)

    def size(self, size: float, style: NumberStyle) -> str:
        """The same, for a move that may go either way."""
        return self.roughly(size, style).removeprefix("+")

    def predicted(self, score: float) -> float:
        return float(self.formula.scale.prediction(np.array([score]))[0])

    def prediction(self, prediction: float, style: NumberStyle) -> str:
        """`215,300`, or a chance as `27%`."""
        if self.is_in_points:
            return prediction_words(ODDS, prediction, style)
        if self.formula.scale.is_linear:
            return style.for_target.rounded(self.number(prediction), _SOUND_DIGITS)
        return style.for_target.exact(float(_shortened(np.array([prediction]), _PREDICTION_DIGITS)[0]))


def rounded_to_total(parts: Floats, total: float, places: int) -> list[float]:
    """Each part goes to a neighbouring round number; those with the largest remainders go up."""
    steps = parts * 10.0**places
    whole = np.floor(steps)
    whole[np.argsort(whole - steps, kind="stable")[: max(round(total * 10.0**places - whole.sum()), 0)]] += 1
    return [round(count / 10.0**places, places) + 0.0 for count in whole.tolist()]


def cell_texts(column: Column, style: NumberStyle) -> tuple[Ints, list[str]]:
    """Each row's place in a list of the column's different values in words. Long decimals are cut short."""
    if column.kind is Kind.CATEGORY:
        codes, places = np.unique(column.codes, return_inverse=True)
        return places, [column.levels[code] if code >= 0 else "blank" for code in codes.tolist()]
    values, places = np.unique(_shortened(column.values, _CELL_DIGITS), return_inverse=True)
    known = values[~np.isnan(values)]
    if column.kind is Kind.DATE:
        texts = list(map(date_text, known.tolist()))
    else:
        texts = _exact_texts(known, style.for_column(column.name), grouped_from=10_000)
        if style.wording(column.name).is_flag:
            texts = [{0: "no", 1: "yes"}.get(value, text) for value, text in zip(known.tolist(), texts, strict=True)]
    return places, [*texts, "blank"]


def cell_text(column: Column, row: int, style: NumberStyle) -> str:
    return cell_texts(column.take(np.array([row])), style)[1][0]


def value_text(name: str, kind: Kind, value: float, style: NumberStyle) -> str:
    """A number or a date that this column could hold."""
    return cell_text(Column(name, kind, np.array([value], dtype=np.float64)), 0, style)


def _usual_size(rule: Rule, background: SortedRows | None) -> float:
    if rule.slope is None or background is None:
        return abs(rule.effect)
    activity = rule.activity(background.table)
    return 2 * abs(rule.effect) * background.mean(np.abs(activity - background.mean(activity)))


def _shortened(values: Floats, digits: int) -> Floats:
    """To this many significant digits, but never short of the whole part."""
    sizes = np.abs(values)
    places = digits - 1 - np.floor(np.log10(np.where(sizes > 0, sizes, 1)))
    steps = 10.0 ** places.clip(0, 22)  # Larger powers of ten are not exact.
    return np.asarray(np.rint(values * steps) / steps + 0.0)


def _exact_texts(numbers: Floats, style: NumberStyle, grouped_from: float) -> list[str]:
    """As `style.exact` writes them, which would take too long for the million values of a scored file."""
    if style.notation:
        return list(map(style.exact, numbers.tolist()))
    if not len(numbers):
        return []
    texts = [f"{number:,.15g}" if abs(number) >= grouped_from else f"{number:.15g}" for number in numbers.tolist()]
    # The marks change in two steps, because a locale may swap them.
    joined = "\n".join(texts).replace(",", "_").replace(".", style.decimal).replace("_", style.group)
    texts = joined.replace("-", MINUS).split("\n")
    sizes = np.abs(numbers)
    for place in np.flatnonzero((sizes > 0) & (sizes < _PLAIN_SIZES[0]) | (sizes >= _PLAIN_SIZES[1])).tolist():
        texts[place] = style.rounded(float(numbers[place]), _SOUND_DIGITS)
    return texts
