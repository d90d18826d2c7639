"""The training curve, with the ways to take another size."""

from bann_desktop.model.metrics import Measure
from bann_desktop.project.state import Curve
from bann_desktop.ui.charts.training_curve import TrainingCurve
from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.commands import Commands
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.controls import Choice, button_for
from bann_desktop.ui.widgets.layouts import column


class CurvePanel(Panel):
    def __init__(self, document: Document, training: Training, commands: Commands) -> None:
        super().__init__(document)
        self._training = training
        self.chart = TrainingCurve()
        self.chart.picked.connect(self._take)
        self._size = Choice[int]("Size", self._take)
        self._size.setMinimumContentsLength(6)
        self._size.setToolTip("Take the formula of another size. Fewer rules are easier to explain.")
        for position, control in enumerate((self._size, button_for(training.more), button_for(commands.options)), 1):
            self.chart.header.insertWidget(position, control)
        column(self.chart, on=self)
        training.progressed.connect(self.invalidate)

    def refresh(self) -> None:
        state, run = self.document.state, self._training.run
        curve, target = state.curve or Curve((), 0), state.setup.target
        measure = Measure.of(target) if target else Measure.TYPICAL_MISS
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
