"""The column to predict: its values, its kind, and what a formula's prediction of it is called."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto

import numpy as np

from bann_desktop.model.bounds import UNBOUNDED, PredictionBounds
from bann_desktop.model.conditions import OneOf
from bann_desktop.model.decimals import PLAIN_NUMBER
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scale_words import ScaleWords
from bann_desktop.model.spelling import condition_text, name_text
from bann_desktop.model.table import Column, Kind, place_in
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.errors import UserError

MOST_ANSWERS = 12
OTHER = "Other"  # As the last of several answers, it stands for all that are not named.

Positive = str | tuple[str, ...] | None  # The answer that counts as 1, or several that all do.

_LEAST_CHANCE = 0.001  # Log loss takes no prediction for surer than this, so an estimated rate of 0 can be judged.


class Measure(StrEnum):
    """A figure by which formulas are compared. Less is better."""

    TYPICAL_MISS = "typical miss"
    LOG_LOSS = "log loss"

    def by_row(self, actual: Floats, predicted: Floats) -> Floats:
        if self is Measure.TYPICAL_MISS:
            return np.abs(predicted - actual)
        chance = np.clip(predicted, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
        of_actual = np.where(actual == 1, chance, 1 - chance) if chance.ndim == 1 else (actual * chance).sum(axis=0)
        return np.asarray(-np.log(of_actual))


class Quality(Enum):
    """Something that can be asked of predictions. Each has its own charts."""

    SIZE_OF_MISSES = auto()
    RANKING = auto()
    CALIBRATION = auto()
    LIKELIEST_ANSWER = auto()


class TargetKind:
    """What follows from the values that a target can take. As it stands, it is for any number.

    It is not a fact of the scale, since a yes/no target can also be fitted in amounts.
    """

    has_units = True
    measure = Measure.TYPICAL_MISS
    qualities = frozenset({Quality.SIZE_OF_MISSES})
    fewest_for_a_mean = 1  # So many rows give a mean that can be set against a prediction.
    # What a prediction that cannot be is said to be, and what follows that.
    impossible = "is predicted below zero", ", and never was in training. A lower bound would stop that."
    no_ranges = "The predictions have no ranges, because {how_many} rows were held out in training."
    points_refusal = 'Points give the chance of one of two answers, and "{name}" is not a yes/no column.'
    needs_points = ""

    def target(self, name: str, values: Floats) -> "Target":
        """New rows as a target. A few rows of a count may be 0 or 1 by chance."""
        return Target(name, values, None, is_yes_no=False)

    def strata(self, target: "Target") -> Ints:
        """Each fold gets its share of the rows of each stratum."""
        return np.zeros(len(target.values), dtype=np.intp)

    def possible(self, never_negative: bool) -> tuple[float, float]:
        """The least and the most that it can be."""
        return 0.0 if never_negative else -np.inf, np.inf

    def bounds(self, values: Floats) -> PredictionBounds:
        """Those that it plainly has, going by these values."""
        return PredictionBounds.shown_by(values)

    def are_counts(self, values: Floats) -> bool:
        return bool((values == np.rint(values)).all())

    def enough_for_a_rule(self, values: Floats) -> int:
        """However long the table, a rule need not have more rows than this."""
        return len(values)

    def answer_names(self, outcome: "Outcome") -> tuple[str, ...]:
        """What 0 and 1 stand for, if they do."""
        return ()

    def coding(self, target: "Target", other: str) -> str:
        """How the column became numbers, if that needs saying. `other` is what is not the named answer."""
        return ""

    def mean_name(self, target: "Target", style: NumberStyle) -> str:
        """What a mean of its values is, for the middle of a sentence."""
        return style.name(target.name) + (f" per {style.per(target.exposure)}" if target.exposure else "")

    def meaning(self, words: ScaleWords) -> str:
        """What a prediction is, where it is not simply the target."""
        return ""

    def level_words(self, level: float, style: NumberStyle) -> str:
        """A prediction, or a mean of the target."""
        return style.for_target.rounded(level)


class _YesNo(TargetKind):
    """A prediction is a share of yeses, and predictions add up to a number of rows."""

    has_units = False
    measure = Measure.LOG_LOSS  # The typical miss would praise a formula that says no to every row.
    qualities = frozenset({Quality.RANKING, Quality.CALIBRATION})
    fewest_for_a_mean = 2  # One row's yes or no is no chance.
    impossible = "is given a rate below 0 or above 1", ". Bounds would stop that, and so would points."
    no_ranges = ""  # The outcome is 0 or 1 whatever its chance, so nobody expects a range.
    points_refusal = ""

    def target(self, name: str, values: Floats) -> "Target":
        """A bare formula can only go by its own text, so the rows may yet turn out to be other numbers."""
        return Target.of(name, values)

    def strata(self, target: "Target") -> Ints:
        return np.where(target.values == 1, 1, 0)

    def possible(self, never_negative: bool) -> tuple[float, float]:
        return 0.0, 1.0

    def bounds(self, values: Floats) -> PredictionBounds:
        return PredictionBounds(0.0, 1.0)

    def are_counts(self, values: Floats) -> bool:
        return False

    def enough_for_a_rule(self, values: Floats) -> int:
        """A handful of rare answers can have a rule to themselves, on any scale."""
        yeses = int(values.sum())
        return max(3, min(yeses, len(values) - yeses) // 2)

    def answer_names(self, outcome: "Outcome") -> tuple[str, ...]:
        return outcome.answer_names

    def coding(self, target: "Target", other: str) -> str:
        taken = f'is taken as 1 for "{either(target.answers)}", and 0 for {other}'
        return (
            f'"{target.name}" {"holds only 1 and 0" if target.positive is None else taken}. A formula in points gives '
            "a chance. Any other gives an estimated rate, which its bounds keep within 0–100%."
        )

    def mean_name(self, target: "Target", style: NumberStyle) -> str:
        return f"the share where {style.name(target.name)} is {either(target.answers) or 'yes'}"

    def meaning(self, words: ScaleWords) -> str:
        return words.of_yes_no

    def level_words(self, level: float, style: NumberStyle) -> str:
        return style.percent(level)


class _Several(_YesNo):
    """Each answer has a chance, and they add up to 1. Whatever takes one chance gets that of the answer in view."""

    qualities = _YesNo.qualities | {Quality.LIKELIEST_ANSWER}
    needs_points = '"{name}" has several answers, and only points give each its chance. Use the automatic scale.'

    def strata(self, target: "Target") -> Ints:
        assert target.codes is not None
        return np.maximum(target.codes, 0)

    def bounds(self, values: Floats) -> PredictionBounds:
        return UNBOUNDED

    def coding(self, target: "Target", other: str) -> str:
        return ""


NUMBER, YES_NO, SEVERAL = TargetKind(), _YesNo(), _Several()


def answers_in(positive: Positive) -> tuple[str, ...]:
    return (positive,) if isinstance(positive, str) else positive or ()


def either(answers: Sequence[str]) -> str:
    return " or ".join(answers)


def codes_among(column: Column, among: Sequence[str]) -> Ints:
    """Each row's place among these answers, or -1."""
    codes = np.where(column.blank | (among[-1] != OTHER), -1, len(among) - 1)
    for code, answer in enumerate(among):
        codes[has_answer(column, [answer])] = code
    return codes


