"""One state's formula, explained: how important each rule is, what a row comes to, and why two rows or groups differ.

Each part is worked out when it is first asked for. A row is found, and named, by its number, its ID or its date.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from bann_desktop.data.checks import Code
from bann_desktop.data.checks.lone_columns import is_named_like_id
from bann_desktop.explain.figures.bridges import BridgeEnd, bridge, bridge_by
from bann_desktop.explain.figures.figure import Basis, Groups
from bann_desktop.explain.figures.over_time import OverTime, TimeQuestion, over_time
from bann_desktop.explain.figures.profiles import Profiler
from bann_desktop.explain.figures.waterfalls import Waterfall
from bann_desktop.explain.figures.what_matters import Ranking, column_ranking
from bann_desktop.explain.shap import Explainer, Importances, Measured, ShapTable, importances
from bann_desktop.model.cell_texts import cell_text
from bann_desktop.model.dates import CALENDAR_PARTS, DAY
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scoring.decisions import Top, selected
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.words import listed
from bann_desktop.project.report import GroupPair
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError

# Measuring a rule takes a sort of the rows, and every edit asks again.
_MEASURED: WeakKeyDictionary[Setup, Measured] = WeakKeyDictionary()

_DIGITS = 4
_ROWS_TRIED = 2000

_MOST_CHOICES = 500  # The latest periods, or the largest groups.
# A period is whole if it has rows on this share of as many days as its neighbour. February has 0.9 of January's.
_WHOLE = 0.85


def id_columns(setup: Setup) -> list[str]:
    """The columns that the checks took for IDs. Those that are named like one come first."""
    names = [finding.column for finding in setup.findings if finding.code is Code.IDENTIFIER and finding.column]
    return sorted(names, key=lambda name: not is_named_like_id(name))


def naming_columns(setup: Setup | None, table: Table | None = None) -> list[str]:
    """The columns by which a person knows a row: its ID or else its place, and its date, as far as it has them.

    `table` is another file than the setup's own, such as one being scored.
    """
    if table is None:
        assert setup is not None
        table = setup.table
    ids = id_columns(setup) if setup else []
    if not setup or table is not setup.table:
        ids += (one.name for one in table if is_named_like_id(one.name) and mostly_differs(one))
    dates = [setup.folds.time_column] if setup and setup.folds.time_column else []
    dates += (column.name for column in table if column.kind is Kind.DATE)
    name, date = (next((name for name in names if name in table), None) for names in (ids, dates))
    if not name and (times := date or (setup and setup.time_column)) and times in table:
        name = _place_column(table, times)
        date = times if name else date  # A year names a row only beside its place.
    return list(dict.fromkeys(filter(None, (name, date))))


def mostly_differs(column: Column) -> bool:
    """Whether it tells most rows apart, as an area code does not."""
    return 2 * len(np.unique(column.data)) > len(column)


def _place_column(table: Table, date: str) -> str | None:
    """The category that tells apart the rows of one date."""
    dates = table[date].data[:_ROWS_TRIED].tolist()
    if len(set(dates)) == len(dates):
        return None
    categories = (column for column in table if column.kind is Kind.CATEGORY)
    pairs = ((one.name, set(zip(dates, one.codes[:_ROWS_TRIED].tolist(), strict=True))) for one in categories)
    return next((name for name, different in pairs if len(different) == len(dates)), None)


def row_name(table: Table, naming: Sequence[str], row: int, style: NumberStyle) -> str:
    """`Row 12 (Deed 80311, 2024-03-01)`. `naming` is from `naming_columns`."""
    ungrouped = replace(style, group="")  # An ID is not a quantity, so it has no thousands marks.
    cells = {name: ungrouped.cell(table[name], row) for name in naming if table[name].cell(row) is not None}
    known_as = [cell if table[name].kind is Kind.DATE else f"{name} {cell}" for name, cell in cells.items()]
    return f"Row {style.exact(row + 1)}" + (f" ({', '.join(known_as)})" if known_as else "")


def searchable_columns(setup: Setup) -> list[str]:
    return list(dict.fromkeys([*naming_columns(setup), *id_columns(setup), *setup.table.names]))


def find_rows(table: Table, name: str | None, text: str, style: NumberStyle) -> Ints:
    """The rows with `text` in that column; with no column, the row of that number, counted from 1."""
    if name is not None and table[name].kind is Kind.CATEGORY:
        return np.flatnonzero(table[name].is_one_of([text]))
    if name is not None and table[name].kind is Kind.DATE:
        return _dated_rows(table[name], text)
    try:
        number = (style if name is None else style.for_column(name)).parse(text)
    except UserError:
        return np.arange(0)
    values = np.arange(table.rows) + 1 if name is None else table[name].values
    return np.flatnonzero(values == number)


def find_row(setup: Setup, text: str, style: NumberStyle) -> int:
    """The first row with this ID or, failing that, this number or date."""
    table, naming = setup.table, naming_columns(setup)
    dates = [name for name in naming if table[name].kind is Kind.DATE]
    for name in (*(name for name in naming if name not in dates), None, *dates):
        if len(rows := find_rows(table, name, text, style)):
            return int(rows[0])
    known_by = listed([*(f"its {name}" for name in naming), f"its number (1 to {style.exact(table.rows)})"], "or")
    raise UserError(f'There is no row "{text.strip()}". Type {known_by}.')


def describe_row(setup: Setup, row: int, style: NumberStyle) -> str:
    """`Row 12 (Deed 80311). Its actual Price is 215,000.`"""
    role = "" if row in setup.folds.learnt else ", not learnt from"
    target, name = setup.table[setup.require_target().name], row_name(setup.table, naming_columns(setup), row, style)
    return f"{name}{role}. Its actual {style.name(target.name)} is {cell_text(target, row, style)}."


def _dated_rows(column: Column, text: str) -> Ints:
    """The rows within the year, month, day or minute that is typed: `2024`, `2024-03`, `2024-03-31 14:30`."""
    try:
        period = np.datetime64(text.strip())
    except ValueError:
        return np.arange(0)
    dated = np.flatnonzero(~column.blank)
    moments = column.values[dated].astype(np.int64).astype("datetime64[s]")
    return np.asarray(dated[moments.astype(period.dtype) == period])


@dataclass(frozen=True, eq=False)
class Explanation:
    state: State

    @cached_property
    def explainer(self) -> Explainer:
        return self.state.explainer()

    @cached_property
    def shap(self) -> ShapTable:
        return ShapTable.of(self.explainer, self.state.setup.table, self.state.background)

    @cached_property
    def overall_sizes(self) -> Floats:
        """Each player's mean absolute SHAP value, over all the answers. A rare one's score moves its chance little."""
        (table, target), formula = self.state.fit_rows(), self.explainer.formula
        if not formula.among:
            return self.shap.sizes
        others = (Explainer(one, table, target.weights) for one in formula.by_answer if one is not formula)
        sizes = [ShapTable.of(one, self.shap.table, self.shap.rows).sizes for one in others]
        sizes.insert(formula.place, self.shap.sizes)
        shares = np.average(target.truths, axis=1, weights=target.weights)
        return np.asarray(np.average(sizes, axis=0, weights=shares * (1 - shares)))

    def overall_ranking(self, style: NumberStyle) -> Ranking:
        subject = "an answer's score" if self.explainer.formula.among else ""
        return column_ranking(replace(self.shap, sizes=self.overall_sizes), style, subject)

    @cached_property
    def importances(self) -> Importances:
        return importances_of(self.state)

    @cached_property
    def profiler(self) -> Profiler:
        sources = self.state.setup.table.select(self.explainer.formula.source_columns).take(self.state.background)
        return Profiler.of(self.explainer.reading, self.importances, sources)

    def players_by_importance(self) -> list[Subject]:
        """The players that the formula reads, then every other column, with the target last."""
        shap, formula = self.shap, self.explainer.formula
        unread = [name for name in self.state.setup.table.names if name not in formula.columns]
        unread.sort(key=lambda name: (name == formula.target, name not in formula.source_columns))
        return [*(shap.players[place] for place in np.argsort(-shap.sizes, kind="stable")), *map(Subject, unread)]

    def timeline(self, question: TimeQuestion, style: NumberStyle) -> OverTime:
        """The predictions beside the truth, over time."""
        setup, assessment = self.state.setup, self.state.assessment
        misses = assessment.over(setup.unsealed_rows, setup.require_target())
        return over_time(misses, question, assessment.later_rows(question.column), style)


def dated_columns(setup: Setup) -> list[str]:
    """The date columns that can put the rows in order, with the one that the folds go by first."""
    dates = (column for column in setup.table if column.kind is Kind.DATE)
    names = [column.name for column in dates if not column.blank[setup.folds.learnt].all()]
    return sorted(names, key=lambda name: name != setup.time_column)


def importances_of(state: State) -> Importances:
    """Averaged over the answers, if there are several."""
    (table, target), measured = state.fit_rows(), _MEASURED.setdefault(state.setup, {})
    found = [importances(formula, table, target.weights, measured) for formula in state.require_formula().by_answer]
    return replace(found[0], connections=np.mean([one.connections for one in found], axis=0))


def rule_importances(state: State) -> list[float]:
    """Each rule's share of the formula's effect; 0 for one that is switched off."""
    shares = iter(importances_of(state).rule_shares.tolist())
    return [next(shares) if rule.enabled else 0.0 for rule in state.require_formula().rules]


def consequence_words(state: State, row: int, prediction: float, style: NumberStyle) -> str:
    """A rate's total over the row's exposure, and the side of the cut-off. A top N depends on the other rows."""
    formula, table, sentences = state.require_formula(), state.setup.table, []
    name = formula.exposure
    if name is not None and name in table and isinstance(exposure := table[name].cell(row), float):
        prediction *= exposure
        size, total = cell_text(table[name], row, style), style.rounded(prediction, _DIGITS)
        sentences.append(
            f"With {style.name(name)} of {size}, the predicted rate comes to {total} {style.name(formula.target)}."
        )
    if state.decision is not None and not isinstance(state.decision, Top):
        is_selected = selected(state.decision, np.array([prediction]))[0]
        sentences.append(f"The cut-off {'selects' if is_selected else 'does not select'} it.")
    return " ".join(sentences)


@dataclass(frozen=True)
class GapIn:
    """Averages or totals, divided among the formula's columns; or totals, divided among the levels of one."""

    totals: bool = False
    by: str | None = None

    def words(self, style: NumberStyle) -> str:
        return f"Totals, by {style.name(self.by)}" if self.by else "Totals" if self.totals else "Averages"


