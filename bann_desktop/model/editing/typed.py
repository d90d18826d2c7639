"""A rule's numbers, typed as they read."""

import re
from dataclasses import replace
from datetime import datetime

from bann_desktop.model.dates import to_seconds
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import value_words
from bann_desktop.model.lines import require_amount
from bann_desktop.model.scale import ODDS, PERCENT, Scale
from bann_desktop.model.slopes import DOWN, UP, Slope
from bann_desktop.support.errors import UserError

_OPEN_ENDS = {"up": UP, "down": DOWN}
_TIMES = ("×", "*", "x")
_SUFFIXES = {PERCENT: re.compile("%$"), ODDS: re.compile("points?$", re.IGNORECASE)}


def parse_amount(scale: Scale, text: str, style: NumberStyle) -> float:
    """A factor of 1.15 is typed as `15`, `15%` or `×1.15`, and points as `12` or `12 points`."""
    text = text.strip()
    if scale.is_linear:
        return style.for_target.parse(text)
    if scale is PERCENT and text.lower().startswith(_TIMES):
        amount = style.parse(text[1:])
    else:
        amount = scale.amount_read_as(style.parse(_SUFFIXES[scale].sub("", text)))
    require_amount(amount, scale)
    return amount


def parse_start(formula: Formula, text: str, style: NumberStyle) -> float:
    return parse_amount(ODDS, text, style) if formula.scale is ODDS else style.for_target.parse(text)


def parse_date(text: str) -> float:
    try:
        return to_seconds(datetime.fromisoformat(text.strip()))
    except ValueError:
        raise UserError(f'"{text.strip()}" is not a date. Type one like 2024-03-31.') from None


def parse_value(column: str, text: str, is_date: bool, style: NumberStyle) -> float:
    return parse_date(text) if is_date else style.for_column(column).parse(text)


def slope_ends(slope: Slope, style: NumberStyle) -> tuple[str, str]:
    """The slope's two ends as they are typed: a plain product has neither, and an open end is `up` or `down`."""
    if slope.origin is None:
        return "", ""
    origin, *end = (value_words(slope.column, cut, slope.is_date, style) for cut in slope.cuts)
    return origin, end[0] if end else "up" if slope.rises else "down"


def with_typed_origin(slope: Slope, text: str, style: NumberStyle) -> Slope:
    if not text.strip():
        return replace(slope, origin=None, end=UP)
    return replace(slope, origin=parse_value(slope.column, text, slope.is_date, style))


def with_typed_end(slope: Slope, text: str, style: NumberStyle) -> Slope:
    """An empty end is open. A plain product that is given an end starts from 0."""
    word = text.strip().lower() or ("up" if slope.rises else "down")
    end = _OPEN_ENDS.get(word) or parse_value(slope.column, text, slope.is_date, style)
    return replace(slope, origin=0.0 if slope.origin is None else slope.origin, end=end)
