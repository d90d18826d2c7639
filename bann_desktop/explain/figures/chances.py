"""How good a formula is, in the figures that suit its target: here are those for chances and rates."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bann_desktop.explain.figures.figure import Figure, Pairs
from bann_desktop.explain.figures.misses import Misses, agreement, spread
from bann_desktop.model.metrics import without_noise
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.target import Quality
from bann_desktop.support.arrays import Floats, Ints

_MOST_POINTS = 500  # Enough of a curve's corners to draw it.

_MOST_BANDS = 10
_FEWEST_IN_A_BAND = 30
_FEWEST_MISJUDGED = 5  # No verdict rests on fewer rows than this.
_NOISE = 1e-6
_RANGE_SPREAD = 1.96  # Standard errors, for 95%.
_CLEAR_OF_CHANCE = 3  # Wider, since some band of ten is outside its 95% range four times in ten.


@dataclass(frozen=True, eq=False)
class Gains(Figure):
    """Taking a share of the rows from the top catches a share of the yeses."""

    yeses: str  # What the "yes" rows are called.
    taken: Floats
    caught: Floats
    rate: float  # The share of all rows that are yeses, at which a perfect ranking has caught them all.


def accuracy_figures(misses: Misses, style: NumberStyle) -> list[Figure]:
    """Rows that all have one answer cannot be ranked."""
    qualities, figures = misses.truth.kind.qualities, list[Figure]()
    if Quality.SIZE_OF_MISSES in qualities:
        first = agreement if misses.errors.lifts is None else lift
        figures += first(misses, style), spread(misses, style)
    if Quality.RANKING in qualities and misses.ranked.has_both_answers:
        figures.append(lift(misses, style))
    if Quality.CALIBRATION in qualities:
        figures.append(calibration(misses, style))
    return figures


def gains(misses: Misses, style: NumberStyle) -> Gains:
    ranked, yeses = misses.ranked, misses.formula.outcome.yes_rows
    tenth, half = (style.percent(ranked.caught_in_top(share)) for share in (0.1, 0.5))
    corners = len(ranked.taken)
    points = np.unique(np.linspace(0, corners - 1, min(corners, _MOST_POINTS)).round().astype(np.intp))
    return Gains(
        f"The top tenth holds {tenth} of the {yeses}, and the top half {half}.",
        f"The dashed line is picking at random, and the faint one a perfect ranking. {misses.scope(style)}",
        yeses,
        ranked.taken[points],
        ranked.yeses[points] / ranked.yeses[-1],
        ranked.rate,
    )


def lift(misses: Misses, style: NumberStyle) -> Pairs:
    """For a chance or a rate."""
    (actual, predicted), overall = misses.ranked.tenths(), misses.ranked.rate
    words = partial(misses.truth.kind.level_words, style=style)
    quantity = misses.truth.kind.mean_name(misses.truth, style)
    sentence = (
        f"In the tenth of the {misses.noun}s that the formula ranks highest, {quantity} is {words(actual[0])}: "
        f"{style.fixed(actual[0] / overall, 1)} times their average of {words(overall)}. "
        f"In the lowest, it is {words(actual[-1])}."
    )
    return Pairs(
        sentence,
        f"Each figure is the tenth's actual value, and its multiple of the overall average. {misses.scope(style)}",
        "Actual and expected, by tenth",
        "Tenth, by prediction",
        misses.target(style),
        style.for_shares if misses.answers else style.for_target,
        ("Highest", *map(str, range(2, 10)), "Lowest"),
        actual,
        predicted,
        tuple(f"{words(one)} ({style.fixed(one / overall, 1)} ×)" for one in actual.tolist()),
    )


@dataclass(frozen=True, eq=False)
class Calibration(Figure):
    """Each array has an entry per band, the lowest first."""

    yeses: str
    counts: Ints
    predicted: Floats
    actual: Floats
    lows: Floats  # The 95% range of `actual`.
    highs: Floats


def calibration(misses: Misses, style: NumberStyle) -> Calibration:
    bands, weights, yeses = _bands(misses.predicted), misses.weights, misses.formula.outcome.yes_rows
    totals = np.bincount(bands, weights)
    predicted, actual = (np.bincount(bands, weights * side) / totals for side in (misses.predicted, misses.actual))
    sizes = totals**2 / np.bincount(bands, weights**2)  # Unequal weights tell as much as this many equal rows.
    least, most = _wilson_range(actual, sizes, _CLEAR_OF_CHANCE)
    overshoots = np.abs(predicted - predicted.clip(least, most))
    overshoots[np.abs(predicted - actual) * sizes < _FEWEST_MISJUDGED] = 0
    is_off = bool(overshoots.max() > _NOISE)
    band = int(np.argmax(np.abs(predicted - actual) * (overshoots > _NOISE))) if is_off else len(totals) - 1
    example = f"of the rows given about {style.percent(predicted[band])}, {style.percent(actual[band])} were {yeses}"
    if is_off:
        sentence = f"Some chances run {'low' if predicted[band] < actual[band] else 'high'}: {example}."
    else:
        sentence = f"No band is clearly off: {example}."
    caption = (
        "Each dot is a band of rows, with the 95% range of its share. A chance that is right lies on the dashed line. "
        + misses.scope(style)
    )
    lows, highs = _wilson_range(actual, sizes, _RANGE_SPREAD)
    return Calibration(sentence, caption, yeses, np.bincount(bands), predicted, actual, lows, highs)


def _bands(predicted: Floats) -> Ints:
    """Each row's band, numbered with no gaps. Bands cover the chances evenly, and one with few rows joins the next.

    Evenly is on the arcsine scale, where they narrow toward 0 and 1 as a share's noise does.
    """
    angles = np.arcsin(np.sqrt(without_noise(predicted).clip(0, 1)))
    steps = np.searchsorted(np.linspace(angles.min(), angles.max(), _MOST_BANDS + 1)[1:-1], angles)
    bands, band, held, left = [], 0, 0, len(steps)
    for count in np.bincount(steps).tolist():
        if min(held, left) >= _FEWEST_IN_A_BAND:
            band, held = band + 1, 0
        bands.append(band)
        held, left = held + count, left - count
    return np.asarray(np.take(bands, steps))


def _wilson_range(shares: Floats, sizes: Floats, spread: float) -> tuple[Floats, Floats]:
    """Unlike the usual range, this one is sound for shares near 0 and 1."""
    correction = spread**2 / sizes
    middle = (shares + correction / 2) / (1 + correction)
    reach = np.sqrt(correction * (shares * (1 - shares)).clip(0) + correction**2 / 4) / (1 + correction)
    return (middle - reach).clip(0, 1), (middle + reach).clip(0, 1)
