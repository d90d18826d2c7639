"""What reading passed over, as tables that can be shown."""

from itertools import chain

import numpy as np

from bann_desktop.data.loaded import LoadedTable
from bann_desktop.model.table import Column, Kind, Table


def left_out_listing(loaded: LoadedTable) -> Table:
    runs = loaded.left_out
    return Table.of(
        Column.of_numbers("Row of the file", [run.row for run in runs]),
        Column.of_numbers("Rows", [run.count for run in runs]),
        Column.of_texts("Why", [run.reason for run in runs]),
        _verbatim("Begins with", tuple(run.text for run in runs)),
    )


def unreadable_listing(loaded: LoadedTable) -> Table:
    """The cells that were taken as blank, column by column. Rows are counted from 1."""
    names, cells = tuple(loaded.unreadable), loaded.unreadable.values()
    columns = np.repeat(np.arange(len(names), dtype=np.int32), [len(lost.rows) for lost in cells])
    rows = np.concatenate([np.arange(0), *(lost.rows for lost in cells)])
    return Table.of(
        Column.of_numbers("Row of the file", loaded.file_rows()[rows] + 1),
        Column.of_numbers("Row of the table", rows + 1),
        Column("Column", Kind.CATEGORY, columns, names),
        _verbatim("The cell holds", tuple(chain.from_iterable(lost.texts for lost in cells))),
        Column("Which is not a", Kind.CATEGORY, columns, tuple(loaded.table[name].kind.value for name in names)),
    )


def _verbatim(name: str, texts: tuple[str, ...]) -> Column:
    """A column that shows each text as it is, with no merging of spellings."""
    return Column(name, Kind.CATEGORY, np.arange(len(texts), dtype=np.int32), texts)
