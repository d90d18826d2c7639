"""The card in words and cells, alike in the window, on the clipboard and in the report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import Protocol

import numpy as np

from bann_desktop.explain.card.rate_card import Band, Block, Card, Net, Tally
from bann_desktop.explain.probes import parts_reading
from bann_desktop.model.conditions import Blank
from bann_desktop.model.decimals import round_significant, significant_digits
from bann_desktop.model.editing.parts import unit_text
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Shape
from bann_desktop.model.scale import ODDS, Scale
from bann_desktop.model.words import closing_lines, listed, shape_words, slope_words, unit_words, value_words


class Interval(Protocol):
    """A 95% range of an effect on the score."""

    @property
    def low(self) -> float: ...

    @property
    def high(self) -> float: ...

    @property
    def includes_no_effect(self) -> bool: ...


Ranges = Callable[[Net], Interval | None]

DOUBT = "?"  # Marks a range that includes no effect.
DOUBT_NOTE = f"{DOUBT} marks an amount that could be zero."
_STRAY_NOTE = "A range is around the exact best fit, so a rounded, shrunk or typed amount can lie outside it."
_TOO_FEW = "too few"  # Rows, whose own values a figure would all but give away.
_SHOWN_DIGITS, _MOST_START_DIGITS = 3, 10
_SLIGHT = 0.005  # A share of the rows.
_COLUMN, _RATE, _PER = "Column", "Rate", "Counted"
_RANGE = ("95% low", "95% high", "Includes no effect")


class CardHeading(StrEnum):
    BAND = "Band"
    EFFECT = "Effect"
    RELATIVITY = "Relativity"
    RANGE = "95% range"
    ROWS = "Rows"
    EXPOSURE = "Exposure"
    ACTUAL = "Actual"
    PREDICTED = "Predicted"
    RATIO = "A/E"


@dataclass(frozen=True)
class AnswerHeading:
    """Not a string, since an answer may be called as another heading is."""

    answer: str

    def __str__(self) -> str:
        return self.answer


Heading = CardHeading | AnswerHeading


def is_wordy(heading: Heading) -> bool:
    return isinstance(heading, AnswerHeading) or heading in (CardHeading.BAND, CardHeading.EFFECT)


def headings(card: Card, *, with_ranges: bool = False) -> list[Heading]:
    formula = card.formula
    if formula.among:
        return [CardHeading.BAND, *map(AnswerHeading, formula.among), CardHeading.ROWS]
    shown: list[Heading] = [CardHeading.BAND, CardHeading.EFFECT]
    if formula.exposure and formula.scale.relativity(0.0) is not None:
        shown.append(CardHeading.RELATIVITY)
    if with_ranges:
        shown.append(CardHeading.RANGE)
    shown.append(CardHeading.ROWS)
    if formula.exposure:
        checks = (CardHeading.PREDICTED, CardHeading.RATIO) if card.has_ratios else ()
        return [*shown, CardHeading.EXPOSURE, CardHeading.ACTUAL, *checks]
    return [*shown, CardHeading.ACTUAL, CardHeading.PREDICTED]


def brief_headings(card: Card) -> list[Heading]:
    """A rate has so many figures that they would leave its effects no room. Its exposure and A/E tell the rest."""
    left_out = (CardHeading.ROWS, CardHeading.PREDICTED) if card.formula.exposure else ()
    return [heading for heading in headings(card, with_ranges=True) if heading not in left_out]


def net_amount(formula: Formula, net: Net) -> float:
    """The net effect as the formula would print an amount: exact where that is short, and otherwise to a few digits."""
    if net.only_rule is not None:
        return formula.rules[net.only_rule].amount
    return formula.scale.net_amount(net.effect, formula.places)


def net_words(formula: Formula, net: Net, style: NumberStyle) -> str:
    return formula.scale.amount_words(net_amount(formula, net), style)


def effect_text(formula: Formula, block: Block, band: Band, style: NumberStyle) -> str:
    """`+15%`, or inside a slope, `+10%, and +2.6% for each 100 above 720`."""
    step = net_words(formula, band.step, style)
    if band.rate is None:
        return step
    rate = net_words(formula, band.rate, style)
    if (index := band.rate.only_rule) is not None and band.step.rules == (index,) and not block.base:
        # The band lies partway along one slope and has no other effect, so that slope's own words say it all.
        return f"{rate} {_along(block, replace(band, slope=formula.rules[index].slope), style)}"
    rate = f"{rate} {_along(block, band, style)}"
    return f"{step}, and {rate}" if band.step.effect else rate


def band_for(formula: Formula, band: Band) -> Band:
    """With the effects that this formula's answer in view gets from the same rules."""
    effects = np.array([rule.effect for rule in formula.rules])
    step, rate = (net and replace(net, effect=float(net.contrast @ effects)) for net in (band.step, band.rate))
    return replace(band, step=step or band.step, rate=rate)


