"""The misses by category, band or month."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import Figure
from bann_desktop.explain.figures.groups import Groups, by_band, by_level, by_part, by_period
from bann_desktop.explain.figures.misses import Misses, lean_words
from bann_desktop.model.dates import Part, date_text
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Floats, Ints

_FEWEST_ROWS = 10  # A smaller group is not singled out while there are larger ones.
_ROUNDING_NOISE = 1e-9
_LATELY = 4  # The latest one in this many periods...
_FEWEST_LATE_PERIODS = 3  # ...or this many, if that is more.


@dataclass(frozen=True)
class Grouping:
    """A category column's levels, a number's bands, or a date's periods or `part`."""

    column: str
    part: Part | None = None

    def __str__(self) -> str:
        return self.column if self.part is None else f"{self.column} ({self.part} only)"


@dataclass(frozen=True, eq=False)
class GroupMisses(Figure):
    target: str
    grouping: Grouping
    names: tuple[str, ...]
    periods: Floats | None  # As in `Groups`.
    counts: Ints
    typical: Floats  # Mean absolute miss.
    leans: Floats  # Mean miss: negative where predictions run low.


def group_misses(misses: Misses, grouping: Grouping, style: NumberStyle) -> GroupMisses:
    whole = misses.table[grouping.column]
    column, sizes = whole.take(misses.rows), np.abs(misses.values)
    if column.kind is Kind.CATEGORY:
        groups = by_level(column, sizes, style)
    elif column.kind is Kind.NUMBER:
        groups = by_band(column, style)
    else:
        groups = by_part(column, grouping.part) if grouping.part else by_period(column)
    typical = groups.means(sizes)
    sentence = _lately(groups, misses.values, style) or _worst(groups, typical, misses, grouping, style)
    caption = (
        "Wide grey bars are the typical miss. Narrow bars are the average miss: negative where predictions run low. "
        f"Over {style.count(int(groups.counts.sum()), misses.noun)}."
    )
    if undated := int(np.count_nonzero(groups.codes < 0)):
        caption += f" Left out for having no date: {style.count(undated, 'row')}."
    if groups.periods is not None and (latest := np.nanmax(whole.values)) >= groups.periods[-1, 1]:
        caption += f" The table's latest rows, up to {date_text(latest)}, are not among them."
    leans = groups.means(misses.values)
    leans[np.abs(leans) < _ROUNDING_NOISE * typical] = 0
    return GroupMisses(
        sentence, caption, misses.target, grouping, groups.names, groups.periods, groups.counts, typical, leans
    )


def _lately(groups: Groups, misses: Floats, style: NumberStyle) -> str:
    if groups.periods is None:
        return ""
    count = len(groups.names)
    first = max(count - max(count // _LATELY, _FEWEST_LATE_PERIODS), 0)
    late = misses[groups.codes >= first]
    if not (lean := lean_words(late)):
        return ""
    when = f"from {groups.names[first]} to {groups.names[-1]}" if count > 1 else f"in {groups.names[0]}"
    return (
        f"Predictions run {lean} lately: by {style.rounded(abs(float(late.mean())))} on average {when}. "
        "A formula is a staircase, so it does not follow a trend past the rows that it was fitted on."
    )


def _worst(groups: Groups, typical: Floats, misses: Misses, grouping: Grouping, style: NumberStyle) -> str:
    overall = style.rounded(float(np.abs(misses.values).mean()))
    if len(groups.names) == 1:
        return f"{grouping} puts all of these rows in one group, whose typical miss is ±{overall}."
    if not typical.any():
        return "Every prediction is exactly right."
    counts = groups.counts
    worst = int(np.where(counts >= min(_FEWEST_ROWS, counts.max()), typical, -1).argmax())
    among = f"Among groups of {_FEWEST_ROWS} rows or more, the" if typical[worst] < typical.max() else "The"
    where = f'for {grouping} "{groups.names[worst]}"' if groups.periods is None else f"in {groups.names[worst]}"
    theirs = misses.values[groups.codes == worst]
    sentence = (
        f"{among} typical miss is largest {where}: "
        f"±{style.rounded(float(typical[worst]))} over {style.count(len(theirs), 'row')}, against ±{overall} overall."
    )
    if lean := lean_words(theirs):
        sentence += f" Predictions there run {lean}, by {style.rounded(abs(float(theirs.mean())))} on average."
    return sentence
