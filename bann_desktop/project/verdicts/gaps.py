"""The gap between two groups with other things equal, in sentences that claim no more than that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np

from bann_desktop.data.checks.lone_columns import name_words
from bann_desktop.explain.figures.bridges import BridgeEnd, gap_bridge
from bann_desktop.explain.figures.figure import Basis
from bann_desktop.explain.figures.waterfalls import Waterfall
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.calculated import needed_definitions
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import MINUS, PLAIN, NumberStyle, places_for
from bann_desktop.model.table import Column, Kind, commonest, fold
from bann_desktop.model.words import listed, quoted, some_listed
from bann_desktop.project.report import Cells, GroupPair
from bann_desktop.project.setup import Setup
from bann_desktop.project.verdicts.headline import difference_words
from bann_desktop.support.arrays import Bools
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.certainty.gap import Gap, measure_gap

_FEWEST_ROWS = 5
_MOST_GROUPS = 50
MOST_WITHIN = 12
_MOST_NAMED = 8
_MOST_IN_SMALL_PRINT = 30
_MOST_SUGGESTED = 4
_ONLY_JUST = 0.2  # A range that ends within this share of the gap from zero could reach zero by another method.
_PAY, _SEX = {"salary", "salaries", "pay", "wage", "wages", "earnings", "compensation"}, {"sex", "gender", "female"}


@dataclass(frozen=True, eq=False)
class GroupGap:
    setup: Setup
    groups: GroupPair
    accounted_for: tuple[str, ...]
    gap: Gap
    within: dict[str, Gap | None]  # For each level of `groups.within`; None where a group has too few rows.

    def adjusted_sentence(self, style: NumberStyle) -> str:
        target, estimate = self.setup.require_target(), self.gap.estimate
        subject, (column, first, second) = target.kind.mean_name(target, style), self._names(style)
        sides = f"where {column} is {first} than where it is {second}"
        if estimate is None:
            return (
                f"No like-for-like gap can be given: no rows where {column} is {first} are like any where it is "
                f"{second}."
            )
        others = self._unnamed
        named = [style.name(name) for name in self.accounted_for if name not in others]
        held = listed([*named, style.count(len(others), "other column")] if others else named)
        alike = f"With {held} held equal" if held else "Over these rows"
        return f"{alike}, {subject} is {self._difference(estimate, style)} {sides}."

    def range_sentence(self, style: NumberStyle) -> str:
        adjusted, estimate = self.gap.adjusted, self.gap.estimate
        if adjusted is None or estimate is None:
            return ""
        low, high = (self._difference(end, style) for end in (adjusted.low, adjusted.high))
        if adjusted.includes_no_effect:
            meaning = "so these rows neither show a gap nor rule one out"
        elif min(abs(adjusted.low), abs(adjusted.high)) < _ONLY_JUST * abs(estimate):
            meaning = "so the evidence for a gap is not strong"
        else:
            meaning = "so chance alone is unlikely to explain it"
        return f"It could be anywhere from {low} to {high} (95% range), {meaning}."

    @property
    def _unnamed(self) -> Sequence[str]:
        """The columns held equal that the first sentence only counts. One is as soon named."""
        others = self.accounted_for[_MOST_NAMED:]
        return others if len(others) > 1 else ()

    def sentences(self, style: NumberStyle) -> str:
        first, second = (style.count(count, "row") for count in self.gap.rows)
        raw = f"With nothing held equal, it is {self._difference(self.gap.raw, style)} ({first} against {second})."
        return " ".join(filter(None, (self.adjusted_sentence(style), self.range_sentence(style), raw)))

    def cautions(self, style: NumberStyle) -> tuple[str, ...]:
        gap, cautions = self.gap, []
        if gap.hardly_overlap:
            cautions.append(
                f'The groups hardly overlap: the other columns, above all "{gap.most_telling}", nearly tell which '
                "group a row is in. Few rows can be compared like for like, so do not rely on the adjusted gap."
            )
        if gap.rows_used < sum(gap.rows):
            cautions.append(f"The adjusted gap is from a random sample of {style.count(gap.rows_used, 'row')}.")
        return tuple(cautions)

    def disclaimer(self, style: NumberStyle) -> str:
        column, _, second = self._names(style)
        shares = f"Percentages are of the average where {column} is {second}. " if self._has_shares else ""
        others = [*map(style.name, self._unnamed)]
        held = f"Also held equal: {some_listed(others, _MOST_IN_SMALL_PRINT)}. " if others else ""
        return (
            f"{held}{shares}The like-for-like gap is from a regression that allows for curved and joint effects. It "
            "does not show a cause. What the table lacks is not held equal, and holding equal a column that "
            f"{column} itself affects hides a part of the gap."
        )

    def beside(self, formula: Formula, style: NumberStyle) -> str:
        """Empty unless the formula has an amount of its own for the groups, which could read as a second answer."""
        if self.groups.column not in formula.columns or self.gap.estimate is None:
            return ""
        return (
            f"The formula's own amount for {self._names(style)[0]} differs from the like-for-like gap, since it holds "
            "equal only the few columns that help it to predict."
        ) + " The gap is the figure to quote." * (not self.gap.hardly_overlap)

    def cells(self, style: NumberStyle) -> Cells:
        """For all the rows, and within each level."""

        def line(name: str, gap: Gap | None) -> tuple[str, ...]:
            if gap is None:
                return name, "too few", "–", "–", "–"
            raw, adjusted = (self._in_full(size, gap, style) for size in (gap.raw, gap.estimate))
            ends = (gap.adjusted.low, gap.adjusted.high) if gap.adjusted else ()
            range_words = " to ".join(self._signed(end, style) for end in ends) or "–"
            return name, " / ".join(map(style.exact, gap.rows)), raw, adjusted, range_words

        rows = f"Rows, {' / '.join(self._names(style)[1:])}"
        headings = style.name(self.groups.within or ""), rows, "Raw gap", "Like for like", "95% range"
        return Cells(headings, tuple(starmap(line, [("All", self.gap), *self.within.items()])), (1, 2, 3, 4))

    def figure(self, explainer: Explainer, style: NumberStyle) -> Waterfall | None:
        """From the second group's average to the first's."""
        gap, (column, *names), table = self.gap, self._names(style), explainer.background.emptied()
        first, second = (f"{column}: {name}" for name in names)
        if gap.estimate is None:
            return None
        averages = gap.second_average, gap.second_average + gap.raw
        start, end = (BridgeEnd(name, table, None, mean) for name, mean in zip((second, first), averages, strict=True))
        return gap_bridge(explainer.reading, (start, end), gap.estimate, style)

    def _names(self, style: NumberStyle) -> tuple[str, str, str]:
        column, first, second = self.groups.column, self.groups.first, self.groups.second
        said = {"0": "no", "1": "yes"} if style.wording(column).is_flag else {}
        return style.name(column), said.get(first, first), said.get(second, second)

    @property
    def _has_shares(self) -> bool:
        target = self.setup.require_target()
        return target.kind.has_units and not np.any(target.values < 0)

    def _signed(self, size: float, style: NumberStyle) -> str:
        words = self._size(size, style).replace("percentage points", "% pts")
        return ("+" if size > 0 else MINUS if size else "") + words

    def _size(self, size: float, style: NumberStyle) -> str:
        """Small amounts all have the same decimal places."""
        kind, numerals = self.setup.require_target().kind, style.for_target.aligned(np.array([self.gap.raw]))
        if not kind.has_units:
            return f"{style.fixed(100 * abs(size), places_for(100 * self.gap.raw, 2) or 1)} percentage points"
        if numerals.places:
            return replace(numerals, style=style.for_target)(abs(size))
        return difference_words(kind.measure, size, style, signed=False)

    def _in_full(self, size: float | None, gap: Gap, style: NumberStyle) -> str:
        if size is None:
            return "–"
        if not (self._has_shares and gap.second_average):
            return self._signed(size, style)
        return f"{self._signed(size, style)} ({style.signed(100 * size / gap.second_average, 2)}%)"

    def _difference(self, size: float, style: NumberStyle) -> str:
        words = self._size(size, style)
        if self._has_shares and self.gap.second_average:
            words += f" ({style.rounded(abs(100 * size / self.gap.second_average), 2)}%)"
        return f"{words} {'lower' if size < 0 else 'higher'}"


def pair_in_question(setup: Setup, asked: GroupPair | None) -> GroupPair | None:
    """The pair that was asked about, if the table still has it. A study of pay is taken to be asking about sex."""
    names = group_names(setup.table[asked.column]) if asked and asked.column in setup.readable else ()
    if asked and asked.first in names and asked.second in names:
        return asked if asked.within is None or asked.within in setup.readable else replace(asked, within=None)
    if not _PAY.intersection(name_words(setup.target_name or "")) or setup.folds.series:
        return None
    column = next((name for name in setup.inputs if _SEX.intersection(name_words(name))), None)
    if column is None or not (names := group_names(setup.table[column])):
        return None
    commonest, next_commonest = names[:2]
    if fold(commonest)[0] in "fw":  # The gap is usually given for women, against men.
        return GroupPair(column, commonest, next_commonest)
    return GroupPair(column, next_commonest, commonest)


def held_equal_on_offer(setup: Setup, column: str) -> tuple[str, ...]:
    """The other inputs, without those that are calculated from this column."""
    others = {name: needed_definitions(setup.definitions, [name]) for name in setup.inputs if name != column}
    return tuple(name for name, definitions in others.items() if not any(column in one.reads for one in definitions))


def group_names(column: Column) -> tuple[str, ...]:
    """A column's values, the commonest first, if they are few enough to be groups."""
    if column.kind is Kind.CATEGORY:
        names, counts = column.levels, column.level_counts()
    elif column.kind is Kind.NUMBER:
        values, counts = np.unique(column.values[~column.blank], return_counts=True)
        if len(values) > _MOST_GROUPS:  # It measures something, and does not name groups.
            return ()
        names = tuple(map(NumberStyle(group="").exact, values))
    else:
        return ()
    large = commonest(counts, _FEWEST_ROWS)
    return () if len(large) < 2 else tuple(names[code] for code in large[:_MOST_GROUPS])