def _points_text(formula: Formula, band: Band, style: NumberStyle) -> str:
    """`+15`, or inside a slope, `+10, then +2.6 per 100`."""
    step = style.signed(net_amount(formula, band.step))
    if band.rate is None or band.slope is None or not band.rate.effect:
        return step
    unit = band.slope.period or unit_text(band.slope, style).removeprefix("1 ").removeprefix("× ")
    rate = f"{style.signed(net_amount(formula, band.rate))} per {'unit' if unit == '1' else unit}"
    return f"{step}, then {rate}" if band.step.effect else rate


def range_text(scale: Scale, found: Interval | None, style: NumberStyle, *, of_rate: bool) -> str:
    """`+1.9% to +3.3%`, with a mark where it includes no effect."""
    if found is None:
        return ""
    text = scale.effects_between(found.low, found.high, style) + (" each" if of_rate else "")
    return f"{text} {DOUBT}" if found.includes_no_effect else text


def range_notes(ranges: Iterable[tuple[float, Interval | None]]) -> list[str]:
    """What a reader must know of these effects, each with its range."""
    known = [(effect, found) for effect, found in ranges if found]
    notes = [DOUBT_NOTE] * any(found.includes_no_effect for _, found in known)
    return notes + [_STRAY_NOTE] * any(not found.low <= effect <= found.high for effect, found in known)


def band_cells(
    card: Card, block: Block, band: Band, style: NumberStyle, ranges: Ranges | None = None
) -> dict[Heading, str]:
    formula = card.formula
    cells: dict[Heading, str] = {CardHeading.BAND: band.label}
    if formula.among:
        if band.slope and not block.subject:  # No heading names its column.
            cells[CardHeading.BAND] = shape_words(Shape(band.condition, band.slope), style)
        cells |= {
            AnswerHeading(str(one.positive)): _points_text(one, band_for(one, band), style) for one in formula.by_answer
        }
        return cells | tally_cells(formula, band.tally, style)
    cells[CardHeading.EFFECT] = effect_text(formula, block, band, style)
    if (relativity := formula.scale.relativity(band.net.effect)) is not None:
        cells[CardHeading.RELATIVITY] = style.fixed(relativity, 3)
    if ranges and band.net.rules:
        cells[CardHeading.RANGE] = range_text(formula.scale, ranges(band.net), style, of_rate=band.rate is not None)
    return cells | tally_cells(formula, band.tally, style)


def start_amount(card: Card) -> float:
    if not card.based:
        return card.formula.start
    scale = card.formula.scale
    start = round_significant(scale.amount(scale.effect(card.formula.start) + card.based), _MOST_START_DIGITS)
    return start if significant_digits(start) < _MOST_START_DIGITS - 1 else round_significant(start, _SHOWN_DIGITS + 1)


def base_sentence(card: Card, style: NumberStyle) -> str:
    bases = [
        f"{block.title} is {value_words(block.subject.column, block.base.value, False, style)}"
        for block in card.blocks
        if block.subject and block.base
    ]
    sentence = f"The card starts from a typical row, where {listed(bases)}." if bases else ""
    runs_both_ways = any(band.pivot is not None for block in card.blocks for band in block.bands)
    return sentence + " A step the other way from there has the reverse effect." * runs_both_ways


def start_cells(card: Card, style: NumberStyle) -> dict[Heading, str]:
    words = card.formula.scale.start_words(start_amount(card), style)
    start: dict[Heading, str] = {CardHeading.BAND: "Start", CardHeading.EFFECT: words}
    start |= zip(map(AnswerHeading, card.formula.among), map(style.exact, card.formula.starts), strict=False)
    return start | tally_cells(card.formula, card.overall, style)


def with_untold_blanks(card: Card) -> Formula:
    """With only the stand-ins that a reader needs. Where a blank has a rule of its own, its band is the net of both."""
    formula = card.formula
    alone = (block.subject.column for block in card.blocks if block.subject and not block.is_also_combined)
    told = {name for name in alone if _has_own_blank_rule(formula, name)}
    return formula.with_stand_ins({name: value for name, value in formula.stand_ins if name not in told})


def _has_own_blank_rule(formula: Formula, name: str) -> bool:
    return any(isinstance(part, Blank) for part in parts_reading(formula, name))


def closing_cells(card: Card, style: NumberStyle) -> list[dict[Heading, str]]:
    lines = closing_lines(with_untold_blanks(card), style).items()
    return [{CardHeading.BAND: heading, headings(card)[1]: words} for heading, words in lines]


def tally_cells(formula: Formula, tally: Tally, style: NumberStyle) -> dict[Heading, str]:
    """With an exposure, actual and predicted are totals; otherwise they are averages."""
    cells: dict[Heading, str] = {CardHeading.ROWS: style.exact(tally.rows)}
    if formula.exposure and tally.rows:
        cells[CardHeading.EXPOSURE] = style.total(tally.weight)
    if tally.actual is None or tally.predicted is None:
        return cells | ({CardHeading.ACTUAL: _TOO_FEW} if tally.rows else {})
    if formula.exposure is None:
        actual, predicted = (formula.scale.prediction_words(one, style) for one in (tally.actual, tally.predicted))
        return cells | {CardHeading.ACTUAL: actual, CardHeading.PREDICTED: predicted}
    return cells | {
        CardHeading.ACTUAL: style.total(tally.actual_total),
        CardHeading.PREDICTED: "–" if tally.actual_over_expected is None else style.total(tally.expected_total),
        CardHeading.RATIO: style.fixed(tally.actual_over_expected, 2),
    }


