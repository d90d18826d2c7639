"""How one formula's moves and predictions are read, so that each figure is rounded alike wherever it is shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bann_desktop.explain.games import SortedRows
from bann_desktop.model.cell_texts import exact_texts, shortened_numbers
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN, SOUND_DIGITS, NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.scale import ADD, LARGEST_LOG, ODDS, PERCENT, Scale
from bann_desktop.model.table import Table
from bann_desktop.model.words import bounds_words, listed
from bann_desktop.support.arrays import Floats

_FEWEST_DIGITS, _MOST_DIGITS = 3, 6  # Of the largest move.
_MOST_LEVEL_DIGITS = 9  # Of the two ends of a gap, however small the parts between them are.
_MOST_PLACES = 100
_PREDICTION_DIGITS = 4  # On the percent scale, where predictions differ in size.
_SMALL_PERCENTAGE = 10  # Below this, a third digit would be a second decimal.
_LOPSIDED = 0.2  # This move of the score is +22% one way, and −18% the other.
# These factors read as round percentages: 11 is +1,000%.
_ROUND_FACTORS = (0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1.25, 1.5, 2, 3, 4, 6, 11, 21, 51, 101, 1001)
_WIDE_FACTORS = 1.2  # Over more of the score than this, even steps in percent would bunch up at one end.
_FEW_POINTS = 10
_RARE = 0.02  # A smaller chance takes a second decimal of a percent.
_FROM_TYPICAL = (
    "They start from the typical prediction, that of a row with the average effect of every rule, which is not "
    "the formula's start."
)


@dataclass(frozen=True)
class Reading:
    """A *move* is a change of the score. It reads as an amount, a percentage or points, to `places` decimals.

    As it stands, it reads amounts. A *gap* is a difference of predictions, which has its own decimal places.
    """

    formula: Formula
    places: int
    names: NumberStyle = PLAIN  # It gives the columns their labels.

    fixed_places: ClassVar[int | None] = None  # Otherwise they follow the size of the moves.
    receipt_method: ClassVar = "Each ticked rule adds its amount."
    waterfall_method: ClassVar = (
        "They start from the average prediction over the rows, which is not the formula's start."
    )
    size_note: ClassVar = ""
    gap_note: ClassVar = ""

    @staticmethod
    def of(formula: Formula, background: SortedRows | None = None) -> "Reading":
        """Only the background tells how far a slope moves rows."""
        if formula.among and background:
            scores = np.array([background.mean(line) for line in formula.scores(background.table)])
            return _AmongAnswers(formula, 0, rivals=_rivals(scores, formula.place))
        kind = _AmongAnswers if formula.among else _READINGS[formula.scale]
        return kind(formula, _usual_places(formula, background) if kind.fixed_places is None else kind.fixed_places)

    @staticmethod
    def with_places(formula: Formula, places: int) -> "Reading":
        return _READINGS[formula.scale](formula, places)

    @property
    def scale(self) -> Scale:
        return self.formula.scale

    @property
    def target(self) -> str:
        return self.formula.outcome.said(self.names).title

    @property
    def outcome(self) -> str:
        return self.formula.outcome.said(self.names).phrase

    @property
    def subject(self) -> str:
        """What a move changes."""
        return self.outcome

    @property
    def unit(self) -> str:
        """What follows a title of moves: `, in %`."""
        return f", in {self.scale.unit}" if self.scale.unit else ""

    def unrounded(self, moves: Floats) -> Floats:
        """The number that is read for each move."""
        return moves / self.scale.effect(1.0)

    def moves_read_as(self, numbers: Floats) -> Floats:
        """The inverse of `unrounded`."""
        return numbers * self.scale.effect(1.0)

    def round_moves(self, span: float) -> list[float]:
        """Moves to mark on an axis of this span, the smallest first; none if even steps in the reading will do."""
        return []

    def numbers(self, moves: Floats) -> Floats:
        """As printed. Adding 0.0 turns a negative zero into a plain one."""
        return self.unrounded(moves).round(self.places) + 0.0

    def number(self, move: float) -> float:
        return float(self.numbers(np.array([move]))[0])

    def texts(self, numbers: Floats, style: NumberStyle, *, plus: str = "+") -> list[str]:
        """`+41,000`, `+2.6%` or `+12 points`, for what `numbers` gave."""
        numbers = self.scale.shown_sign(style) * numbers + 0.0
        texts, suffix = exact_texts(numbers, self.scale.amount_style(style), grouped_from=0), self.scale.suffix
        return [
            f"{plus if number > 0 else ''}{text}{suffix(number)}"
            for number, text in zip(numbers.tolist(), texts, strict=True)
        ]

    def text(self, number: float, style: NumberStyle) -> str:
        return self.texts(np.array([number]), style)[0]

    def total_text(self, number: float, style: NumberStyle) -> str:
        """A total, which takes no plus sign."""
        return self.texts(np.array([number]), style, plus="")[0]

    def from_centre(self, gap: float, style: NumberStyle) -> str:
        """`12% above the typical prediction`"""
        sign = self.scale.shown_sign(style)
        distance = self.texts(np.array([sign * abs(gap)]), style, plus="")[0]
        side = f"{distance} {'above' if sign * gap > 0 else 'below'}" if gap else "level with"
        return f"{side} the {self.scale.words.centre if sign > 0 else 'typical score'}"

    def move(self, move: float, style: NumberStyle) -> str:
        return self.text(self.number(move), style)

    def roughly(self, move: float, style: NumberStyle) -> str:
        """To two or three digits, for a figure that is not one of several that must add up."""
        return self.scale.effect_words(move, style)

    def size(self, size: float, style: NumberStyle) -> str:
        """The same, for a move that may go either way."""
        return self.roughly(size, style.in_own_points).removeprefix("+")

    def either_way(self, size: float, style: NumberStyle) -> str:
        """The same, after "moves it"."""
        return f"by {self.size(size, style)}"

    def predicted(self, score: float) -> float:
        return float(self.scale.prediction(np.array([score]))[0])

    def prediction(self, prediction: float, style: NumberStyle) -> str:
        """`215,300`, or a chance as `27%`."""
        return style.for_target.rounded(self.number(prediction), SOUND_DIGITS)

    def score_of(self, row: Table) -> float:
        return float(self.formula.before_bounds(row)[0])  # Unlike the score, this has no noise in its last digit.

    def held_score_of(self, row: Table) -> float:
        """The score that would give the row's prediction. It is the row's own unless a bound holds the row."""
        predicted = self.formula.predict(row)
        is_held = predicted[0] != self.formula.before_bounds(row)[0]
        return float(self.scale.score(predicted)[0]) if is_held else self.score_of(row)

    def held_sentence(self, row: Table, style: NumberStyle) -> str:
        """Why the prediction is not what the rules come to; empty if it is."""
        score = self.score_of(row)
        if self.held_score_of(row) == score:
            return ""
        reached = self.prediction(self.predicted(score), style)
        return f"The rules come to {reached}, but the prediction is {bounds_words(self.formula, style)}."

    def level(self, score: float, prediction: float, style: NumberStyle) -> str:
        """Where some moves start or end."""
        return self.prediction(prediction, style)

    def after_move(self, score: float, style: NumberStyle) -> str:
        """The prediction so far, for a waterfall whose moves are not in its units."""
        return ""

    def after_amount(self, score: float, style: NumberStyle) -> str:
        """The prediction so far, for a receipt whose amounts cannot be added up."""
        return ""

    def distance(self, start: float, end: float, numbers: Sequence[float]) -> tuple[float, float]:
        """From one score to another as printed, and how much of that the rounding of its parts has lost."""
        distance = round(self.number(end) - self.number(start), self.places) + 0.0
        return distance, round(distance - sum(numbers), self.places)

    def itemised(self, steps: list[float], slopes: Floats, prediction: float, style: NumberStyle) -> tuple[Floats, str]:
        """The slopes' moves as numbers, and the total. With the start and the steps' amounts, they add as printed."""
        written = [self.formula.start, *steps]
        places = min(max(self.places, *map(decimal_places, written)), _MOST_PLACES)
        unrounded = self.unrounded(slopes)
        from_slopes = round(float(unrounded.sum()), places)
        total = self.total_text(round(sum(written) + from_slopes, places) + 0.0, style)
        return np.array(rounded_to_total(unrounded, from_slopes, places)), total

    def gap_places(self, parts: Sequence[float], level: float) -> int:
        largest = max(*map(abs, parts), level * 10.0 ** (_FEWEST_DIGITS - _MOST_LEVEL_DIGITS), 0) or 1
        return min(max(_FEWEST_DIGITS - 1 - math.floor(math.log10(largest)), 0), _MOST_PLACES)

    def gap_figure(self, value: float, places: int, style: NumberStyle) -> str:
        """A gap, or one of its ends."""
        return style.for_target.exact(round(value, places))

    def gap_words(self, gap: float, places: int, style: NumberStyle) -> str:
        """A gap in a sentence."""
        return self.gap_figure(gap, places, style)


class _Linked(Reading):
    """A link stands between the score and the prediction."""

    def score_of(self, row: Table) -> float:
        return float(self.formula.score(row)[0])

    def after_move(self, score: float, style: NumberStyle) -> str:
        return self.prediction(self.predicted(score), style)


class _InPercent(_Linked):
    """Percentages multiply, so nothing is rounded to make them add up."""

    fixed_places = 1
    receipt_method = "Each percentage applies to the figure above it."
    waterfall_method = f"Each percentage applies to the figure below it. {_FROM_TYPICAL}"
    size_note = "100% is a doubling or a halving. These are moves, not shares of the whole."

    def unrounded(self, moves: Floats) -> Floats:
        return np.asarray(100 * np.expm1(moves.clip(max=LARGEST_LOG)))

    def moves_read_as(self, numbers: Floats) -> Floats:
        return np.log1p(numbers / 100)

    def round_moves(self, span: float) -> list[float]:
        """Large percentages are spaced by their factors, so that −50% mirrors +100%."""
        return [] if span < _WIDE_FACTORS else sorted(np.log(_ROUND_FACTORS).tolist(), key=abs)

    def roughly(self, move: float, style: NumberStyle) -> str:
        return self.scale.effect_words(move, style, 2 if abs(self.number(move)) < _SMALL_PERCENTAGE else 3)

    def either_way(self, size: float, style: NumberStyle) -> str:
        """Nothing can fall by 164%, so a large percentage is given as a factor."""
        if size < _LOPSIDED:
            return super().either_way(size, style)
        return f"by a factor of {style.rounded(self.predicted(size), 3)}"

    def prediction(self, prediction: float, style: NumberStyle) -> str:
        return style.for_target.exact(float(shortened_numbers(np.array([prediction]), _PREDICTION_DIGITS)[0]))

    def after_amount(self, score: float, style: NumberStyle) -> str:
        return self.after_move(score, style)

    def distance(self, start: float, end: float, numbers: Sequence[float]) -> tuple[float, float]:
        return self.number(end - start), 0.0

    def itemised(self, steps: list[float], slopes: Floats, prediction: float, style: NumberStyle) -> tuple[Floats, str]:
        return self.numbers(slopes), self.prediction(prediction, style)


class _InPoints(_Linked):
    """Points come before the chance that they give, so that they can be added up."""

    fixed_places = 0
    waterfall_method = f"The points add up. {_FROM_TYPICAL}"
    gap_note = "The parts are in percentage points."

    @property
    def subject(self) -> str:
        return "the score"

    def prediction(self, prediction: float, style: NumberStyle) -> str:
        return style.percent(prediction)

    def size(self, size: float, style: NumberStyle) -> str:
        """Whole points would give small bars of unlike lengths the same figure."""
        points = self.scale.amount(size)
        return self.scale.amount_words(round(points, int(points < _FEW_POINTS)), style.in_own_points).removeprefix("+")

    def total_text(self, number: float, style: NumberStyle) -> str:
        return self.scale.start_words(number, style)

    def level(self, score: float, prediction: float, style: NumberStyle) -> str:
        return f"{self.total_text(self.number(score), style)} ({style.percent(prediction)})"

    def itemised(self, steps: list[float], slopes: Floats, prediction: float, style: NumberStyle) -> tuple[Floats, str]:
        numbers, points = super().itemised(steps, slopes, prediction, style)
        return numbers, f"{points} ({style.percent(prediction)})"

    def gap_places(self, parts: Sequence[float], level: float) -> int:
        return 3 if level >= _RARE else 4

    def gap_figure(self, value: float, places: int, style: NumberStyle) -> str:
        return style.exact(round(100 * value, places - 2)) + "%"

    def gap_words(self, gap: float, places: int, style: NumberStyle) -> str:
        """`3%` could be taken for a ratio."""
        return style.exact(round(100 * gap, places - 2)) + " percentage points"


@dataclass(frozen=True)
class _AmongAnswers(_InPoints):
    """The points of the answer in view. They give its chance while the others' are as on the typical row."""

    rivals: float = 0.0  # The one score that would then stand for all the other answers.

    @property
    def subject(self) -> str:
        return f"the score of “{self.formula.positive}”"

    def predicted(self, score: float) -> float:
        return super().predicted(score - self.rivals)

    def held_score_of(self, row: Table) -> float:
        return self.score_of(row) + self.rivals - _rivals(self.formula.scores(row)[:, 0], self.formula.place)

    def held_sentence(self, row: Table, style: NumberStyle) -> str:
        chances = zip(self.formula.among, self.formula.outputs(row)[:, 0].tolist(), strict=True)
        return f"Its chances are {listed([f'{style.percent(chance)} for “{answer}”' for answer, chance in chances])}."


