"""The Predict page: a forecast, or another file scored with the formula, with how far to trust it, and saving it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QPushButton, QWidget

from bann_desktop.data.loaded import TABLE_SUFFIXES, RefusedError
from bann_desktop.export.rows import has_workbook_suffix
from bann_desktop.model.formula import Formula
from bann_desktop.model.target import YES_NO
from bann_desktop.model.words import some_listed
from bann_desktop.project.run import forecasting
from bann_desktop.project.scoring.matching import MissingColumnsError
from bann_desktop.project.scoring.scored_view import ScoredView
from bann_desktop.project.storage.archive import SUFFIX
from bann_desktop.support.arrays import Ints
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.predict_page.forecasting import SAVED_TYPES, ForecastView
from bann_desktop.ui.predict_page.results import Results
from bann_desktop.ui.predict_page.scorer import Scorer
from bann_desktop.ui.predict_page.selecting import Selecting
from bann_desktop.ui.widgets.controls import Choice, action, button, menu_button
from bann_desktop.ui.widgets.dialogs import Notice, Placeholder, ask, ask_to_open, ask_to_save, dropped_file, present
from bann_desktop.ui.widgets.layouts import STRETCH, column, framed, replace_content, row, scrolling, stacked
from bann_desktop.ui.widgets.reading_controls import ReadingBar, RefusalDialog
from bann_desktop.ui.widgets.table_view import TableView
from bann_desktop.ui.widgets.text import label, menu_text, option_text, shortened
from bann_desktop.ui.workbook_dialog import WorkbookDialog

_STILL_NO = "Score those not yet {}"
_MOST_NAMED = 12
_QUESTION_WIDTH = 420


class PredictPage(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.scorer = scorer = Scorer(document)
        self._for_yes_no: list[QAction | QPushButton] = []
        tip = "The listed rows in their order: as a workbook that also has the live formula, or as a CSV file."
        self._save = button("Save predictions…", tip, self._ask_what_to_save, primary=True)
        tip = "For a table with a row for each day, week, month, quarter or year: what comes next."
        self._to_forecast, self._at_once, offer = (button("Forecast", tip, self._forecast) for _ in range(3))
        self.forecast = ForecastView(document, self._sources_button())
        sources = self._sources_button()
        controls = sources, self._to_forecast, self._save
        self.reading = ReadingBar(document.style, lambda adjust, _: scorer.change_reading(adjust), *controls)
        sources.menu().addSeparator()
        sources.menu().addAction(self.reading.opening)
        self.problem, self.selecting = Notice(), Selecting(document)
        self.results = Results(document, self.selecting.cut_offs, scorer)
        self.renames = Renames(scorer.rename)
        self._untrained = Placeholder(
            "There is no formula yet",
            "Choose the column to predict and press Train. Then score new rows here.",
            self._at_once,
        )
        starters = [button(*source, primary=not place) for place, source in enumerate(self._sources())]
        self._for_yes_no.append(starters[-1])
        self.start = Placeholder("Predict for new rows", "", *starters, offer)
        self._working = Placeholder("Scoring…", "", button("Cancel", "Stop scoring.", scorer.cancel))
        self._behind = Placeholder(
            "These rows are not scored yet",
            "The formula has changed since they were.",
            button("Score them again", "Use the formula as it is now.", scorer.score_again, primary=True),
        )
        placeholders = self._untrained, self.start, self._working, self._behind
        self._stack = stacked(*placeholders, self.renames, self.results, self.forecast)
        column(self.reading, self.problem, self.selecting, (self._stack, 1), on=self)
        self.setAcceptDrops(True)
        scorer.changed.connect(self.invalidate)
        scorer.unreadable.connect(self._ask_how_to_read)
        document.opened.connect(self.results.clear)
        document.opened.connect(lambda: self.reading.set_open(False))

    def refresh(self) -> None:
        scorer, formula = self.scorer, self.document.formula
        scorer.keep_up()
        self._stack.setCurrentWidget(self._fill_view(formula) if formula else self._untrained)
        self.problem.say(scorer.problem if formula else "")
        self._at_once.setVisible(self.document.setup.folds.time_column is not None)
        yes = menu_text(f"“{shortened(formula.outcome.answer_names[1], 20)}”") if formula else ""
        for offer in self._for_yes_no:
            offer.setText(_STILL_NO.format(yes))
            offer.setVisible(formula is not None and self.document.setup.require_target().kind is YES_NO)
        self._to_forecast.setVisible(self.document.state.series is not None)
        self.reading.setVisible(bool(formula and scorer.outcome))
        scored = scorer.result if isinstance(scorer.result, ScoredView) else None
        self._save.setEnabled(scored is not None and not scorer.is_busy)
        if formula is None or isinstance(scorer.result, MissingColumnsError) or self._shows_forecast:
            self.selecting.hide()
        else:
            self.selecting.show_for(scored)
        if scorer.outcome and not scorer.is_busy:
            loaded = scorer.outcome.loaded
            self.reading.show_reading(loaded)
            is_doubtful = scored is None or bool(loaded.doubts) or len(loaded.sheets) > 1
            self.reading.set_changeable(scorer.outcome.request.source is not None, is_prominent=is_doubtful)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Anything else goes on to the window, which opens it."""
        path = dropped_file(event.mimeData())
        event.setAccepted(bool(self.document.formula and path and path.suffix.lower() != SUFFIX))

    def dropEvent(self, event: QDropEvent) -> None:
        if path := dropped_file(event.mimeData()):
            event.acceptProposedAction()
            self.scorer.score_file(path)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.window().installEventFilter(self)

    def hideEvent(self, event: QHideEvent) -> None:
        self.window().removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """While this page shows, the Paste key scores the cells, in place of opening them as a new table."""
        is_paste = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Paste)
        if not (is_paste and self.document.formula):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._paste()
        event.accept()
        return True

    def _fill_view(self, formula: Formula) -> QWidget:
        outcome, result = self.scorer.outcome, self.scorer.result
        if outcome and isinstance(result, ScoredView):
            self.results.show_scored(result, outcome.request.renames)
            return self.results
        if isinstance(result, MissingColumnsError):
            self.renames.ask(result)
            return self.renames
        if self.scorer.is_busy:
            return self._working
        if self._shows_forecast:
            self.forecast.show_state(self.document.state)
            return self.forecast
        self.start.advice.setText(_needs(formula))
        return self._behind if outcome else self.start

    @property
    def _shows_forecast(self) -> bool:
        return self.document.state.series is not None and self.scorer.outcome is None

    def _forecast(self) -> None:
        document, options = self.document, self.document.analysis.options
        self.scorer.put_away()
        if document.state.series is None:
            document.change(
                lambda state, job: forecasting(state, options, job.progress), "Trained a forecast", "Training"
            )

    def _sources(self) -> list[tuple[str, str, Callable[[], None]]]:
        tip = "Every row gets a prediction, also those whose target is blank."
        return [
            ("Choose a file…", "Score the rows of a CSV file or a workbook.", self._ask_for_file),
            ("Paste cells", "Score the cells that you copied, with their header.", self._paste),
            ("Score the open table", tip, self.scorer.score_open_table),
            (_STILL_NO, "For a call list: the open table's rows that are not a yes.", self.scorer.score_rows_still_no),
        ]

    def _sources_button(self) -> QPushButton:
        sources = [action(self, text, chosen, tip=tip) for text, tip, chosen in self._sources()]
        self._for_yes_no.append(sources[-1])
        return menu_button("Score other rows", "Choose another file, paste cells, or score the open table.", sources)

    def _ask_for_file(self) -> None:
        ask_to_open(self, "Choose the file to score", {"Tables": TABLE_SUFFIXES}, self.scorer.score_file)

    def _paste(self) -> None:
        self.scorer.score_pasted(QApplication.clipboard().text())

    def _ask_what_to_save(self) -> None:
        view, rows, style = self.scorer.result, self.results.rows, self.document.style
        assert isinstance(view, ScoredView)
        shown, selected = rows.listed, rows.selected
        if selected is None or len(selected) in (0, len(shown)):
            self._ask_where_to_save(view, shown)
            return
        answers = {
            f"The {style.count(len(selected), 'selected row')}": partial(self._ask_where_to_save, view, selected),
            f"All {style.exact(len(shown))} listed rows": partial(self._ask_where_to_save, view, shown),
        }
        ask(self, "Which rows should the file hold?", "A column says which are selected.", answers)

    def _ask_where_to_save(self, view: ScoredView, rows: Ints) -> None:
        def save(path: Path) -> None:
            if view.is_own_table and has_workbook_suffix(path):
                present(WorkbookDialog(self.document, self, partial(self.scorer.save, view, rows, path), "Save"))
            else:
                self.scorer.save(view, rows, path)

        title = f"Save {self.document.style.count(len(rows), 'scored row')}"
        ask_to_save(self, title, SAVED_TYPES, f"{Path(view.scored.loaded.source.name).stem} predictions", save)

    def _ask_how_to_read(self, refusal: RefusedError) -> None:
        present(RefusalDialog(self, refusal, partial(self.scorer.score_read_as, refusal.source)))


