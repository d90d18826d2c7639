"""One input of the what-if: its step plot, with a box to type in or a list to choose from."""

from PySide6.QtCore import Signal

from bann_desktop.explain.figures.profiler import Profile
from bann_desktop.explain.what_if import Cell
from bann_desktop.model.table import Kind
from bann_desktop.ui.charts.chart import Range
from bann_desktop.ui.charts.profile import ProfileChart
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.fields import Field, parse_date
from bann_desktop.ui.widgets.text import set_role, shortened, tooltip

_EDITOR_WIDTH, _LONGEST_SENTENCE = 17, 90  # Letters.


class InputCard(ProfileChart):
    complained = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._field, self._choice = Field("Value", self._entered), Choice[str | None]("Value", self._set)
        self._field.setPlaceholderText("blank")
        self._field.setToolTip(tooltip("Type another value and press Enter. An empty box is a blank."))
        self._field.complained.connect(self.complained)
        self._choice.setToolTip(tooltip("Try another category."))
        for editor in (self._field, self._choice):
            editor.setFixedWidth(_EDITOR_WIDTH * self.fontMetrics().averageCharWidth())
            self.add_control(editor)
        self.title.setWordWrap(False)
        self.view.setMinimumHeight(70)

    def show_input(self, profile: Profile, outputs: Range, *, changed: bool) -> None:
        is_category = profile.kind is Kind.CATEGORY
        editor, other = (self._choice, self._field) if is_category else (self._field, self._choice)
        other.hide()
        editor.show()
        editor.setAccessibleName(f"Value of {profile.name}")
        if is_category:
            self._choice.set_options([*((shortened(level, 60), level) for level in profile.levels), ("(blank)", None)])
            self._choice.show_value(profile.cell)
        typed = profile.cell is not None and not is_category
        self._field.show_text(self.numbers.lone_value(profile.cell, profile.kind) if typed else "")
        set_role(self, "changed card" if changed else "card")
        self.show_profile(profile, outputs)
        self.sentence.setText(shortened(profile.sentence, _LONGEST_SENTENCE))

    def _entered(self, text: str) -> None:
        assert self.figure is not None
        parse = parse_date if self.figure.kind is Kind.DATE else self.numbers.parse
        self._set(parse(text) if text.strip() else None)

    def _set(self, cell: Cell) -> None:
        assert self.figure is not None
        self.moved.emit(self.figure.name, cell)
