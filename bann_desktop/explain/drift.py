"""How much of each rule the rows took in training and take now, and when the difference deserves a warning."""

import math
from dataclasses import dataclass

from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.language.words import listed, shape_words
from bann_desktop.model.lines import Rule
from bann_desktop.model.scoring.model import ScoringModel, share_taken
from bann_desktop.model.table import Kind, Table

_FEWEST_ROWS = 5
_FALSE_ALARM_ODDS = 10_000  # Against a warning about one rule when nothing has changed.
_LARGE_SHIFT = 0.3  # In Cohen's h: from 50% to 65%, or from 5% to 14%.


@dataclass(frozen=True)
class RuleDrift:
    number: int  # From 1, in `formula.rules`.
    rule: Rule
    then: float  # Its `share_taken` in training, and in the rows being scored.
    now: float
    warning: str


def rule_drift(model: ScoringModel, table: Table, style: NumberStyle = PLAIN) -> tuple[RuleDrift, ...]:
    """Empty for a model that kept nothing of its training rows to compare with."""
    if model.shares is None:
        return ()
    drifts = []
    for (number, rule), then in zip(model.formula.numbered_rules, model.shares, strict=True):
        now = share_taken(rule, table, model.columns)
        alarming = not follows_calendar(rule) and _is_large(then, now) and _is_real(then, model.rows, now, table.rows)
        drifts.append(RuleDrift(number, rule, then, now, _warning(number, rule, then, now, style) if alarming else ""))
    return tuple(drifts)


def follows_calendar(rule: Rule) -> bool:
    """Next month's file is all of one month, and all later than training: that is no surprise."""
    return any(part.needs is Kind.DATE for part in rule.shape.parts)


def _is_large(then: float, now: float) -> bool:
    return now in (0, 1) or 2 * abs(math.asin(math.sqrt(now)) - math.asin(math.sqrt(then))) >= _LARGE_SHIFT


def _is_real(then: float, rows_then: int, now: float, rows_now: int) -> bool:
    """A likelihood-ratio test of one share against two, which stays sound for few rows and for shares of 0 or 1.

    Rows along a slope vary less than rows on either side of a step, so there it errs toward silence.
    """
    if rows_now < _FEWEST_ROWS:
        return False
    pooled = (then * rows_then + now * rows_now) / (rows_then + rows_now)
    evidence = rows_then * _divergence(then, pooled) + rows_now * _divergence(now, pooled)
    return evidence > math.log(_FALSE_ALARM_ODDS)


def _divergence(share: float, expected: float) -> float:
    pairs = ((share, expected), (1 - share, 1 - expected))
    return sum(seen * math.log(seen / due) for seen, due in pairs if seen and due)


def _warning(number: int, rule: Rule, then: float, now: float, style: NumberStyle) -> str:
    if rule.slope is None:
        share_now = {0.0: "none", 1.0: "all"}.get(now, style.percent(now))
        change = f"held for {style.percent(then)} of rows in training, and now holds for {share_now}"
    else:
        change = (
            f"took the average row {style.percent(then)} of its way in training, and now takes it {style.percent(now)}"
        )
    names = listed([f'"{name}"' for name in rule.columns])
    numeric = any(part.needs is Kind.NUMBER for part in rule.shape.parts)
    return (
        f"Rule {number} ({shape_words(rule.shape, style)}) {change}. "
        f"Check that {names} {'is' if len(rule.columns) == 1 else 'are'} "
        f"{'in the same units' if numeric else 'filled in the same way'} as before."
    )
