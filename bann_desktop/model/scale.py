"""How a formula's rules combine, by what loss their amounts are fitted, and how those are written, said and typed.

On every scale the rules add up to a *score*, and one function turns the score into the prediction. An *amount* is a
number as the formula prints it, and its *effect* is what it adds to the score.
"""

import math
import re
from abc import ABC, abstractmethod
from decimal import Decimal
from typing import TypeVar

import numpy as np

from bann_desktop.model.conditions import require_finite
from bann_desktop.model.decimals import exact_text, round_significant, significant_digits
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scale_words import IN_AMOUNTS, IN_PERCENTAGES, IN_POINTS, POINTS_TO_DOUBLE, ScaleWords
from bann_desktop.model.target import NUMBER, YES_NO, Target, TargetKind
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

LARGEST_LOG = 230.0  # Its exponential is about 1e100, the largest number that a formula may hold.
_LEAST_CHANCE = 1e-15  # A chance of exactly 0 or 1 would have an infinite score.

_EXACT_DIGITS = 12  # Rounding to so many only removes the noise of arithmetic.
_MOST_EXACT_DIGITS, _SHOWN_DIGITS = 8, 3  # A longer net amount is shown to fewer digits.
_FEWEST_RANGE_DIGITS = 2
# A range takes one more digit for each of these by which its ends exceed its width.
_NARROW_RANGES = (5, 50, 500, 5000)

_MOST_CHANCES = 14
_USUAL_SHARES = (0.005, 0.995)  # The table of chances covers the rows between these quantiles.
_FARTHEST_POINTS = 200  # Beyond this, every chance reads as none or as certain.

# The usual scaling of a scorecard is 600 at odds of 50 to 1. This is then the score of an even chance.
_EVEN_SCORE = round(600 - POINTS_TO_DOUBLE * math.log2(50))

_Points = TypeVar("_Points", float, Floats)
Chances = tuple[tuple[float, float], ...]  # Totals of points, and the chance at each.


