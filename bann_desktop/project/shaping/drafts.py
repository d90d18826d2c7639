"""A calculated column or a filter while it is being made: from pick-lists to text, and from text to a preview."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.data.checks.leaks import made_from
from bann_desktop.data.checks.lone_columns import divided_by_zero
from bann_desktop.data.exclusions import Filter
from bann_desktop.data.fold_plans import parse_time
from bann_desktop.model.calculated import Definition, in_working_order
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.parsing import parse_definition
from bann_desktop.model.spelling import name_text, quoted, value_text
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.project.overview import values_in_words
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError


@dataclass(frozen=True)
class Recipe:
    """A calculation or a test as a pick-list offers it. In `text` and `name`, {0} is a column and {1} what follows."""

    words: str
    text: str
    name: str = ""  # For the column that it makes.
    takes_more: bool = True  # A second column, or a value.


CALCULATIONS = {
    Kind.NUMBER: (
        Recipe("divided by", "{0} / {1}", "{0} per {1}"),
        Recipe("times", "{0} * {1}", "{0} times {1}"),
        Recipe("plus", "{0} + {1}", "{0} plus {1}"),
        Recipe("minus", "{0} - {1}", "{0} minus {1}"),
        Recipe("or, if smaller,", "MIN({0}, {1})", "Smaller of {0} and {1}"),
        Recipe("or, if larger,", "MAX({0}, {1})", "Larger of {0} and {1}"),
        Recipe("its logarithm", "LN({0})", "Log of {0}", takes_more=False),
        Recipe("without its sign", "ABS({0})", "Size of {0}", takes_more=False),
    ),
    Kind.DATE: (
        Recipe("its year", "YEAR({0})", "Year of {0}", takes_more=False),
        Recipe("its quarter", "QUARTER({0})", "Quarter of {0}", takes_more=False),
        Recipe("its month", "MONTH({0})", "Month of {0}", takes_more=False),
        Recipe("its day of the month", "DAY({0})", "Day of {0}", takes_more=False),
        Recipe("its hour", "HOUR({0})", "Hour of {0}", takes_more=False),
        Recipe("days since", "DAYS({0}, {1})", "Days from {1} to {0}"),
        Recipe("days until", "DAYS({1}, {0})", "Days from {0} to {1}"),
    ),
}

_IS_BLANK = Recipe("is blank", "{0} is blank", takes_more=False)
_IN_THE_YEAR = Recipe("is in the year", "{0} >= {1}-01-01 and {0} <= {1}-12-31 23:59:59")
TESTS = {
    Kind.NUMBER: (
        Recipe("is under", "{0} < {1}"),
        Recipe("is at most", "{0} <= {1}"),
        Recipe("is", "{0} = {1}"),
        Recipe("is at least", "{0} >= {1}"),
        Recipe("is over", "{0} > {1}"),
        _IS_BLANK,
    ),
    Kind.DATE: (Recipe("is before", "{0} < {1}"), Recipe("is on or after", "{0} >= {1}"), _IN_THE_YEAR, _IS_BLANK),
    Kind.CATEGORY: (Recipe("is", "{0} is {1}"), Recipe("is not", "{0} is not {1}"), _IS_BLANK),
}


@dataclass(frozen=True, eq=False)
class DraftResult:
    table: Table
    rows: Ints | None  # Those to show; None for all.
    summary: str
    warning: str = ""


def filter_text(column: Column, test: Recipe, typed: str, style: NumberStyle) -> str:
    """`typed` is a value in the user's own way of writing."""
    if not test.takes_more or test is _IN_THE_YEAR:
        value = typed.strip()
    elif column.kind is Kind.CATEGORY:
        value = quoted(typed)
    elif column.kind is Kind.DATE:
        value = value_text(parse_time(typed, column), is_date=True)
    else:
        value = value_text(style.for_column(column.name).parse(typed), is_date=False)
    return test.text.format(name_text(column.name), value)


def draft_definition(setup: Setup, name: str, text: str, *, is_new: bool) -> Definition:
    """Raises UserError for any mistake that shows without a look at the rows."""
    if not name.strip():
        raise UserError("Give the column a name.")
    if is_new:
        setup.require_unused(name.strip())
    definition = parse_definition(f"{name_text(name.strip())} = {text}", setup.table)
    if not definition.reads:
        raise UserError("The calculation needs a column. This one gives the same number in every row.")
    others = [one for one in setup.definitions if one.name != definition.name]
    in_working_order([*others, definition])  # Raises if columns would be calculated from each other.
    return definition


def preview_definition(setup: Setup, definition: Definition, style: NumberStyle) -> DraftResult:
    column = definition.column(setup.table)
    summary = f"Values: {values_in_words(column, style)}."
    if blanks := int(np.count_nonzero(column.blank)):
        summary += f" Blank in {style.count(blanks, 'row')}."
    findings = [divided_by_zero(definition, setup.table)]
    if setup.target is not None and setup.target.name != definition.name:
        target, definitions = setup.target.name, (*setup.definitions, definition)
        findings += made_from([target], definitions, target, [definition.name])
    warning = " ".join(dict.fromkeys(finding.message for finding in findings if finding))
    return DraftResult(Table.of(*setup.table.select(definition.reads), column), None, summary, warning)


def preview_filter(setup: Setup, draft: Filter, style: NumberStyle) -> DraftResult:
    held = draft.holds(setup.table)
    rows = np.flatnonzero(held)
    summary = f"{draft.words(style)}: {style.exact(len(rows))} of {style.count(setup.table.rows, 'row')}."
    if already := int(np.count_nonzero(held & setup.is_left_out)):
        summary += f" Left out already: {style.exact(already)}."
    tested_first = dict.fromkeys((*draft.condition.columns, *setup.table.names))
    return DraftResult(setup.table.select(tested_first), rows, summary)