def has_answer(column: Column, answers: Sequence[str]) -> Bools:
    if column.kind is Kind.CATEGORY:
        return column.is_one_of(answers)
    return np.isin(column.values, [float(answer) for answer in answers if PLAIN_NUMBER.fullmatch(answer)])


@dataclass(frozen=True, eq=False)
class Target:
    """`values` has NaN for a row that is not learnt from. For two answers, `positive` is 1 and the other is 0.

    With an `exposure` column, `values` are rates per unit of it, and it is a factor of the `weights`. With
    several answers, `codes` are each row's place `among` them, and `positive` is the one *in view*.
    """

    name: str
    values: Floats = field(repr=False)
    positive: Positive
    is_yes_no: bool
    weights: Floats | None = field(default=None, repr=False)  # Positive wherever there is a value; None counts as 1.
    exposure: str | None = None
    among: tuple[str, ...] = ()
    codes: Ints | None = field(default=None, repr=False)

    @classmethod
    def several(cls, name: str, codes: Ints, among: Sequence[str]) -> "Target":
        """A code of -1 is no answer. The first is in view."""
        return cls(name, np.where(codes < 0, np.nan, codes == 0), among[0], True, among=tuple(among), codes=codes)

    @classmethod
    def of(cls, name: str, values: Floats, positive: Positive = None) -> "Target":
        """Whether it is yes/no is settled here, on all the rows: a few of them may be 0 or 1 by chance."""
        is_yes_no = positive is not None or bool(np.all((values == 0) | (values == 1) | np.isnan(values)))
        return cls(name, values, positive, is_yes_no)

    @property
    def kind(self) -> TargetKind:
        return SEVERAL if self.among else YES_NO if self.is_yes_no else NUMBER

    @property
    def is_rate(self) -> bool:
        """Whether it is per exposure, or mostly 0. One row then says little, and only groups can be judged."""
        values = self.values[~np.isnan(self.values)]
        if self.is_yes_no or not values.any() or values.min() < 0:
            return False
        return self.exposure is not None or 2 * int(np.count_nonzero(values)) < len(values)

    @property
    def answers(self) -> tuple[str, ...]:
        """Those that it names, which count as 1."""
        return answers_in(self.positive)

    def for_answer(self, answer: str) -> "Target":
        """With another of its several answers in view."""
        values = np.where(np.isnan(self.values), np.nan, self.codes == self.among.index(answer))
        return replace(self, values=values, positive=answer)

    def in_order(self, order: Sequence[str]) -> "Target":
        """With its several answers in that order. One that pools the rest stays the last."""
        place = place_in(order)
        among = tuple(sorted(self.among, key=lambda answer: (answer == self.among[-1] == OTHER, place(answer))))
        if among == self.among or self.codes is None:
            return self
        return replace(self, among=among, codes=np.append([*map(among.index, self.among)], -1)[self.codes])

    @property
    def alone(self) -> "Target":
        """The answer in view against all the others, as a yes or no."""
        return replace(self, among=(), codes=None)

    @property
    def truths(self) -> Floats:
        """What a formula's outputs are set against: the values, or for several answers, [answer, row] of 1 and 0."""
        return self.values if self.codes is None else np.equal.outer(range(len(self.among)), self.codes) * 1.0

    def in_view(self, outputs: Floats) -> Floats:
        return outputs if outputs.ndim == 1 else np.asarray(outputs[self.among.index(self.answers[0])])

    def weighted(self, weights: Floats) -> "Target":
        """Rows of weight 0 are no longer learnt from."""
        weights = weights if self.weights is None else weights * self.weights
        return replace(self, values=np.where(weights > 0, self.values, np.nan), weights=weights)

    def per(self, exposure: str, exposures: Floats) -> "Target":
        """As a rate per unit of exposure, which also weighs each row."""
        if self.among:
            raise UserError(
                f'"{self.name}" holds answers, so it cannot be a rate. Use "{exposure}" as a weight instead.'
            )
        rates = self.values / np.where(exposures > 0, exposures, np.nan)
        return replace(self, values=rates, is_yes_no=False, exposure=exposure).weighted(exposures)

    def known_rows(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.values))

    def take(self, rows: Ints) -> "Target":
        codes = None if self.codes is None else self.codes[rows]
        return replace(self, values=self.values[rows], weights=self.weights_of(rows), codes=codes)

    def weights_of(self, rows: Ints) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def mean(self, rows: Ints) -> float:
        return float(np.average(self.values[rows], weights=self.weights_of(rows)))

    def guesses(self, rows: Ints, count: int) -> Floats:
        """So many outputs of always guessing the average of these rows."""
        means = np.average(self.take(rows).truths, axis=-1, weights=self.weights_of(rows))
        return np.multiply.outer(means, np.ones(count))