_AVERAGES = GapIn()


def gaps_offered(state: State) -> list[GapIn]:
    """The likeliest first: for a series, its totals by place."""
    setup, series = state.setup, state.series
    if not setup.require_target().kind.has_units or setup.exposure:
        return [_AVERAGES]
    names = dict.fromkeys([*(series.columns if series else ()), *setup.inputs])
    totals = [GapIn(True), *(GapIn(True, name) for name in names if setup.table[name].kind is Kind.CATEGORY)]
    if not series:
        return [_AVERAGES, *totals]
    likeliest = totals.pop(1 if series.place else 0)
    return [likeliest, *totals, _AVERAGES]


@dataclass(frozen=True, eq=False)
class GroupBridge:
    choices: dict[int, str]  # The groups on offer.
    pair: tuple[int, int]
    figure: Waterfall
    values: tuple[str, str] | None  # What each group's cells hold, if the groups are single values and not periods.


def bases(state: State, table: Table | None = None) -> list[Basis]:
    """The most telling first: the periods of a table in time order, then the formula's categories.

    `table` is another file than the state's own.
    """
    setup, read = state.setup, state.require_formula().source_columns
    table, time_column = setup.table if table is None else table, setup.time_column
    never_offered = {setup.require_target().name, *id_columns(setup)}

    def interest(column: Column) -> tuple[bool, ...]:
        name, kind = column.name, column.kind
        # A number that only looks like a year, such as Year built, need not be when the row happened.
        is_timely = name == setup.folds.time_column or (name == time_column and kind is Kind.DATE and name in read)
        return is_timely, kind is Kind.CATEGORY and len(column.levels) <= table.rows / 2, name in read

    return [
        replace(basis, each_value=column.kind is Kind.NUMBER and column.name == time_column)
        for column in sorted(table, key=interest, reverse=True)
        if column.kind is Kind.DATE or column.name not in never_offered
        for basis in Basis.all_of(column)
    ]


