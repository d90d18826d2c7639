"""Before the project's own rows leave in a workbook: which of their columns go with them."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from bann_desktop.export.workbook.writing import most_rows
from bann_desktop.model.words import listed
from bann_desktop.project.own_rows import identifying_columns, needed_columns
from bann_desktop.project.workbooks import USUAL_LIVE_ROWS
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice, TickList
from bann_desktop.ui.widgets.dialogs import DecisionDialog
from bann_desktop.ui.widgets.text import label, shortened


class WorkbookDialog(DecisionDialog):
    """`answered` gets how many rows are to have live formulas, and the other columns to include."""

    def __init__(
        self, document: Document, parent: QWidget, answered: Callable[[int, Sequence[str]], None], verb: str
    ) -> None:
        super().__init__(parent, "Export as a workbook", verb)
        state, style = document.state, document.style
        needed, extras = needed_columns(state), TickList("Other columns")
        extras.offer(
            {name: name for name in state.setup.loaded.table.names if name not in needed}, identifying_columns(state)
        )
        in_use = int((~state.setup.is_left_out).sum())
        counts = sorted({min(in_use, most) for most in (USUAL_LIVE_ROWS, most_rows(state.require_formula()))})
        offers = [(f"{'All ' * (count == in_use)}{style.count(count, 'row')}", count) for count in counts]
        live = Choice[int]("Rows with live formulas", options=offers)
        about_live = label(
            "Every row is listed. Live formulas on many make a workbook slow to open.", "muted", wrap=True
        )
        named = listed([f'"{shortened(name, 40)}"' for name in needed])
        self.lay_out(
            label(f"Whoever gets the workbook sees {named} for each row.", wrap=True),
            *([label("Other columns to include", "strong"), extras] if extras.offered else []),
            *([label(live.accessibleName(), "strong"), live, about_live] if len(counts) > 1 else []),
        )
        self.setMinimumWidth(440)
        self.accepted.connect(lambda: answered(live.value, extras.ticked))
