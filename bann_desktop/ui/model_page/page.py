"""The Model page's layout, and how the formula came to be: the curve, the last edit's effect and the history."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QWidget

from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.target import Measure
from bann_desktop.project.analysis import Entry
from bann_desktop.project.state import Curve
from bann_desktop.project.verdicts.effects import Effect
from bann_desktop.project.verdicts.headline import figure_words
from bann_desktop.ui import theme
from bann_desktop.ui.charts.model_charts import TrainingCurve
from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.commands import Commands
from bann_desktop.ui.model_page.formula_panel import FormulaPanel
from bann_desktop.ui.model_page.selected_rule import RulePicture
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.theme import Icon
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.controls import Choice, button_for
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, framed, row, splitter, tabbed
from bann_desktop.ui.widgets.text import label, tooltip

_JUDGED = "Better and worse are said only of a change in error that is beyond noise."

STEP, MISS, CHANGE, NOTE = range(4)


class ModelPage(QWidget):
    def __init__(self, document: Document, training: Training) -> None:
        super().__init__()
        self.commands = Commands(document, training, self)
        self.formula = FormulaPanel(document, training, self.commands)
        self.curve = CurvePanel(document, training, self.commands)
        self.verdict = Verdict(document)
        self.picture = RulePicture(document)
        self.history = History(document)
        self.details = tabbed("Picture and history", {self.picture: "Picture", self.history: "History"})
        lower = boxed(column(self.verdict, (self.details, 1), spacing=2))
        beside = splitter("model beside", Qt.Orientation.Vertical, (self.curve, 7), (lower, 13))
        column(splitter("model halves", Qt.Orientation.Horizontal, (self.formula, 5), (beside, 3)), on=self)

        self.commands.text_asked.connect(self.formula.show_text)
        training.progressed.connect(lambda: lower.setEnabled(training.run is None))


class CurvePanel(Panel):
    def __init__(self, document: Document, training: Training, commands: Commands) -> None:
        super().__init__(document)
        self._training = training
        self.chart = TrainingCurve()
        self.chart.picked.connect(self._take)
        tip = "Take the formula of another size. Fewer rules are easier to explain."
        self._size = Choice[int]("Size", self._take, tip=tip, letters=6)
        for position, control in enumerate((self._size, button_for(training.more), button_for(commands.options)), 1):
            self.chart.header.insertWidget(position, control)
        column(self.chart, on=self)
        training.progressed.connect(self.invalidate)

    def refresh(self) -> None:
        state, run = self.document.state, self._training.run
        curve, measure = state.curve or Curve((), 0), _measure(self.document)
        self._size.setEnabled(run is None and bool(curve.steps))
        self.chart.numbers = self.document.style
        if run is not None:
            self.chart.show_steps(self._training.steps, measure, None, None, run.options.max_rules)
            return
        taken = next((index for index, step in enumerate(curve.steps) if step.formula == state.trained), None)
        self._size.set_options((self._rules(curve, index), index) for index in range(len(curve.steps)))
        # An edited formula is no point on the curve, so the box gives its own size, and any point can be taken.
        count = self.document.style.count(len(state.formula.rules), "rule") if state.formula else "Size"
        self._size.setPlaceholderText(count)
        self._size.show_value(None if state.is_edited else taken)
        self.chart.show_steps(curve.steps, measure, taken, curve.recommended if curve.steps else None)

    def _rules(self, curve: Curve, index: int) -> str:
        return self.document.style.count(len(curve.steps[index].formula.rules), "rule")

    def _take(self, index: int) -> None:
        document, state = self.document, self.document.state
        if self._training.run or state.curve is None or state.curve.steps[index].formula == state.formula:
            return
        description = f"Took {self._rules(state.curve, index)} from the curve"
        if state.is_edited:
            description += ", setting the edits aside"
            document.announced.emit("That is the formula as trained. Undo brings your edits back.")
        document.commit(state.at_step(index), description)


class FigureCell(QWidget):
    """A figure between its title and a detail. It is hidden while it does not apply."""

    def __init__(self, title: str, meaning: str) -> None:
        super().__init__()
        self.figure, self.detail = label(role="strong"), label(role="muted")
        self.setToolTip(tooltip(meaning))
        self.setMinimumWidth(1)  # Or a huge miss would widen the window.
        column(label(title, "muted"), self.figure, self.detail, on=self, spacing=0)

    def say(self, figure: str = "", detail: str = "") -> None:
        self.figure.setText(figure)
        self.detail.setText(detail)
        self.setVisible(bool(figure))


class Verdict(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._preview: Effect | None = None
        self.mse = FigureCell(
            "MSE", "The mean of the squared misses, on the rows that give the formula's figure. Lower is better."
        )
        self.change = FigureCell("This edit", f"{_JUDGED} Below is how many rows got a different prediction.")
        self.since_training = FigureCell("Since training", f"All the edits together. {_JUDGED}")
        self._card = framed(row(self.mse, self.change, self.since_training, STRETCH, spacing=18), margin=6)
        column(self._card, on=self)
        document.previewed.connect(self._show_preview)

    def refresh(self) -> None:
        document, review, style = self.document, self.document.review, self.document.style
        self._card.setVisible(document.formula is not None)
        effect = self._preview or document.analysis.done[-1].effect
        if effect is None:  # It is on its way.
            return
        is_edited = self._preview is not None or document.state.is_edited
        self.mse.say(_short(effect.mse, style), "the mean squared miss")
        if is_edited and effect.rows_affected is not None:
            self.change.say(effect.words(style).capitalize() or "–", style.count(effect.rows_affected, "row"))
        else:
            self.change.say()
        since = review and review.since_training
        self.since_training.say(since.words(style).capitalize() if since else "")

    def _show_preview(self, effect: Effect | None) -> None:
        self._preview = effect
        self.invalidate()


def _short(mse: float, style: NumberStyle) -> str:
    """The squares of prices run to billions."""
    mse *= style.for_squares.times
    unit, word = next(((unit, word) for unit, word in ((1e9, " billion"), (1e6, " million")) if mse >= unit), (1, ""))
    return style.rounded(mse / unit, 3 if word else 4) + word


class History(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._shown: object = None
        self.steps = Grid("History", _history_headings(Measure.TYPICAL_MISS), wide=[STEP])
        self.steps.cellClicked.connect(lambda row, column: document.go_to(row) if column != NOTE else None)
        self.steps.typed.connect(lambda row, _, note: document.set_note(row, note.strip()))
        # The rows take their heights only once their text has wrapped, which may push the present step out of view.
        self.steps.verticalScrollBar().rangeChanged.connect(self._scroll_to_current, Qt.ConnectionType.QueuedConnection)
        self.steps.keys = {
            Qt.Key.Key_Return: lambda: document.go_to(self.steps.currentRow()),
            Qt.Key.Key_F2: lambda: self.steps.edit_in_current_row(NOTE),
        }
        hint = label(
            "Click a step to go back to it. Double-click its note to say why; notes go in the report.",
            "muted",
            wrap=True,
        )
        column(self.steps, hint, on=self, spacing=2)

    def refresh(self) -> None:
        analysis = self.document.analysis
        if self._shown == (shown := (analysis, theme.colors())):
            return
        self._shown = shown
        with QSignalBlocker(self.steps):
            self.steps.set_headings(_history_headings(_measure(self.document)), (MISS, CHANGE))
            self.steps.setRowCount(len(analysis.entries))
        done = set(analysis.path)
        for position, entry in enumerate(analysis.entries):
            self._put_entry(position, entry, analysis.position, is_undone=position not in done)
        self.steps.fit_to_text(fixed={NOTE: self.width() // 5})
        self.steps.setCurrentCell(analysis.position, STEP)

    def _put_entry(self, row: int, entry: Entry, present: int, *, is_undone: bool) -> None:
        style, effect = self.document.style, entry.effect
        mark, color = ("Undone: ", theme.colors().muted) if is_undone else ("", "")
        figure = measure = change = affected = ""
        if effect:
            figure = figure_words(effect.measure, effect.figure, style)
            measure, change = effect.measure.capitalize(), effect.words(style)
            if effect.rows_affected is not None:
                affected = f"{style.count(effect.rows_affected, 'row')} affected"
        self.steps.put(
            row, STEP, mark + entry.description, color=color, picture=Icon.CURRENT if row == present else None
        )
        self.steps.put(row, MISS, figure, color=color, tip=measure)
        self.steps.put(row, CHANGE, change, color=color, tip=affected)
        self.steps.put(row, NOTE, entry.note, color=color, typed_from=entry.note)

    def _scroll_to_current(self) -> None:
        self.steps.scrollTo(self.steps.currentIndex())


def _measure(document: Document) -> Measure:
    return document.setup.target.kind.measure if document.setup.target else Measure.TYPICAL_MISS


def _history_headings(measure: Measure) -> list[str]:
    return ["Step", measure.capitalize(), "Change", "Note"]