class Scale(ABC):
    """Each scale pairs a loss with its natural link, so half the loss's gradient is always prediction - actual."""

    name: str
    words: ScaleWords
    unit: str  # That of an amount's reading, unless it is the target's own.
    made_for: TargetKind = NUMBER
    product_sign = "*"  # In the formula's text, between an amount and a column that is taken as it is.
    amount_digits = _EXACT_DIGITS  # Those of an amount that is worked out from others.
    points_on_a_slope = 80  # Straight lines through so many predictions follow its curve.
    trusted_step = 2.0  # One Newton step of the score is good this far.
    has_whole_amounts = False
    is_linear = False  # The score is the prediction, so one least-squares step fits the amounts.
    miss_power = 1.0  # Misses usually grow as the prediction to this power.
    within_reach = 1.0  # The share of the remaining loss that penalties go by.
    easy_readings = (0.1, math.inf)  # The least and the most that a slope's amount should read as.
    unit_multiples: tuple[int, ...] = (1,)  # A slope's unit is one of these times a power of ten.
    cost_of_smallness = 1

    @abstractmethod
    def prediction(self, score: Floats) -> Floats: ...

    @abstractmethod
    def score(self, prediction: Floats) -> Floats: ...

    @abstractmethod
    def effect(self, amount: float) -> float: ...

    @abstractmethod
    def amount(self, effect: float) -> float: ...

    @abstractmethod
    def loss(self, actual: Floats, score: Floats) -> Floats:
        """Each row's deviance: zero for a perfect prediction, and near the best fit, a weighted squared error."""

    def shifted_loss(self, actual: Floats, score: Floats, prediction: Floats) -> Floats:
        """`loss` less a part that no score can change. Given the prediction too, it can be much the quicker."""
        return self.loss(actual, score)

    @abstractmethod
    def curvature(self, prediction: Floats) -> Floats:
        """Half the loss's second derivative in the score: how much a row says about the amounts."""

    def least_curvature(self, predictions: Floats) -> Floats | float:
        """What the search takes at least for each of a table's rows, where `curvature` would mislead it."""
        return 0.0

    def refusal(self, target: Target) -> str:
        """Why this scale cannot fit that target; empty if it can."""
        return target.kind.needs_points.format(name=target.name)

    def is_made_for(self, target: Target) -> bool:
        return target.kind.has_units == self.made_for.has_units

    def allows(self, amount: float) -> bool:
        return True

    def require_amount(self, amount: float) -> None:
        require_finite(amount)
        if not self.allows(amount):
            raise UserError("Percentages multiply, so the start and each factor must be more than 0 (above −100%).")

    def require_cut_off(self, least: float) -> None:
        """Refuse one that means nothing for these predictions."""
        require_finite(least)

    def require_bounds(self, least: float, most: float) -> None:
        lowest, highest = self.prediction(np.array([-np.inf, np.inf]))
        if least >= highest or most <= lowest:
            raise UserError("The bounds leave no room: a chance is from 0 to 1, and percentages stay above 0.")

    def reading(self, amount: float) -> float:
        """The number that a person says for an amount: 15 for a factor of 1.15."""
        return amount

    def amount_read_as(self, reading: float) -> float:
        return reading

    def unease(self, reading: float) -> float:
        """How many orders of magnitude it is from an easy one."""
        (least, most), reading = self.easy_readings, max(reading, 1e-200)
        return self.cost_of_smallness * max(0, math.log10(least / reading)) + math.log10(max(1, reading / most))

    @property
    def neutral(self) -> float:
        """The amount that changes nothing."""
        return self.amount(0.0)

    def net_amount(self, effect: float, places: int) -> float:
        """Several rules' effect as one amount, exact if that is short. The formula's own amounts have `places`."""
        reading = self._noiseless_reading(effect)
        is_short = significant_digits(reading) <= _MOST_EXACT_DIGITS
        return reading if is_short else round_significant(reading, _SHOWN_DIGITS)

    def places_of_prediction(self, places: int) -> int | None:
        """Its decimal places, where the score is a sum of amounts with so many; None if it has no last digit."""
        return None

    def relativity(self, effect: float) -> float | None:
        """The factor by which an effect multiplies the prediction, if that is the same for every row."""
        return None

    def chances(self, predicted: Floats, style: NumberStyle) -> Chances:
        """A table to look a total up in, if the total is not itself the prediction."""
        return ()

    def start_text(self, start: float, *, has_rules: bool) -> str:
        """As the formula's text has it, as is `amount_text`."""
        return exact_text(start)

    def amount_text(self, amount: float) -> str:
        return f"{'-' if amount < 0 else '+'} {exact_text(abs(amount))}"

    def amount_style(self, style: NumberStyle) -> NumberStyle:
        return style

    def shown_sign(self, style: NumberStyle) -> int:
        """-1 where amounts are shown with the opposite sign, as in a score that falls as the chance rises."""
        return 1

    def prediction_style(self, style: NumberStyle) -> NumberStyle:
        return style.for_target

    def suffix(self, reading: float) -> str:
        """What follows an amount's reading."""
        return ""

    def prediction_words(self, prediction: float, style: NumberStyle, digits: int = 3) -> str:
        """`215,000`, or a chance as `27%`."""
        return style.for_target.rounded(prediction, digits)

    def relative_miss_words(self, share: float, style: NumberStyle) -> str:
        """What follows a typical miss that is this share of the target's size."""
        return ""

    def start_words(self, start: float, style: NumberStyle) -> str:
        """`61,700`, or `−46 points`."""
        return style.for_target.exact(start)

    def amount_words(self, amount: float, style: NumberStyle, digits: int | None = None) -> str:
        """`+41,000`, `+2.6%` or `+12 points`; exact unless `digits` is given."""
        reading = self.shown_sign(style) * self.reading(amount)
        return self.amount_style(style).signed(reading, digits) + self.suffix(reading)

    def amount_figure(self, amount: float, style: NumberStyle, digits: int | None = None) -> str:
        """The same with no word after it, so that a spreadsheet takes it for a number."""
        return self.amount_words(amount, style, digits)

    def effect_words(self, effect: float, style: NumberStyle, digits: int = 3) -> str:
        """A measured move of the score, such as a SHAP value."""
        return self.amount_words(self.amount(effect), style, digits)

    def effects_between(self, low: float, high: float, style: NumberStyle) -> str:
        """`+1.9% to +3.3%`. The narrower it is for its size, the more digits it takes."""
        first, last = self.amount(low), self.amount(high)
        bottom, top = self.reading(first), self.reading(last)
        narrowness = max(abs(bottom), abs(top)) / (top - bottom) if top > bottom else math.inf
        digits = _FEWEST_RANGE_DIGITS + sum(narrowness > limit for limit in _NARROW_RANGES)
        first, last = (first, last)[:: self.shown_sign(style)]
        return f"{self.amount_figure(first, style, digits)} to {self.amount_words(last, style, digits)}"

    def parse_amount(self, text: str, style: NumberStyle) -> float:
        """An amount, typed as it reads."""
        return self.amount_style(style).parse(text)

    def parse_start(self, text: str, style: NumberStyle) -> float:
        return style.for_target.parse(text)

    def _noiseless_reading(self, effect: float) -> float:
        return round_significant(round(self.reading(self.amount(effect)), _EXACT_DIGITS), _EXACT_DIGITS)

    def __repr__(self) -> str:
        return self.name.upper()

    def __reduce__(self) -> str:
        return self.name.upper()  # There is one of each, so a copy or a pickle refers to it by name.