def chance_cells(card: Card, style: NumberStyle) -> list[tuple[str, str]]:
    return [(style.exact(points), style.percent(chance)) for points, chance in card.chances]


def card_cells(card: Card, style: NumberStyle, ranges: Ranges) -> list[list[str]]:
    """The whole card for a spreadsheet: the column's name is on every row, and each number has a cell to itself."""
    formula, scale = card.formula, card.formula.scale
    figure = partial(scale.amount_figure, style=style if card.chances else style.uncaptioned)

    def cells_of(block: Block, band: Band) -> dict[str | Heading, str]:
        cells: dict[str | Heading, str] = {_COLUMN: block.title}
        cells |= band_cells(card, block, band, style).items()
        cells[CardHeading.EFFECT] = figure(net_amount(formula, band.step))
        if band.rate:
            cells |= {_RATE: figure(net_amount(formula, band.rate)), _PER: _along(block, band, style)}
        if band.net.rules and (found := ranges(band.net)):
            ends = [figure(scale.amount(end), digits=_SHOWN_DIGITS) for end in (found.low, found.high)]
            ends = ends[:: scale.shown_sign(style)]
            cells |= zip(_RANGE, (*ends, "yes" if found.includes_no_effect else "no"), strict=True)
        return cells

    start: dict[str | Heading, str] = dict(start_cells(card, style).items())
    if card.chances:  # The start is then the first of the points to add up.
        start[CardHeading.EFFECT] = style.signed(ODDS.shown_total(formula.start, style))
    rows = [start, *(cells_of(block, band) for block in card.blocks for band in block.listed_bands)]
    rows += [dict(cells.items()) for cells in closing_cells(card, style)]
    slopes = (_RATE, _PER) if any(_RATE in row for row in rows) else ()
    label, effect, *others = headings(card)
    shown: list[str | Heading] = [_COLUMN, label, effect, *(() if formula.among else (*slopes, *_RANGE)), *others]
    table = [[*map(str, shown)], *([row.get(heading, "") for heading in shown] for row in rows)]
    if card.chances:
        table += [[], [ODDS.total_name(style), "Chance"], *map(list, chance_cells(card, style))]
    return table


def _along(block: Block, band: Band, style: NumberStyle) -> str:
    if band.slope is None:
        return ""
    if band.pivot is None:
        return slope_words(band.slope, style, named=block.subject is None)
    pivot = value_words(band.slope.column, band.pivot, False, style)
    return f"for each {unit_words(band.slope, style)} {'above' if band.slope.rises else 'below'} {pivot}"


def telling_bands(card: Card, block: Block) -> list[Band]:
    """For a card that is sent: without the bands that `how_to_read` and the closing lines speak for."""
    bands, formula = list(block.listed_bands), card.formula
    if block.subject is None:
        return bands
    if formula.among:  # Such a card has no averages, so a band with no points says nothing.
        bands = [band for band in bands if band.rules]
    filled = [band for band in bands if not isinstance(band.condition, Blank)]
    ends = (filled[:2], filled[:-3:-1]) if len(filled) > 1 else ()
    idle = [end for end, inner in ends if card.overall.rows and _only_carries_on(card, end, inner)]
    if block.subject.column in formula.active_stand_ins and not _has_own_blank_rule(formula, block.subject.column):
        bands = filled
    return [band for band in bands if band not in idle]


def _only_carries_on(card: Card, end: Band, inner: Band) -> bool:
    """Whether it is just where a slope has ended, with too few rows for its figure to be worth a reader's alarm."""
    steps, before = ({at for at in band.rules if not card.formula.rules[at].slope} for band in (end, inner))
    is_slight = end.tally.rows < _SLIGHT * card.overall.rows and steps == before
    return bool(inner.rate) and not end.rate and (is_slight or not end.tally.rows)


def how_to_read(card: Card, style: NumberStyle) -> str:
    sentences = [card.formula.words.reading_card, base_sentence(card, style)]
    if card.formula.exposure:
        sentences.append(f"That gives {card.formula.outcome.said(style).title}.")
    if any(rule.slope for rule in card.formula.active_rules):
        sentences.append(card.formula.words.reading_slopes)
    if any(band.rate for block in card.blocks if block.subject for band in block.bands):
        sentences.append("Outside a column's bands, its effect stays as at the nearer end.")
    sentences += [f"Under “{block.title}”, take every line that fits." for block in card.blocks if not block.subject]
    return " ".join([*filter(None, sentences), "Whatever is not listed adds nothing."])