def _rivals(scores: Floats, place: int) -> float:
    return float(np.logaddexp.reduce(np.delete(scores, place)))


_READINGS: dict[Scale, type[Reading]] = {ADD: Reading, PERCENT: _InPercent, ODDS: _InPoints}


def rounded_to_total(parts: Floats, total: float, places: int) -> list[float]:
    """Each part goes to a neighbouring round number; those with the largest remainders go up."""
    steps = parts * 10.0**places
    whole = np.floor(steps)
    missing = max(round(total * 10.0**places - whole.sum()), 0)
    whole[np.argsort(whole - steps, kind="stable")[:missing]] += 1
    return [round(count / 10.0**places, places) + 0.0 for count in whole.tolist()]


def _usual_places(formula: Formula, background: SortedRows | None) -> int:
    sizes = [_usual_size(rule, background) for rule in formula.active_rules]
    largest = max(sizes, default=0) or abs(formula.start) or 1
    leading = -math.floor(math.log10(max(largest, 1 / LARGEST_NUMBER)))  # The decimal place of its first digit.
    if any(rule.slope for rule in formula.active_rules):
        return max(leading + _FEWEST_DIGITS - 1, 0)
    # Steps are read as finely as the formula is written, within reason.
    written = formula.numbers
    choices = range(leading + _FEWEST_DIGITS - 1, leading + _MOST_DIGITS)
    exact = (places for places in choices if all(round(number, places) == number for number in written))
    return next(exact, choices[-1])


def _usual_size(rule: Rule, background: SortedRows | None) -> float:
    """A step's effect; or what a slope adds between a usual row below its mean and a usual row above."""
    if rule.slope is None or background is None:
        return max(abs(rule.scale.effect(amount)) for amount in rule.amounts)
    activity = rule.activity(background.table)
    return 2 * abs(rule.effect) * background.mean(np.abs(activity - background.mean(activity)))
