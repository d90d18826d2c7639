"""How good a formula is beside its two yardsticks, in the words that the window, the report and `bann` share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from bann_desktop.explain.figures.misses import Misses
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.target import Measure
from bann_desktop.project.assessment import Assessment, average_on, line_on, repeated_on
from bann_desktop.project.report import Cells
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import held_out_change
from bann_desktop.training.certainty.noise import Standing

_AUC_PLACES = 3
AUC_MEANING = "AUC is how often a yes is ranked above a no, from 0.5 for a coin to 1."

_BESIDE = {
    Standing.BETTER: "It does better than {}.",
    Standing.LEVEL: "It is within noise of {}.",
    Standing.WORSE: "It does worse than {}.",
}
_RIVAL_IN_CHANCES = (
    "Logistic regression is the usual rival, and reads all the inputs, so it is far longer. "
    "Log loss is the error of the chances themselves."
)
_MEANINGS = {
    Measure.TYPICAL_MISS: (
        "The typical miss is how far a prediction is from the truth, on average. Beside it are the misses of two "
        "simple rivals: always guessing the average, and a straight-line fit of all the inputs."
    ),
    Measure.LOG_LOSS: (
        "Rank the rows by their chance, and take the top tenth: picked at random, it would hold 10% of the "
        '"yes" rows. Where most rows are yeses, the bottom tenth and its "no" rows tell more. '
        f"{AUC_MEANING} {_RIVAL_IN_CHANCES}"
    ),
}
_OF_SEVERAL = (
    "It is right where the answer that it finds likeliest is the actual one. Guessing always gives the commonest "
    f"answer. {_RIVAL_IN_CHANCES}"
)
_OF_A_RATE = (
    "Rank the rows by their prediction, and set the actual rate of the highest tenth beside that of the lowest: with "
    "no skill, they would be alike."
)
_OF_A_FORECAST = (
    "The typical miss is how far the forecast of one row was from the truth, on average. Beside it is the miss of "
    "repeating the figures that were known at the time."
)


class ShownMeasure(NamedTuple):
    name: str
    meaning: str  # `{yes_rows}` stands for what those rows are called.
    words: Callable[[Errors, NumberStyle], str]


def straight_line_name(measure: Measure, *, as_label: bool = False) -> str:
    """What that yardstick is called in a sentence, or without its article as a label."""
    if measure is Measure.LOG_LOSS:
        return "logistic regression"
    return "straight line" if as_label else "a straight line"


def figure_words(measure: Measure, figure: float, style: NumberStyle) -> str:
    """`±21,400` for a typical miss, and `0.412` for a log loss."""
    if measure is Measure.LOG_LOSS:
        return style.rounded(figure)
    return f"±{style.for_target.rounded(figure)}"


def errors_words(errors: Errors, style: NumberStyle) -> str:
    return _about(errors) + figure_words(errors.measure, errors.figure, style)


def top_tenth_words(errors: Errors, style: NumberStyle) -> str:
    return "–" if errors.top_tenth is None else _about(errors) + style.percent(errors.top_tenth)


def share_right_words(errors: Errors, style: NumberStyle) -> str:
    return _about(errors) + style.percent(errors.share_right or 0)


def lift_words(errors: Errors, style: NumberStyle) -> str:
    """`4.2 times the lowest`, of the highest tenth. Nothing is a multiple of 0."""
    if errors.lifts is None:
        return "–"
    highest, lowest = errors.lifts
    times, what = (highest / lowest, "lowest") if lowest else (highest, "average")
    return f"{_about(errors)}{style.rounded(times, 2)} times the {what}"


def figure_clause(errors: Errors, formula: Formula, style: NumberStyle, *, is_forecast: bool = False) -> str:
    """The start of a sentence on the figure that a reader goes by."""
    if errors.share_right is not None:
        return f"The likeliest answer is right {share_right_words(errors, style)} of the time"
    if errors.bottom_tenth is not None:
        share = _about(errors) + style.percent(errors.bottom_tenth)
        return f'The bottom tenth holds {share} of the rows that are not "{formula.outcome.answer_names[1]}"'
    if errors.top_tenth is not None:
        return f"The top tenth holds {top_tenth_words(errors, style)} of the {formula.outcome.yes_rows}"
    if errors.lifts is not None and formula.active_rules and not is_forecast:
        return f"The highest tenth runs at {lift_words(errors, style)}"
    return f"The {errors.measure} is {_in_full(errors, formula, style)}"


def no_rule_words(formula: Formula, style: NumberStyle) -> str:
    return f"No rule was found that predicts {style.name(formula.target)} better than its average."


def _in_full(errors: Errors, formula: Formula, style: NumberStyle) -> str:
    words = errors_words(errors, style)
    if errors.measure is Measure.TYPICAL_MISS and errors.relative_miss is not None:
        words += formula.scale.relative_miss_words(errors.relative_miss, style)
    return words + (f" per {style.per(formula.exposure)}" if formula.exposure else "")


def _about(errors: Errors) -> str:
    return "about " if errors.is_estimate else ""


def difference_words(measure: Measure, difference: float, style: NumberStyle, *, signed: bool = True) -> str:
    """A difference between two predictions or two averages: `+4,200`, or for chances `+3.1 percentage points`."""
    if measure is Measure.LOG_LOSS:
        numbers, size, unit = style, 100 * difference, " percentage points"
    else:
        numbers, size, unit = style.for_target, difference, ""
    return (numbers.signed(size, 3) if signed else numbers.rounded(abs(size), 3)) + unit


def _fixed(figure: Callable[[Errors], float | None], places: int = 3) -> Callable[[Errors, NumberStyle], str]:
    return lambda errors, style: style.fixed(figure(errors), places)


_TYPICAL_MISS = ShownMeasure("Typical miss", "the average size of a miss", errors_words)
_MSE = ShownMeasure(
    "MSE", "the average squared miss, which large misses sway", lambda one, style: style.for_squares.rounded(one.mse)
)
_OF_CHANCES = (
    ShownMeasure("Log loss", "how far off the chances are (0 is perfect)", _fixed(lambda one: one.log_loss)),
    ShownMeasure("MSE", "the average squared miss, or Brier score", _fixed(lambda one: one.mse)),
)
_SHOWN = {
    Measure.TYPICAL_MISS: (
        _TYPICAL_MISS,
        ShownMeasure("RMSE", "the root of the MSE", lambda one, style: style.for_target.rounded(one.rmse)),
        _MSE,
        ShownMeasure("R²", "the share of the variation accounted for (1 is perfect)", _fixed(lambda one: one.r2)),
    ),
    Measure.LOG_LOSS: (
        ShownMeasure("Top tenth", "its share of the {yes_rows}", top_tenth_words),
        ShownMeasure("AUC", "how often those rank above the others", _fixed(lambda one: one.auc)),
        ShownMeasure("Gini", "2 × AUC − 1", _fixed(lambda one: one.gini)),
        ShownMeasure("KS", "the widest lead of their share taken over the others'", _fixed(lambda one: one.ks)),
        *_OF_CHANCES,
    ),
}
_SHOWN_OF_SEVERAL = (
    ShownMeasure("Right", "how often the likeliest answer is the actual one", share_right_words),
    *_OF_CHANCES,
)
_SHOWN_OF_A_RATE = (
    ShownMeasure("Highest tenth", "its actual rate, with the rows ranked by their prediction", lift_words),
    ShownMeasure("A/E", "the actual total over the expected", _fixed(lambda one: one.actual_over_expected, 2)),
    _TYPICAL_MISS,
    _MSE,
)


@dataclass(frozen=True)
class Headline:
    figure: str  # "Typical miss ±21,400"
    clause: str  # The same, to begin a sentence in a paragraph.
    detail: str  # Carries on from the figure: "on 440 rows held out at random (...)."
    verdict: str  # A sentence, if a yardstick does as well as the formula or better.
    meaning: str  # What the figures are, for a reader who asks.

    def __str__(self) -> str:
        return f"{self.figure} {self.detail} {self.verdict}".strip()


@dataclass(frozen=True, eq=False)
class Scorecard:
    """The formula and its yardsticks, on the same folds."""

    own: Assessment
    average: Errors
    line: Errors
    beside_average: Standing
    beside_line: Standing
    is_line_of_use: bool  # Whether the line itself beats guessing the average.
    sealed: Errors | None

    @classmethod
    def of(cls, state: State) -> "Scorecard":
        own, setup = state.assessment, state.setup
        average = average_on(own, setup)
        line = repeated_on(own, setup) if own.folds.series else line_on(own, setup, state.validation)
        sealed, rows = None, setup.folds.sealed
        if len(rows) and state.is_seal_whole:
            sealed = Misses.of(own.formula, setup.table, setup.require_target(), rows, "sealed row").errors
        pairs = (own, average), (own, line), (line, average)
        beside_average, beside_line, of_line = (held_out_change(*pair).standing for pair in pairs)
        return cls(own, average.errors, line.errors, beside_average, beside_line, of_line is Standing.BETTER, sealed)

    def rival(self, *, as_label: bool = False) -> str:
        """What `line` is the figures of."""
        if series := self.own.folds.series:
            return f"same as {series.before}" if as_label else f'"same as {series.before}"'
        return straight_line_name(self.line.measure, as_label=as_label)

    @property
    def scores(self) -> list[tuple[str, Errors]]:
        line = self.rival(as_label=True).capitalize()
        scores = [("This formula", self.own.errors), ("Guessing the average", self.average), (line, self.line)]
        return [*scores, ("This formula, on the sealed rows", self.sealed)] if self.sealed else scores

    @property
    def _measures(self) -> tuple[ShownMeasure, ...]:
        if self.is_of_a_rate:
            return _SHOWN_OF_A_RATE
        return _SHOWN_OF_SEVERAL if self.own.truth.among else _SHOWN[self.average.measure]

    @property
    def is_of_a_rate(self) -> bool:
        return self.own.errors.lifts is not None and bool(self.own.formula.active_rules) and not self.own.folds.series

    def cells(self, style: NumberStyle) -> Cells:
        measures = self._measures
        lines = (
            (name, style.exact(errors.rows), *(one.words(errors, style) for one in measures))
            for name, errors in self.scores
        )
        headings = ("", "Rows", *(one.name for one in measures))
        return Cells(headings, tuple(lines), tuple(range(1, len(headings))))

    @property
    def key(self) -> str:
        """What the headings of `cells` mean."""
        named = self.own.formula.outcome.yes_rows
        return " ".join(f"{one.name}: {one.meaning.format(yes_rows=named)}." for one in self._measures)

    def reading(self) -> str:
        average = _BESIDE[self.beside_average].format("guessing the average")
        return f"{average} {_BESIDE[self.beside_line].format(self.rival())}"

    def headline(self, style: NumberStyle) -> Headline:
        formula, errors, folds = self.own.formula, self.own.errors, self.own.folds
        figure = clause = figure_clause(errors, formula, style, is_forecast=bool(folds.series))
        meaning = _MEANINGS[errors.measure]
        if errors.share_right is not None:
            figure, meaning = f"Right {share_right_words(errors, style)} of the time", _OF_SEVERAL
            rivals = f"guessing: {share_right_words(self.average, style)}"
        elif errors.top_tenth is not None:
            own, line = (style.fixed(one.auc, _AUC_PLACES) for one in (errors, self.line))
            rivals = f"AUC {own}, logistic regression: {line}"
        elif self.is_of_a_rate:
            rivals, meaning = f"in all, actual is {style.fixed(errors.actual_over_expected, 2)} of expected", _OF_A_RATE
        else:
            figure = f"{errors.measure.capitalize()} {_in_full(errors, formula, style)}"
            rivals = f"{self.rival(as_label=True)}: {errors_words(self.line, style)}"
            if folds.series:
                meaning = _OF_A_FORECAST
            else:
                rivals = f"guessing the average: {errors_words(self.average, style)}, {rivals}"
        detail = f"{folds.scope(errors.rows, style)} ({rivals})."
        return Headline(figure, clause, detail, self._verdict(style), f"{folds.sentence} {meaning}")

    @property
    def rival_does(self) -> str:
        """Beside a forecast: `better`, `as well`, or nothing if it misses by more."""
        if self.line.figure >= self.own.errors.figure:
            return ""
        return "better" if self.beside_line is Standing.WORSE else "as well"

    def _verdict(self, style: NumberStyle) -> str:
        formula = self.own.formula
        if series := self.own.folds.series:
            return self.rival_does and f"The figures of {series.before} do {self.rival_does}."
        if self.beside_line is Standing.WORSE and self.is_line_of_use:
            name = straight_line_name(self.line.measure).capitalize()
            if self.line.figure > self.own.errors.figure:
                return f"{name} does better, once large misses count in full."
            return f"{name} does better."
        if self.beside_average is Standing.BETTER:
            return ""
        if not formula.active_rules:
            return no_rule_words(formula, style)
        return _BESIDE[self.beside_average].format("guessing the average")