class _Add(Scale):
    """Amounts in the target's own units, fitted by squared error."""

    name, words, unit, is_linear = "add", IN_AMOUNTS, "", True
    points_on_a_slope, trusted_step, miss_power = 2, math.inf, 0.0

    def prediction(self, score: Floats) -> Floats:
        return score

    def score(self, prediction: Floats) -> Floats:
        return prediction

    def effect(self, amount: float) -> float:
        return amount

    def amount(self, effect: float) -> float:
        return effect

    def loss(self, actual: Floats, score: Floats) -> Floats:
        return (actual - score) ** 2

    def curvature(self, prediction: Floats) -> Floats:
        return np.ones_like(prediction)

    def places_of_prediction(self, places: int) -> int | None:
        return places

    def amount_style(self, style: NumberStyle) -> NumberStyle:
        return style.for_target


class _Percent(Scale):
    """Factors, fitted by Poisson deviance, which allows zeros and keeps totals right."""

    name, words, unit, product_sign = "percent", IN_PERCENTAGES, "%", "per"
    amount_digits = 6  # A ratio of two factors seldom ends, and this keeps a net effect right as far as it is shown.
    easy_readings = (0.5, 75.0)

    def prediction(self, score: Floats) -> Floats:
        return np.exp(np.clip(score, -LARGEST_LOG, LARGEST_LOG))

    def score(self, prediction: Floats) -> Floats:
        return np.log(np.maximum(prediction, math.exp(-LARGEST_LOG)))

    def effect(self, amount: float) -> float:
        return math.log(amount)

    def amount(self, effect: float) -> float:
        return math.exp(min(max(effect, -LARGEST_LOG), LARGEST_LOG))

    def loss(self, actual: Floats, score: Floats) -> Floats:
        return 2 * (actual * (self.score(actual) - score) - actual + self.prediction(score))

    def shifted_loss(self, actual: Floats, score: Floats, prediction: Floats) -> Floats:
        return 2 * (prediction - actual * score)

    def curvature(self, prediction: Floats) -> Floats:
        return prediction

    def refusal(self, target: Target) -> str:
        if np.any(target.values < 0):
            return f'"{target.name}" has negative values, which percentages cannot reach. Use amounts instead.'
        return super().refusal(target)

    def allows(self, amount: float) -> bool:
        return amount > 0

    # These two work in decimals, so that 1.026 reads as 2.6 and not as 2.6000000000000023.
    def reading(self, amount: float) -> float:
        return float(100 * (Decimal(repr(float(amount))) - 1))

    def amount_read_as(self, reading: float) -> float:
        return float(1 + Decimal(repr(float(reading))) / 100)

    def net_amount(self, effect: float, places: int) -> float:
        return self.amount_read_as(round_significant(self._noiseless_reading(effect), _SHOWN_DIGITS))

    def relativity(self, effect: float) -> float | None:
        return self.amount(effect)

    def start_text(self, start: float, *, has_rules: bool) -> str:
        """A factor's `*` shows the scale, so that is only spelt out when there is none."""
        return exact_text(start) if has_rules else f"{exact_text(start)}; percent"

    def amount_text(self, amount: float) -> str:
        return f"* {exact_text(amount)}"

    def suffix(self, reading: float) -> str:
        return "%"

    def relative_miss_words(self, share: float, style: NumberStyle) -> str:
        return f" ({style.percent(share)})"

    def parse_amount(self, text: str, style: NumberStyle) -> float:
        """A factor of 1.15 is typed as `15`, `15%` or `×1.15`."""
        text = text.strip()
        is_factor = text.lower().startswith(("×", "*", "x"))
        amount = style.parse(text[1:]) if is_factor else self.amount_read_as(style.parse(text.removesuffix("%")))
        self.require_amount(amount)
        return amount