@dataclass(frozen=True)
class Outcome:
    """What a formula predicts, as far as the formula itself tells.

    With no `answers` it is a column's own numbers. Otherwise it is whether the column has any of them, and `among`
    several, they are the one in view.
    """

    column: str
    answers: tuple[str, ...]
    exposure: str | None
    words: ScaleWords
    among: tuple[str, ...]

    def said(self, style: NumberStyle) -> "Outcome":
        """With its columns' labels in place of their names."""
        return replace(self, column=style.name(self.column), exposure=self.exposure and style.per(self.exposure))

    @property
    def text(self) -> str:
        """As the formula's text has it, before any exposure. The first of several answers is in view unless it says."""
        if not self.answers or self.answers == self.among[:1]:
            return name_text(self.column)
        return f"({condition_text(OneOf(self.column, self.answers))})"

    @property
    def phrase(self) -> str:
        """For the middle of a sentence, where only a column's own name has a capital."""
        return self._filled(self._pattern)

    @property
    def title(self) -> str:
        """`Price`, or `Chance that Left is yes`."""
        return self._filled(self._pattern[0].upper() + self._pattern[1:])

    @property
    def whole_title(self) -> str:
        """The same for all that the formula gives, whichever answer is in view."""
        return f"Chance of each answer to {self.column}" if self.among else self.title

    @property
    def question(self) -> str:
        if self.among:
            return f"What goes with each answer to {self.column}?"
        if self.answers:
            return f"What goes with {self.column} being “{either(self.answers)}”?"
        return f"What goes with {self.title if self.exposure else self.column}?"

    @property
    def answer_names(self) -> tuple[str, str]:
        """What 0 and 1 stand for, if the target is yes/no."""
        return (f"not {either(self.answers)}", either(self.answers)) if self.answers else ("no", "yes")

    @property
    def yes_rows(self) -> str:
        """`"Left" rows`: those with the answer whose chance the formula gives."""
        return f'"{self.answer_names[1]}" rows'

    def kind(self, usual: TargetKind) -> TargetKind:
        """That of its target, given the one that the formula's scale is made for."""
        return SEVERAL if self.among else YES_NO if self.answers else usual

    def is_told_by(self, column: Column) -> bool:
        if column.kind is Kind.CATEGORY:
            return bool(self.answers)
        return column.kind is Kind.NUMBER and all(map(PLAIN_NUMBER.fullmatch, self.answers))

    def actual(self, column: Column, blank: float) -> Floats:
        """From a column that tells it. A blank among answers counts as `blank`."""
        if self.among:
            codes = codes_among(column, self.among)
            return np.where(codes < 0, blank, codes == self.among.index(self.answers[0]))
        return np.where(column.blank, blank, has_answer(column, self.answers)) if self.answers else column.values

    @property
    def _pattern(self) -> str:
        return self.words.of_answer if self.answers else self.words.of_column

    def _filled(self, pattern: str) -> str:
        if self.exposure is not None:
            return f"{self.column} per {self.exposure}"
        return pattern.format(column=self.column, answer=either(self.answers))
