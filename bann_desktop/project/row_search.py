"""Finding a row by its number or its ID, and saying which row it is."""

import numpy as np

from bann_desktop.data.checks import Code
from bann_desktop.data.checks.identifiers import is_named_like_id
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Kind, Table
from bann_desktop.project.explanation import RowSet
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError


def id_columns(setup: Setup) -> list[str]:
    """Those that the checks took for IDs; those named so come first."""
    names = [finding.column for finding in setup.findings if finding.code is Code.IDENTIFIER and finding.column]
    return sorted(names, key=lambda name: not is_named_like_id(name))


def searchable_columns(setup: Setup) -> list[str]:
    return list(dict.fromkeys([*id_columns(setup), *(one.name for one in setup.table if one.kind is not Kind.DATE)]))


def find_rows(table: Table, name: str | None, text: str, style: NumberStyle) -> Ints:
    """The rows with `text` in that column; with no column, the row of that number, counted from 1."""
    if name is not None and table[name].kind is Kind.CATEGORY:
        return np.flatnonzero(table[name].is_one_of([text]))
    try:
        number = style.parse(text)
    except UserError:
        return np.arange(0)
    return np.flatnonzero((np.arange(table.rows) + 1 if name is None else table[name].values) == number)


def describe_row(setup: Setup, row: int, style: NumberStyle) -> str:
    """`Row 12 (Deed 80311), a validation row. Its actual Price is 215,000.`"""
    plain = NumberStyle(style.decimal, "")  # An ID is not a quantity.
    known_as = "".join(f" ({name} {plain.cell(setup.table[name], row)})" for name in id_columns(setup)[:1])
    sets = [one for one in (RowSet.FIT, RowSet.VALIDATION, RowSet.TEST) if row in one.rows(setup.split)]
    target = setup.table[setup.require_target().name]
    role = "".join(f", a {one} row" for one in sets)
    return f"Row {style.exact(row + 1)}{known_as}{role}. Its actual {target.name} is {style.cell(target, row)}."