class _Odds(Scale):
    """Points, fitted by log loss. No points is an even chance."""

    name, words, unit, has_whole_amounts = "odds", IN_POINTS, "points", True
    made_for = YES_NO
    within_reach = 0.5  # Even the true chances leave much of a log loss.
    easy_readings = (4.0, 60.0)  # Rounding under 4 points could change them by over an eighth.
    unit_multiples = (1, 2, 5)
    cost_of_smallness = 10  # Too few points are not only awkward, but wrong once they are rounded.

    def prediction(self, score: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-np.clip(score, -LARGEST_LOG, LARGEST_LOG))))

    def score(self, prediction: Floats) -> Floats:
        chance = np.clip(prediction, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
        return np.log(chance / (1 - chance))

    def effect(self, amount: float) -> float:
        return amount * math.log(2) / POINTS_TO_DOUBLE

    def amount(self, effect: float) -> float:
        return effect * POINTS_TO_DOUBLE / math.log(2)

    def loss(self, actual: Floats, score: Floats) -> Floats:
        return np.asarray(2 * (np.maximum(score, 0) - actual * score + np.log1p(np.exp(-np.abs(score)))))

    def shifted_loss(self, actual: Floats, score: Floats, prediction: Floats) -> Floats:
        likelier = np.maximum(prediction, 1 - prediction)
        return np.asarray(2 * (np.maximum(score, 0) - actual * score - np.log(likelier)))

    def curvature(self, prediction: Floats) -> Floats:
        return prediction * (1 - prediction)

    def least_curvature(self, predictions: Floats) -> Floats:
        """A rule whose rows are all yeses flattens the loss there, and so seems worthless (the Hauck-Donner effect).

        This is about the curvature on the way back to the average, which is what taking the rule out would meet.
        """
        return np.asarray((predictions - predictions.mean()) ** 2 / 10)

    def refusal(self, target: Target) -> str:
        return target.kind.points_refusal.format(name=target.name)

    def require_cut_off(self, least: float) -> None:
        if not 0 <= least <= 1:
            raise UserError("The cut-off is a chance, so it must be from 0 to 1 (0% to 100%).")

    def net_amount(self, effect: float, places: int) -> float:
        points = self._noiseless_reading(effect)
        return round(points, max(places, 1)) if abs(points) >= 1 else super().net_amount(effect, places)

    def chances(self, predicted: Floats, style: NumberStyle) -> Chances:
        """Round totals of points, around those of nearly all rows."""
        ends = self.score(np.quantile(predicted, _USUAL_SHARES) if len(predicted) else np.array(_USUAL_SHARES))
        points = (ends * self.amount(1)).clip(-_FARTHEST_POINTS, _FARTHEST_POINTS).round(6)
        (low, high), step = np.sort(self.shown_total(points, style)), POINTS_TO_DOUBLE / 2
        while math.ceil(high / step) - math.floor(low / step) >= _MOST_CHANCES:
            step *= 2
        totals = step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
        return tuple((total, self.chance_at(total, style)) for total in totals.tolist())

    def start_text(self, start: float, *, has_rules: bool) -> str:
        return f"{exact_text(start)} points"

    def prediction_style(self, style: NumberStyle) -> NumberStyle:
        return style.for_shares

    def suffix(self, reading: float) -> str:
        return " point" if abs(reading) == 1 else " points"

    def prediction_words(self, prediction: float, style: NumberStyle, digits: int = 3) -> str:
        return style.percent(prediction)

    def start_words(self, start: float, style: NumberStyle) -> str:
        total = round_significant(self.shown_total(start, style), _EXACT_DIGITS)
        return style.exact(total) + self.suffix(total)

    def shown_sign(self, style: NumberStyle) -> int:
        return style.score_sign or 1

    def shown_total(self, points: _Points, style: NumberStyle) -> _Points:
        return _EVEN_SCORE + style.score_sign * points if style.score_sign else points

    def total_shown_as(self, total: float, style: NumberStyle) -> float:
        return round(style.score_sign * (total - _EVEN_SCORE), _EXACT_DIGITS) if style.score_sign else total

    def total_name(self, style: NumberStyle) -> str:
        return "Score" if style.score_sign else "Total points"

    def chance_at(self, total: float, style: NumberStyle) -> float:
        """At a total as it is shown."""
        return float(self.prediction(np.array(self.effect(self.total_shown_as(total, style)))))

    def total_at(self, chances: Floats, style: NumberStyle) -> Floats:
        return self.shown_total(self.score(chances) * self.amount(1), style)

    def amount_figure(self, amount: float, style: NumberStyle, digits: int | None = None) -> str:
        return style.signed(self.shown_sign(style) * amount, digits)

    def effect_words(self, effect: float, style: NumberStyle, digits: int = 3) -> str:
        points = self.amount(effect)
        return self.amount_words(round(points, 0 if abs(points) >= 1 else 1), style, digits)

    def parse_amount(self, text: str, style: NumberStyle) -> float:
        """`12`, or `12 points`."""
        return self.shown_sign(style) * style.parse(re.sub("points?$", "", text.strip(), flags=re.IGNORECASE)) + 0.0

    def parse_start(self, text: str, style: NumberStyle) -> float:
        return self.total_shown_as(self.parse_amount(text, style.in_own_points), style)


ADD, PERCENT, ODDS = _Add(), _Percent(), _Odds()
SCALES: dict[str, Scale] = {scale.name: scale for scale in (ADD, PERCENT, ODDS)}


def softmax(scores: Floats) -> Floats:
    """[answer, row]: the chances of several answers. Yes/no is the case where the second never gets any points."""
    powers = np.exp(scores - scores.max(axis=0))
    return np.asarray(powers / powers.sum(axis=0))


def losses_of(scale: Scale, truths: Floats, outputs: Floats) -> Floats:
    """Each row's deviance, from a formula's outputs."""
    if outputs.ndim == 1:
        return scale.loss(truths, scale.score(outputs))
    return np.asarray(-2 * np.log(np.maximum((truths * outputs).sum(axis=0), _LEAST_CHANCE)))
