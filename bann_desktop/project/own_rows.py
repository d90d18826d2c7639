"""Which of the project's own rows and columns go into a workbook or a call list."""

import csv
from io import StringIO

import numpy as np

from bann_desktop.data.checks.lone_columns import is_confidential, may_identify
from bann_desktop.data.loaded import ReadSettings, Source
from bann_desktop.export.translation import sources_with_exposure
from bann_desktop.model.table import unused_name
from bann_desktop.project.analysis import ScoringRequest
from bann_desktop.project.explanation import id_columns, naming_columns
from bann_desktop.project.scoring.scored_files import marks_like, typed_columns
from bann_desktop.project.state import State


def needed_columns(state: State) -> list[str]:
    """The file's columns without which a workbook could not work out each row's prediction and its miss."""
    setup, formula = state.setup, state.require_formula()
    needed = {*sources_with_exposure(formula), formula.target, setup.weight}
    return [name for name in setup.loaded.table.names if name in needed]


def identifying_columns(state: State) -> list[str]:
    """At most one, by which a colleague can find a row. Never one that would give away more than which row it is."""
    table = state.setup.loaded.table
    names = [name for name in id_columns(state.setup) if name in table and may_identify(name)]
    naming, needed = naming_columns(state.setup), needed_columns(state)
    if len(naming) > 1 and naming[0] in needed and not id_columns(state.setup):  # A place has a row for each period.
        names += (name for name in naming[1:] if name in table and name not in needed and not is_confidential(name))
    return [name for name in names if state.setup.overrides.get(name, True)][:1]


def rows_still_no(state: State) -> ScoringRequest:
    """Of a yes/no target, the rows to which it has not happened yet, such as the current customers.

    Their "no" is not final, so they are scored as a file with no target. It has the columns that a workbook would.
    """
    loaded, formula = state.setup.loaded, state.require_formula()
    rows = np.flatnonzero(state.setup.require_target().values == 0)  # Those that are left out have NaN.
    identifying, separator = identifying_columns(state), marks_like(loaded).separator
    wanted = {*needed_columns(state), *identifying} - {formula.target}
    _, columns = typed_columns(loaded, rows, for_workbook=False)
    kept = [[name, *cells] for name, cells in zip(loaded.table.names, columns, strict=False) if name in wanted]
    if not identifying:
        kept.insert(0, [unused_name("Row of the table", wanted), *(rows + 1).tolist()])
    csv.writer(text := StringIO(), delimiter=separator).writerows(zip(*kept, strict=True))
    name = f"{loaded.source.name} where {formula.target} is {formula.outcome.answer_names[0]}"
    return ScoringRequest(Source(name, text.getvalue().encode()), ReadSettings(separator=separator, header_row=1))
