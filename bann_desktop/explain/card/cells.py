"""The card in words and cells, alike in the window, on the clipboard and in the report."""

from collections.abc import Callable
from enum import StrEnum
from typing import Protocol

from bann_desktop.explain.card.bands import Band, Block, Card, Net, Tally
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import amount_words, effects_between, prediction_words, slope_words, start_words
from bann_desktop.model.scale import ODDS, PERCENT, Scale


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
_SHOWN_DIGITS = 3


class Heading(StrEnum):
    BAND = "Band"
    EFFECT = "Effect"
    RELATIVITY = "Relativity"
    RANGE = "95% range"
    ROWS = "Rows"
    EXPOSURE = "Exposure"
    ACTUAL = "Actual"
    PREDICTED = "Predicted"
    EXPECTED = "Expected"
    RATIO = "A/E"


def headings(card: Card, *, with_ranges: bool = False) -> list[Heading]:
    formula = card.formula
    shown = [Heading.BAND, Heading.EFFECT]
    if formula.exposure and formula.scale is PERCENT:
        shown.append(Heading.RELATIVITY)
    if with_ranges:
        shown.append(Heading.RANGE)
    if formula.exposure:
        return [*shown, Heading.ROWS, Heading.EXPOSURE, Heading.ACTUAL, Heading.EXPECTED, Heading.RATIO]
    return [*shown, Heading.ROWS, Heading.ACTUAL, Heading.PREDICTED]


def net_amount(formula: Formula, net: Net) -> float:
    """As the formula would print it: exact where it is a sum of printed amounts, and otherwise to a few digits."""
    scale = formula.scale
    if len(net.rules) == 1 and net.contrast.sum() == 1:
        return formula.rules[net.rules[0]].amount
    reading = scale.reading(scale.amount(net.effect))
    if scale is not PERCENT and not any(formula.rules[index].slope for index in net.rules):
        return round(reading, formula.places)
    return scale.amount_read_as(round_significant(round(reading, 12), _SHOWN_DIGITS))


def net_words(formula: Formula, net: Net, style: NumberStyle) -> str:
    return amount_words(formula.scale, net_amount(formula, net), style)


def effect_text(formula: Formula, block: Block, band: Band, style: NumberStyle) -> str:
    """`+15%`, or inside a slope, `+10%, then +2.6% for each 100 above 720`."""
    step = net_words(formula, band.step, style)
    if band.rate is None:
        return step
    rate = f"{net_words(formula, band.rate, style)} {_along(block, band, style)}"
    return f"{step}, then {rate}" if band.step.effect else rate


def range_text(scale: Scale, found: Interval | None, style: NumberStyle) -> str:
    """`+1.9% to +3.3%`, with a mark where it includes no effect."""
    if found is None:
        return ""
    return effects_between(scale, found.low, found.high, style) + (f" {DOUBT}" if found.includes_no_effect else "")


def band_cells(
    card: Card, block: Block, band: Band, style: NumberStyle, ranges: Ranges | None = None
) -> dict[Heading, str]:
    formula = card.formula
    cells = {Heading.BAND: band.label, Heading.EFFECT: effect_text(formula, block, band, style)}
    if formula.scale is PERCENT:
        cells[Heading.RELATIVITY] = style.fixed(formula.scale.amount(band.net.effect), 3)
    if ranges and band.net.rules:
        cells[Heading.RANGE] = range_text(formula.scale, ranges(band.net), style)
    return cells | tally_cells(formula, band.tally, style)


def start_cells(card: Card, style: NumberStyle) -> dict[Heading, str]:
    start = {Heading.BAND: "Start", Heading.EFFECT: start_words(card.formula, style)}
    return start | tally_cells(card.formula, card.overall, style)


def tally_cells(formula: Formula, tally: Tally, style: NumberStyle) -> dict[Heading, str]:
    """With an exposure, actual and expected are totals; otherwise they are averages."""
    cells = {Heading.ROWS: style.exact(tally.rows)}
    if tally.actual is None or tally.predicted is None:
        return cells
    if formula.exposure is None:
        actual, predicted = (prediction_words(formula.scale, one, style) for one in (tally.actual, tally.predicted))
        return cells | {Heading.ACTUAL: actual, Heading.PREDICTED: predicted}
    return cells | {
        Heading.EXPOSURE: _total(tally.weight, style),
        Heading.ACTUAL: _total(tally.actual_total, style),
        Heading.EXPECTED: _total(tally.expected_total, style),
        Heading.RATIO: style.fixed(tally.actual_over_expected, 2),
    }


def chance_cells(card: Card, style: NumberStyle) -> list[tuple[str, str]]:
    return [(style.exact(points), style.percent(chance)) for points, chance in card.chances]


def card_cells(card: Card, style: NumberStyle, ranges: Ranges | None = None) -> list[list[str]]:
    """The whole card for a spreadsheet: the column's name is on every row, and each effect is a number by itself."""
    formula = card.formula
    others = [
        one for one in headings(card, with_ranges=ranges is not None) if one not in (Heading.BAND, Heading.EFFECT)
    ]
    has_slopes = any(rule.slope for rule in formula.active_rules)
    effects = ["Points" if formula.scale is ODDS else Heading.EFFECT, *(("Then", "Per") if has_slopes else ())]

    def figure(amount: float) -> str:
        return style.signed(amount) if formula.scale is ODDS else amount_words(formula.scale, amount, style)

    def line(title: str, figures: list[str], cells: dict[Heading, str]) -> list[str]:
        padding = [""] * (len(effects) - len(figures))
        return [title, cells[Heading.BAND], *figures, *padding, *(cells.get(one, "") for one in others)]

    start = figure(formula.start) if formula.scale is ODDS else start_words(formula, style)
    table = [["Column", Heading.BAND, *effects, *others], line("", [start], start_cells(card, style))]
    for block in card.blocks:
        for band in block.bands:
            figures = [figure(net_amount(formula, band.step))]
            if band.rate:
                figures += [figure(net_amount(formula, band.rate)), _along(block, band, style)]
            table.append(line(block.title, figures, band_cells(card, block, band, style, ranges)))
    if card.chances:
        table += [[], ["Total points", "Chance"], *map(list, chance_cells(card, style))]
    return table


def _along(block: Block, band: Band, style: NumberStyle) -> str:
    return slope_words(band.slope, style, named=block.subject is None) if band.slope else ""


def _total(number: float, style: NumberStyle) -> str:
    return style.exact(round(number)) if abs(number) >= 100 else style.rounded(number)