def group_bridge(
    explanation: Explanation,
    basis: Basis,
    wanted: tuple[int, int] | None,
    style: NumberStyle,
    gap: GapIn = _AVERAGES,
    asked: GroupPair | None = None,
) -> GroupBridge:
    """Unless a pair is `wanted`, it is the one `asked` about, the last two whole periods or the largest groups."""
    setup = explanation.state.setup
    column = setup.table[basis.column]
    groups = basis.groups(column, style)
    is_in_time = basis.part is None and (basis.span is not None or basis.column == setup.time_column)
    order = np.arange(len(groups.names))[::-1] if is_in_time else np.argsort(-groups.counts, kind="stable")
    offered = order[:_MOST_CHOICES].tolist()
    cut_short = _cut_short(groups, column)
    values = {} if is_in_time else _single_values(groups, column)
    codes = {value: code for code, value in values.items()}
    if wanted is None and asked and asked.column == column.name and {asked.first, asked.second} <= codes.keys():
        wanted = codes[asked.second], codes[asked.first]
    if wanted is None or not set(wanted) <= set(offered):
        usual = sorted(offered, key=lambda code: code in cut_short)[:2]
        wanted = min(usual), max(usual)
    names = [f"{name} (in part)" if code in cut_short else name for code, name in enumerate(groups.names)]
    rows, labels = [np.flatnonzero(groups.codes == code) for code in wanted], [names[code] for code in wanted]
    if not is_in_time and basis.part not in CALENDAR_PARTS:  # Only a period's name speaks for itself.
        labels = [f'{basis.part or style.name(basis.column)} "{label}"' for label in labels]
    first, second = (_end(explanation, label, own) for label, own in zip(labels, rows, strict=True))
    choices = {code: names[code] for code in sorted(offered)}
    held = (values[wanted[0]], values[wanted[1]]) if set(wanted) <= values.keys() else None
    if gap.by is not None:
        return GroupBridge(choices, wanted, _bridge_by(explanation, gap.by, rows, (first, second), style), held)
    figure = bridge(explanation.explainer, first, second, style, totals=gap.totals)
    if basis.column not in explanation.state.require_formula().source_columns:
        note = f"The formula does not read {style.name(basis.column)}, so any effect of its own is not explained."
        figure = replace(figure, caption=f"{figure.caption} {note}")
    return GroupBridge(choices, wanted, figure, held)


