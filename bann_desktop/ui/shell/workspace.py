"""The four pages around one document, with the menu bar and the status bar's sign of work. Wiring only."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QProgressBar, QToolButton, QWidget

from bann_desktop.bundled import EXAMPLES
from bann_desktop.ui import preferences
from bann_desktop.ui.data_page.page import DataPage
from bann_desktop.ui.document import Document
from bann_desktop.ui.explain_page.page import ExplainPage
from bann_desktop.ui.explain_page.side_by_side import keep_action
from bann_desktop.ui.jobs import Job, Jobs
from bann_desktop.ui.model_page.page import ModelPage
from bann_desktop.ui.predict_page.page import PredictPage
from bann_desktop.ui.shell.exporting import Exporting
from bann_desktop.ui.shell.filing import SAVING, Filing, Recovery
from bann_desktop.ui.shell.headline import HeadlineStrip
from bann_desktop.ui.shell.start_page import show_about, show_help
from bann_desktop.ui.theme import Theme, apply_theme
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.controls import action, side_list
from bann_desktop.ui.widgets.layouts import column, row, stacked
from bann_desktop.ui.widgets.text import label, menu_text, shortened

_Keys = QKeySequence.StandardKey
_PAGES = {
    "Data": "See how the file was read, and choose the inputs.",
    "Model": "Grow the formula, read it and edit it.",
    "Explain": "What matters, why a row gets its number, how good and how sure.",
    "Predict": "Forecast, or score another file with the formula.",
}
_POLL_MS = 150  # Work that ends sooner is never shown, so nothing flickers.


class Workspace(QWidget):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        # A click on a tab or on empty space then leaves a field, and so enters it before it is hidden.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.document = document = Document(self)
        self.filing = Filing(document, window)
        self.exporting = Exporting(document, window)
        self.recovery = Recovery(document, self.filing.when_safe)
        self.training = Training(document, window)
        self.page_list = side_list("Pages", _PAGES, QSize(42, 26))
        self.headline = HeadlineStrip(document, self.training, self.exporting.actions())
        self.data_page = DataPage(document)
        self.model_page = ModelPage(document, self.training)
        self.explain_page = ExplainPage(document)
        self.predict_page = PredictPage(document)
        self._stack = stacked(self.data_page, self.model_page, self.explain_page, self.predict_page)
        row(self.page_list, (column(self.headline, (self._stack, 1), margin=8), 1), on=self, spacing=0)

        self.page_list.currentRowChanged.connect(self._stack.setCurrentIndex)
        document.opened.connect(lambda: self.show_page(self.model_page if document.formula else self.data_page))
        document.rule_pointed_at.connect(lambda: self.show_page(self.model_page))
        document.draft_pointed_at.connect(lambda: self.show_page(self.model_page))
        self.data_page.commands.used.connect(lambda: self.show_page(self.data_page))
        self.training.started.connect(lambda: self.show_page(self.model_page))

    def show_page(self, page: QWidget) -> None:
        self.page_list.setCurrentRow(self._stack.indexOf(page))


class Menus(QObject):
    def __init__(self, window: QWidget, workspace: Workspace, menus: Sequence[QMenu]) -> None:
        super().__init__(window)
        self._window, self._workspace, self._document = window, workspace, workspace.document
        self._undo = action(self, "&Undo", self._document.undo, _Keys.Undo)
        self._redo = action(self, "&Redo", self._document.redo, _Keys.Redo)
        self._redo.setShortcuts(list(dict.fromkeys([*self._redo.shortcuts(), QKeySequence("Ctrl+Y")])))
        self._need_a_table = QActionGroup(self)
        self._document.changed.connect(self._follow)
        file, edit, formula, view, help_menu = menus
        training, commands = workspace.training, workspace.model_page.commands
        self._fill_file(file)
        paste = action(self, "&Paste cells as a new table", workspace.filing.paste, _Keys.Paste)
        _add_groups(edit, [self._undo, self._redo], [commands.copy, paste], workspace.data_page.commands.edit)
        _add_groups(formula, [training.train, training.stop, training.more, commands.options], *commands.groups)
        _add_groups(formula, [keep_action(self._document, window)])
        self._fill_view(view)
        self._fill_help(help_menu)
        self._follow()

    def _fill_file(self, menu: QMenu) -> None:
        filing = self._workspace.filing
        menu.addAction(action(self, "&Open…", filing.choose_file, _Keys.Open))
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._list_recent_files, recent))
        examples = [action(self, example.title, partial(filing.open_example, example)) for example in EXAMPLES]
        menu.addMenu("Open an e&xample").addActions(examples)
        _add_groups(menu, self._workspace.data_page.commands.file)
        save = action(self._need_a_table, "&Save", filing.save, _Keys.Save)
        _add_groups(menu, [save, action(self._need_a_table, "Save &as…", filing.save_as, "Ctrl+Shift+S")])
        menu.addMenu("&Export").addActions(self._workspace.exporting.actions())
        leave = action(self, "&Quit", self._window.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)
        _add_groups(menu, [leave])

    def _list_recent_files(self, menu: QMenu) -> None:
        menu.clear()
        for path in preferences.recent_files():
            opener = partial(self._workspace.filing.open_path, path)
            menu.addAction(action(menu, menu_text(shortened(path.name, 60)), opener, tip=str(path)))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _fill_view(self, menu: QMenu) -> None:
        pages = self._workspace.page_list
        for index, title in enumerate(_PAGES):
            show = partial(pages.setCurrentRow, index)
            menu.addAction(action(self._need_a_table, f"&{title}", show, f"Ctrl+{index + 1}"))
        menu.addSeparator()
        themes = QActionGroup(self)
        for theme in Theme:
            choice = themes.addAction(action(self, f"{theme} theme", partial(_choose_theme, theme)))
            choice.setCheckable(True)
            choice.setChecked(theme is preferences.theme())
        menu.addActions(themes.actions())

    def _fill_help(self, menu: QMenu) -> None:
        topics = [
            action(self, "&First analysis", partial(show_help, self._window), "F1"),
            action(self, "&Glossary", partial(show_help, self._window, "glossary")),
        ]
        about = action(self, "&About BANN Desktop", partial(show_about, self._window))
        about.setMenuRole(QAction.MenuRole.AboutRole)
        _add_groups(menu, topics, [about])

    def _follow(self) -> None:
        document = self._document
        self._need_a_table.setEnabled(document.is_open)
        analysis = document.analysis if document.is_open else None
        # The first entry is the opening of the table, which stays.
        for command, verb, position in (
            (self._undo, "&Undo", analysis.position if analysis else None),
            (self._redo, "&Redo", analysis.redo_position if analysis else None),
        ):
            step = analysis.entries[position].description if analysis and position else None
            command.setEnabled(step is not None)
            command.setText(verb if step is None else f"{verb}: {menu_text(shortened(step, 50))}")


def _add_groups(menu: QMenu, *groups: list[QAction]) -> None:
    for group in groups:
        menu.addSeparator()  # Qt hides one that comes first.
        menu.addActions(group)


def _choose_theme(theme: Theme) -> None:
    preferences.set_theme(theme)
    apply_theme(theme)


class Activity(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._label = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedSize(160, 12)
        self._cancel = QToolButton()
        self._cancel.setText("Cancel")
        self._cancel.setFixedHeight(self.fontMetrics().height() + 2)
        self._cancel.clicked.connect(self._cancel_all)
        row(self._label, self._bar, self._cancel, on=self)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._show_progress)
        jobs.changed.connect(self._jobs_changed)
        self.hide()

    def _labelled(self) -> dict[str, Job]:
        return {lane: job for lane, job in self._jobs.current().items() if job.label}

    def _jobs_changed(self) -> None:
        if not self._labelled():
            self._timer.stop()
            self.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _show_progress(self) -> None:
        if not (jobs := self._labelled()):
            return
        lane, job = jobs.popitem()  # The newest.
        self._label.setText(shortened(job.label, 60) + "…")
        self._bar.setMaximum(0 if job.fraction is None else 100)  # A bar with no maximum shows only that it is busy.
        self._bar.setValue(round(100 * (job.fraction or 0)))
        self._cancel.setVisible(lane != SAVING)
        self.show()

    def _cancel_all(self) -> None:
        for lane in self._labelled().keys() - {SAVING}:
            self._jobs.cancel(lane)
