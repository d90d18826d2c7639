"""The ways in which the work leaves the app."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QLineEdit, QWidget

from bann_desktop.export.sql.dialects import DIALECTS
from bann_desktop.project.exports import export_model
from bann_desktop.project.workbooks import USUAL_LIVE_ROWS
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import check_destination
from bann_desktop.ui.document import Document
from bann_desktop.ui.jobs import Job
from bann_desktop.ui.panel import when_up_to_date
from bann_desktop.ui.report.composing import FORMATS, Material, save_report
from bann_desktop.ui.report.dialog import ReportDialog
from bann_desktop.ui.widgets.controls import Choice, action
from bann_desktop.ui.widgets.dialogs import DecisionDialog, ask_to_save, present
from bann_desktop.ui.widgets.layouts import form
from bann_desktop.ui.widgets.text import label
from bann_desktop.ui.workbook_dialog import WorkbookDialog

_T = TypeVar("_T")


class Exporting(QActionGroup):
    """They are enabled while there is a formula."""

    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(document)
        self._document, self._window = document, window
        rules = partial(self._ask_for_file, "CSV", ".csv", self._write_model, "rules")
        model_file = partial(self._ask_for_file, "BANN model", ".json", self._write_model)
        formula_text = partial(self._ask_for_file, "Text", ".txt", self._write_model)

        offers: list[tuple[str, Callable[[], None], str]] = [
            ("&Report…", self._preview, "The result and the formula, as a PDF, a Word document or a web page."),
            ("&Excel workbook…", self._ask_about_workbook, "The result, the card, a calculator and the live formula."),
            ("&SQL query…", self._ask_about_sql, "One query that scores a table in your database."),
            ("Rules as &CSV…", rules, "A line for each rule, with its range and how often it is found again."),
            ("&Model file…", model_file, "For scoring elsewhere. It holds no rows, but does name categories."),
            ("Formula as &text…", formula_text, "The formula alone, to keep or to paste back."),
        ]
        for text, export, tip in offers:
            action(self, text, partial(self._begin, export), tip=tip)
        self.setEnabled(False)
        document.changed.connect(lambda: self.setEnabled(document.formula is not None))

    def _begin(self, export: Callable[[], None]) -> None:
        def proceed() -> None:
            if self._document.formula is None:  # The change that it waited for took the formula with it.
                self._document.refused.emit("There is no formula to export now.")
            else:
                export()

        when_up_to_date(self._document, self._window, proceed)

    def _ask_for_file(self, kind: str, suffix: str, write: Callable[[Path], None], noun: str = "formula") -> None:
        """The suggested name is the target's and the `noun`: "Price formula"."""
        stem = f"{self._document.state.require_formula().target} {noun}"
        ask_to_save(self._window, "Export", {kind: [suffix]}, stem, write)

    def _ask_about_workbook(self) -> None:
        ask_for_file = partial(self._ask_for_file, "Excel workbook", ".xlsx")

        def answered(rows: int, extras: Sequence[str]) -> None:
            ask_for_file(partial(self._write_model, rows=rows, extras=extras))

        request = self._document.analysis.scoring
        if request and request.source and request.source.identity != self._document.setup.loaded.source.identity:
            ask_for_file(partial(self._write_model, rows=USUAL_LIVE_ROWS), "predictions")
        elif self._document.state.series:  # It holds the rows to come, so there is nothing to choose.
            ask_for_file(self._write_model, "forecast")
        else:
            present(WorkbookDialog(self._document, self._window, answered, "Choose a file…"))

    def _preview(self) -> None:
        def save(suffix: str) -> None:
            self._ask_for_file(FORMATS[suffix], suffix, self._write_report, "report")

        present(ReportDialog(self._document, self._window, save))

    def _ask_about_sql(self) -> None:
        def answered(table: str, dialect: str) -> None:
            self._ask_for_file("SQL", ".sql", partial(self._write_model, table=table, dialect=dialect))

        present(_SqlDialog(self._window, answered))

    def _write_model(self, path: Path, **choices: Any) -> None:
        analysis = self._document.analysis

        def work(job: Job) -> tuple[str, ...]:
            model = analysis.state.scoring_model()
            return export_model(model, analysis, path, progress=job.progress, **choices)

        self._write(path, work, partial(self._announce, path))

    def _write_report(self, path: Path) -> None:
        document, analysis, style = self._document, self._document.analysis, self._document.style

        def work(job: Job) -> Material:
            analysis.state.setup.protect_source(path)
            check_destination(path)
            return Material.gather(analysis, style, job.progress)

        def draw(material: Material) -> None:
            try:
                save_report(material.report(analysis.report), path)
            except UserError as error:
                document.refused.emit(str(error))
            else:
                self._announce(path, ())

        self._write(path, work, draw)

    def _write(self, path: Path, work: Callable[[Job], _T], done: Callable[[_T], None]) -> None:
        """Each file has its own lane, so that a second export does not cancel the first."""
        self._document.jobs.start(f"export {path}", work, done, label=f"Writing {path.name}", exports=True)

    def _announce(self, path: Path, remarks: tuple[str, ...]) -> None:
        self._document.informed.emit(" ".join([f'Saved "{path}".', *remarks]))


class _SqlDialog(DecisionDialog):
    def __init__(self, parent: QWidget, answered: Callable[[str, str], None]) -> None:
        super().__init__(parent, "Export as SQL", "Choose a file…")
        dialect = Choice[str]("Database", options=((one.title, key) for key, one in DIALECTS.items()))
        table = QLineEdit("data")
        table.setAccessibleName("Table")
        table.textChanged.connect(lambda text: self.confirm.setEnabled(bool(text.strip())))
        about = label("The query returns every column of the table, and the prediction.", "muted")
        self.lay_out(about, form(dialect, table))
        self.accepted.connect(lambda: answered(table.text().strip(), dialect.value))