def compare_groups(setup: Setup, groups: GroupPair, progress: Progress = SILENT) -> GroupGap:
    """Over every row that has a target, holding the other inputs equal."""
    target, column = setup.require_target(), setup.table[groups.column]
    if column.name == target.name:
        raise UserError(f'"{column.name}" is the column to predict. Choose another column for the groups.')
    first, second = (members_of(column, name) & ~np.isnan(target.values) for name in (groups.first, groups.second))
    if fold(groups.first) == fold(groups.second) or (first & second).any():
        raise UserError("Choose two different groups.")
    for name, members in ((groups.first, first), (groups.second, second)):
        if (count := int(np.count_nonzero(members))) < _FEWEST_ROWS:
            usual = listed(quoted(group_names(column)[:_MOST_SUGGESTED]))
            raise UserError(
                f'"{column.name}" is "{name}" in {PLAIN.count(count, "row")} with a target, and a group needs at '
                f"least {_FEWEST_ROWS}." + (f" Its commonest values are {usual}." if usual else "")
            )
    others = tuple(name for name in held_equal_on_offer(setup, column.name) if name not in groups.left_free)

    def gap_among(members: Bools, progress: Progress) -> Gap | None:
        if min(np.count_nonzero(side & members) for side in (first, second)) < _FEWEST_ROWS:
            return None
        rows = np.flatnonzero((first | second) & members)
        held, clusters = setup.table.select(others).take(rows), setup.folds.clusters_of(rows)
        return measure_gap(held, target.alone.take(rows), first[rows], clusters, progress)

    gap, within = gap_among(first | second, progress), {}
    assert gap is not None
    if groups.within is not None:
        style = setup.style(PLAIN)
        rows = np.flatnonzero(first | second)
        levels = Basis(groups.within).groups(setup.table[groups.within].take(rows), style, bands=4)
        for code in np.sort(np.argsort(-levels.counts, kind="stable")[:MOST_WITHIN]).tolist():
            members = np.isin(np.arange(setup.table.rows), rows[levels.codes == code])
            within[levels.names[code]] = gap_among(members, progress.unreported())
    return GroupGap(setup, groups, others, gap, within)


def members_of(column: Column, name: str) -> Bools:
    if column.kind is Kind.DATE:
        raise UserError(f'"{column.name}" holds dates. Compare two categories, or two values of a number.')
    return column.is_one_of([name]) if column.kind is Kind.CATEGORY else column.values == PLAIN.parse(name)
