"""Which rows to act on: those from a cut-off up, the top N, or those where acting costs less than not."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from bann_desktop.model.codes import truth_of
from bann_desktop.model.conditions import require_finite
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import ranks, without_noise
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.scale import ODDS
from bann_desktop.model.target import either
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.support.errors import UserError
from bann_desktop.support.saved import Json, checked_number, require

MOST_TOP = 10**9
_CUT_OFF_DIGITS = 10  # Far more than anyone means, and far fewer than the engines agree on.
_TYPED_DIGITS = 6  # A chance with more was worked out from a total of points.


@dataclass(frozen=True)
class CutOff:
    """Selects the rows whose prediction is at least `least`."""

    least: float

    def __post_init__(self) -> None:
        if math.isnan(self.least):
            raise UserError("The cut-off must be a number.")
        require_finite(self.least)

    @property
    def cut_off(self) -> float:
        return _just_under(self.least)


@dataclass(frozen=True)
class Costs:
    """Selects the rows that cost more to miss than to take, going by their chances."""

    missed: float  # The cost of a yes that is not selected.
    wrongly_taken: float  # The cost of a no that is selected.

    def __post_init__(self) -> None:
        if not (self.missed > 0 and self.wrongly_taken > 0):
            raise UserError("Both costs must be more than 0.")
        require_finite(self.missed + self.wrongly_taken)

    @property
    def least(self) -> float:
        """The chance at which the two mistakes cost the same."""
        return self.wrongly_taken / (self.missed + self.wrongly_taken)

    @property
    def cut_off(self) -> float:
        return _just_under(self.least)


@dataclass(frozen=True)
class Top:
    """Selects exactly so many rows of whatever is scored. Of rows that tie, the earlier go first."""

    count: int

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MOST_TOP:
            raise UserError(f"The number of rows to select must be from 1 to {MOST_TOP:,}.")


Decision = CutOff | Costs | Top


def selected(decision: Decision, predictions: Floats) -> Bools:
    if isinstance(decision, Top):
        return (ranks(predictions) <= decision.count) & ~np.isnan(predictions)
    return predictions > decision.cut_off


def least_selected(decision: Decision, predictions: Floats) -> float:
    """The prediction that it takes to be selected from among these."""
    if not isinstance(decision, Top):
        return decision.least
    return float(predictions[selected(decision, predictions)].min(initial=np.inf))


def tied_with_last(top: Top, predictions: Floats) -> int:
    """How many rows are not selected although they tie with one that is."""
    last = without_noise(np.array(least_selected(top, predictions)))
    return int(np.count_nonzero((without_noise(predictions) == last) & ~selected(top, predictions)))


def require_suits(decision: Decision, formula: Formula) -> None:
    """Refuse a decision that means nothing for this formula's predictions."""
    if isinstance(decision, CutOff):
        formula.scale.require_cut_off(decision.least)


def decision_words(decision: Decision, formula: Formula, style: NumberStyle = PLAIN) -> str:
    """The rows that are selected: `rows with a chance of at least 30%`."""
    if isinstance(decision, Top):
        return f"the {style.count(decision.count, 'row')} with the highest prediction"
    is_typed = isinstance(decision, CutOff) and round_significant(decision.least, _TYPED_DIGITS) == decision.least
    digits = _CUT_OFF_DIGITS if isinstance(decision, CutOff) and (is_typed or formula.scale is not ODDS) else 3
    least = formula.scale.prediction_style(style.per_unit).rounded(decision.least, digits)
    rows = formula.scale.words.cut_off.format(least=least)
    if formula.scale is ODDS and not formula.among and (style.score_sign or not is_typed):
        total = ODDS.start_words(round(ODDS.amount(float(ODDS.score(np.array(decision.least)))), 1), style)
        rows += f" ({total} or {'more' if ODDS.shown_sign(style) > 0 else 'fewer'})"
    if isinstance(decision, CutOff):
        return rows
    missed, wrongly_taken = style.exact(decision.missed), style.exact(decision.wrongly_taken)
    return f"{rows}, as missing one costs {missed} and wrongly taking one costs {wrongly_taken}"


def selected_heading(decision: Decision, formula: Formula, style: NumberStyle) -> str:
    """A lender would read "Selected" as approved, beside the riskiest rows."""
    if isinstance(decision, Top):
        return f"Top {style.bare.exact(decision.count)}"
    return f"Flagged {flag}" if (flag := flagged_words(formula, style)) else "Reaches the cut-off"


def flagged_words(formula: Formula, style: NumberStyle) -> str:
    """`as Default`, or `for Overdrawn` where the answer is only a yes. Nothing for a target of numbers."""
    answer = either(formula.outcome.answers)
    if answer and not truth_of(answer):
        return f"as {answer}"
    return f"for {style.name(formula.target)}" if answer or formula.scale is ODDS else ""


def decision_to_json(decision: Decision) -> Json:
    if isinstance(decision, Costs):
        return {"costs": asdict(decision)}
    return {"top": decision.count} if isinstance(decision, Top) else {"cut_off": decision.least}


def decision_from_json(saved: Json) -> Decision:
    """Raises one of `DAMAGE` for anything out of shape."""
    require(len(saved) == 1)
    if "cut_off" in saved:
        return CutOff(checked_number(saved["cut_off"]))
    if "top" in saved:
        require(type(saved["top"]) is int)
        return Top(saved["top"])
    return Costs(*(checked_number(saved["costs"][mistake]) for mistake in ("missed", "wrongly_taken")))


def _just_under(least: float) -> float:
    """A number strictly between `least` and the predictions below it.

    Engines differ in a prediction's last digits, so with a cut-off that equals a prediction they would disagree.
    """
    step = 10.0 ** (math.floor(math.log10(abs(least) or 1)) - _CUT_OFF_DIGITS + 1)
    return round_significant(least - step, _CUT_OFF_DIGITS + 1)