def _needs(formula: Formula) -> str:
    """What the start of the page says of the file to choose."""
    names = [shortened(name) for name in formula.source_columns]
    sentences = ["Choose a file or drop one here."]
    if names:
        which = "this column" if len(names) == 1 else "these columns, in any order"
        sentences.append(f"It needs {which}: {some_listed(names, _MOST_NAMED)}.")
    else:
        sentences.append("The formula has no rules, so any columns will do.")
    if formula.exposure:
        sentences.append(f'With "{shortened(formula.exposure)}" too, each row gets a total beside its rate.')
    return " ".join(sentences)


class Renames(QWidget):
    """A likely new name is filled in, and never taken without the user's word."""

    def __init__(self, answered: Callable[[Mapping[str, str]], object]) -> None:
        super().__init__()
        self._error: MissingColumnsError | None = None
        self._choices: dict[str, Choice[str]] = {}
        self.heading, self.advice = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self._area = scrolling(QWidget())
        self._clash = label("Each needs a column of its own.", "error")
        tip = "Use these columns in place of the missing."
        self._score = button("Score the rows", tip, lambda: answered(self._chosen()), primary=True)
        self._rows = TableView("Rows of the file")
        question = framed(
            self.heading, self.advice, self._area, row(self._score, self._clash, STRETCH), STRETCH, margin=14
        )
        question.setFixedWidth(_QUESTION_WIDTH)
        row(question, (self._rows, 1), on=self, spacing=8)

    def ask(self, error: MissingColumnsError) -> None:
        if error is self._error:
            return
        self._error, is_one = error, len(error.missing) == 1
        self.heading.setText(
            f'"{shortened(error.missing[0], 60)}" is missing' if is_one else f"{len(error.missing)} columns are missing"
        )
        self.advice.setText(
            f"The formula needs {'it' if is_one else 'them'}. If a column has a new name, point to it here. "
            "If not, add it to the file and choose the file again. If this is the wrong sheet or header row, "
            "change the reading."
        )
        self._choices, content = {}, QWidget()
        grid = QGridLayout(content)
        grid.setContentsMargins(0, 6, 0, 6)
        grid.setColumnStretch(1, 1)
        hint = "Choose a column" if error.available else "No column is left"
        for line, name in enumerate(error.missing):
            tip = f'The column of this file that holds what "{name}" held.'
            choice = Choice[str](f"New name of {name}", lambda _: self._check(), tip=tip, hint=hint)
            self._choices[name] = choice
            choice.offer(error.available, error.suggestions.get(name), option_text)
            grid.addWidget(label(f"{shortened(name, 22)} is now"), line, 0)
            grid.addWidget(choice, line, 1)
        replace_content(self._area, content)
        self._area.setMaximumHeight(content.sizeHint().height())
        table = error.loaded.table
        self._rows.show_table(table.select(dict.fromkeys((*error.available, *table.names))))
        self._check()

    def _chosen(self) -> dict[str, str]:
        return {name: choice.value for name, choice in self._choices.items() if choice.currentIndex() >= 0}

    def _check(self) -> None:
        chosen = self._chosen()
        clashes = len(set(chosen.values())) < len(chosen)
        self._clash.setVisible(clashes)
        self._score.setEnabled(len(chosen) == len(self._choices) and not clashes)