def _single_values(groups: Groups, column: Column) -> dict[int, str]:
    """By each group's code. Nothing where the groups are bands."""
    codes, rows = np.unique(groups.codes, return_index=True)
    if column.kind is Kind.DATE or len(codes) < len(np.unique(column.data)):
        return {}
    cells = zip(codes.tolist(), map(column.cell, rows.tolist()), strict=True)
    return {code: cell if isinstance(cell, str) else exact_text(cell) for code, cell in cells if cell is not None}


def _bridge_by(
    explanation: Explanation, name: str, sides: Sequence[Ints], ends: tuple[BridgeEnd, BridgeEnd], style: NumberStyle
) -> Waterfall:
    setup, formula = explanation.state.setup, explanation.explainer.formula
    target, groups, totals, predicted = setup.require_target(), setup.table[name], [], []
    for rows, end in zip(sides, ends, strict=True):
        known = rows if end.actual is None else rows[~np.isnan(target.values[rows])]
        weights, made = 1 if end.weights is None else end.weights, formula.predict(end.table)
        values, count = (made if end.actual is None else target.values[known]) * weights, len(groups.levels) + 1
        totals.append(np.bincount(groups.codes[known] % count, values, count))
        predicted.append(np.sum(made * weights))
    return bridge_by(explanation.explainer.reading, groups, np.array(totals), np.array(predicted), ends, style)


def row_bridge(explanation: Explanation, rows: tuple[int, int], style: NumberStyle) -> Waterfall:
    setup = explanation.state.setup
    names = (row_name(setup.table, naming_columns(setup), row, style) for row in rows)
    first, second = (_end(explanation, name, np.array([row])) for name, row in zip(names, rows, strict=True))
    return bridge(explanation.explainer, first, second, style)


def _cut_short(groups: Groups, dates: Column) -> set[int]:
    """The first or the last period, if the table starts or ends well inside it. Its seasons are not the others'."""
    if groups.periods is None or len(groups.names) < 3:
        return set()

    def days(code: int) -> int:
        return len(np.unique(dates.values[groups.codes == code] // DAY))

    last = len(groups.names) - 1
    return {end for end, neighbour in ((0, 1), (last, last - 1)) if days(end) < _WHOLE * days(neighbour)}


def _end(explanation: Explanation, name: str, rows: Ints) -> BridgeEnd:
    """The rows that have an actual value. If none has, as in a period still to come, all are taken as predicted."""
    setup = explanation.state.setup
    table, target = setup.table.select(explanation.explainer.columns), setup.require_target()
    known = rows[~np.isnan(target.values[rows])]
    if not len(known) or len(rows) < target.kind.fewest_for_a_mean:
        return BridgeEnd(name, table.take(rows), None, None)
    return BridgeEnd(name, table.take(known), target.weights_of(known), target.mean(known))
