"""A rule without its amount, put together from pick-lists: a line for its slope, and one for each test or term."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidgetItem, QSizePolicy, QWidget

from bann_desktop.model.conditions import MOST_PARTS, Term, Test
from bann_desktop.model.editing import parts, starters
from bann_desktop.model.editing.parts import Comparator, Subject
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import RulePart, Shape
from bann_desktop.model.slopes import Period, Slope
from bann_desktop.model.table import Column, Kind, Table, fold
from bann_desktop.model.words import listed, sign_words, value_words
from bann_desktop.support.errors import UserError
from bann_desktop.ui.theme import Icon
from bann_desktop.ui.widgets.controls import Choice, Field, TickList, button, icon_button
from bann_desktop.ui.widgets.dialogs import DecisionDialog, present
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, row
from bann_desktop.ui.widgets.text import label, menu_text, shortened, tooltip

_Part = TypeVar("_Part", bound=RulePart)
_Reshape = Callable[[Callable[[Shape, Table], Shape]], None]
_SIGNS = (Comparator.OVER, Comparator.AT_LEAST, Comparator.UNDER, Comparator.AT_MOST)
_LEAD = "for each"  # The widest word that a line begins with.


class LevelsPicker(DecisionDialog):
    def __init__(
        self,
        parent: QWidget,
        categories: Column,
        chosen: Sequence[str],
        picked: Callable[[tuple[str, ...]], object],
        style: NumberStyle,
    ) -> None:
        super().__init__(parent, shortened(categories.name), "OK")
        self._categories, self._style = categories, style
        self._chosen = {fold(level): level for level in chosen}
        search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        search.setAccessibleName("Search the categories")
        search.textChanged.connect(self._fill)
        self._list = TickList("Categories")
        self._list.itemChanged.connect(self._ticked)
        self._more = label(f"The {parts.MOST_OFFERED} commonest are listed. Search for others.", "muted")
        self.lay_out(search, self._list, self._more)
        self.accepted.connect(lambda: picked(tuple(self._chosen.values())))
        self.resize(340, 420)
        self._fill("")
        self._list.setFocus()

    def _fill(self, wanted: str) -> None:
        counts = parts.commonest_levels(self._categories, wanted)
        listed, style = set(map(fold, counts)), self._style
        places = {fold(level): place for place, level in enumerate(style.wording(self._categories.name).order)}
        # A chosen level may be rare, or typed in and never seen, and it must still be possible to untick it.
        others = [level for key, level in self._chosen.items() if key not in listed and fold(wanted) in key]
        in_order = sorted(counts, key=lambda level: places.get(fold(level), len(places)))
        words = {level: level for level in others} | {one: f"{one}  ({style.exact(counts[one])})" for one in in_order}
        self._list.offer(words, {level for level in words if fold(level) in self._chosen})
        self._list.setCurrentRow(0)
        self._more.setVisible(len(counts) == parts.MOST_OFFERED)

    def _ticked(self, item: QListWidgetItem) -> None:
        level = self._list.offered[self._list.row(item)]
        if item.checkState() == Qt.CheckState.Checked:
            self._chosen[fold(level)] = level
        else:
            self._chosen.pop(fold(level), None)
        self.confirm.setEnabled(bool(self._chosen))


def _sign_options(is_date: bool) -> list[tuple[str, Comparator]]:
    return [(f"is {sign_words(sign.value, is_date)}", sign) for sign in _SIGNS]


def _comparison_options(kind: Kind) -> list[tuple[str, Comparator]]:
    if kind is Kind.CATEGORY:
        own = [("is one of", Comparator.ONE_OF), ("is not one of", Comparator.NONE_OF)]
    else:
        own = [*_sign_options(kind is Kind.DATE), ("is between", Comparator.BETWEEN)]
    return [*own, ("is blank", Comparator.BLANK), ("is not blank", Comparator.FILLED)]


class PartRow(QWidget, Generic[_Part]):
    """`reshape` gets a way to make the new shape, so that its owner can show why one cannot be made."""

    def __init__(self, reshape: _Reshape, lead: str) -> None:
        super().__init__()
        self._reshape = reshape
        self._lead = label(lead, "muted")
        self._lead.setFixedWidth(lead_width(self))
        self._remove = icon_button(Icon.CLOSE, "Remove this part", "Remove this part of the rule.", self._remove_part)

    def show_part(self, part: _Part, index: int, shape: Shape, table: Table, style: NumberStyle) -> None:
        """`index` is its place among the shape's parts, and `table` has the columns to choose from."""
        self._part, self._index, self._table, self._style = part, index, table, style
        self._remove.setEnabled(len(shape.parts) > 1 or not shape.is_step)
        self._fill(part)

    def _fill(self, part: _Part) -> None:
        raise NotImplementedError

    def _change(self, make: Callable[[], RulePart]) -> None:
        self._reshape(lambda shape, _: starters.with_part(shape, self._index, make()))

    def _typed(self, part: RulePart) -> None:
        """A typed value is parsed before this, so that a mistake in it stays in its field."""
        self._change(lambda: part)

    def _remove_part(self) -> None:
        self._reshape(lambda shape, table: starters.without_part(shape, self._index, table))


class SlopeRow(PartRow[Slope]):
    def __init__(self, reshape: _Reshape) -> None:
        super().__init__(reshape, _LEAD)
        tip = 'The step that earns the amount. Type "doubling" to count in proportion.'
        self._unit = Field("Unit of the slope", partial(self._enter, parts.with_typed_unit), tip=tip)
        periods = ((period, period) for period in Period)
        self._period = Choice[Period](
            "Unit of the trend", lambda one: self._change(lambda: replace(self._part, period=one)), periods, letters=4
        )
        self._column = Choice[str](
            "Column of the slope", lambda name: self._change(lambda: starters.first_slope(self._table, name))
        )
        tip = "Where the counting starts. Leave it empty to count the whole value."
        self._origin = Field("From", partial(self._enter, parts.with_typed_origin), tip=tip, hint="any value")
        tip = 'Where the counting stops, which may be the lower. Type "up" or "down" for no end.'
        self._end = Field("To", partial(self._enter, parts.with_typed_end), tip=tip)
        subject = ((self._unit, 1), (self._period, 1), label("of"), (self._column, 4))
        ends = (label("from"), (self._origin, 2), label("to"), (self._end, 2))
        row(self._lead, *subject, *ends, self._remove, on=self)

    def _fill(self, slope: Slope) -> None:
        self._unit.setVisible(not slope.is_date)
        self._unit.show_text(parts.unit_text(slope, self._style))
        self._period.setVisible(slope.is_date)
        self._period.show_value(slope.period)
        self._column.offer(starters.slope_columns(self._table), slope.column)
        for field, text in zip((self._origin, self._end), parts.slope_ends(slope, self._style), strict=True):
            field.show_text(text)

    def _enter(self, change: Callable[[Slope, str, NumberStyle], Slope], text: str) -> None:
        self._typed(change(self._part, text, self._style))


class TestRow(PartRow[Test]):
    def __init__(self, reshape: _Reshape, lead: str) -> None:
        super().__init__(reshape, lead)
        self._subject = Choice[Subject](
            "Column", lambda subject: self._change(lambda: starters.first_test(self._table, subject))
        )
        self._comparison = Choice[Comparator]("Comparison", self._compare)
        self._cuts = [Field(name, partial(self._enter_cut, i)) for i, name in enumerate(("Threshold", "Upper end"))]
        self._and = label("and")
        self._levels = button("", "", self._pick_levels)
        self._levels.setAccessibleName("Choose categories")
        self._levels.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        values = boxed(row(self._cuts[0], self._and, self._cuts[1], self._levels))
        values.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row(self._lead, (self._subject, 4), (self._comparison, 3), (values, 4), self._remove, on=self)

    def _fill(self, test: Test) -> None:
        subject, levels = parts.subject_of(test), parts.levels_of(test)
        self._subject.offer(parts.subjects(self._table), subject)
        self._comparison.set_options(_comparison_options(subject.kind(self._table)))
        self._comparison.show_value(parts.comparison_of(test))
        for field, cut in zip(self._cuts, test.cuts, strict=False):
            field.show_text(value_words(test.column, cut, test.needs is Kind.DATE, self._style))
        for widget, cuts_needed in ((self._cuts[0], 1), (self._and, 2), (self._cuts[1], 2)):
            widget.setVisible(len(test.cuts) >= cuts_needed)
        self._levels.setVisible(bool(levels))
        if levels:
            names = shortened(levels[0], 18) + (f" and {len(levels) - 1} more" if levels[1:] else "")
            self._levels.setText(menu_text(names) + "…")
            self._levels.setToolTip(tooltip(listed(levels, "or")))

    def _compare(self, comparison: Comparator) -> None:
        self._change(lambda: starters.compared(self._part, parts.subject_of(self._part), comparison, self._table))

    def _enter_cut(self, which: int, text: str) -> None:
        value = parts.parse_value(self._part.column, text, self._part.needs is Kind.DATE, self._style)
        self._typed(parts.with_cut(self._part, which, value))

    def _pick_levels(self) -> None:
        test, categories = self._part, parts.subject_of(self._part).values(self._table)

        def picked(levels: tuple[str, ...]) -> None:
            if set(levels) != set(parts.levels_of(test)):
                self._change(lambda: parts.with_levels(test, levels))

        present(LevelsPicker(self, categories, parts.levels_of(test), picked, self._style))


class TermRow(PartRow[Term]):
    def __init__(self, reshape: _Reshape, lead: str) -> None:
        super().__init__(reshape, lead)
        self._weight = Field("Weight", lambda text: self._typed(replace(self._part, weight=self._style.parse(text))))
        self._subject = Choice[Subject]("Column", self._move)
        tip = "This category counts as 1, and every other as 0."
        self._level = Choice[str](
            "Category that counts as 1", lambda level: self._change(lambda: replace(self._part, level=level)), tip=tip
        )
        self._gap = QWidget()
        fields = ((self._weight, 2), label("×"), (self._subject, 4), (self._level, 3), (self._gap, 3))
        row(self._lead, *fields, self._remove, on=self)

    def _fill(self, term: Term) -> None:
        self._weight.show_text(self._style.exact(term.weight))
        self._subject.offer(starters.summable(self._table), parts.subject_of(term))
        self._level.setVisible(term.level is not None)
        self._gap.setVisible(term.level is None)
        if term.level is not None:
            common = parts.commonest_levels(parts.subject_of(term).values(self._table))
            levels = {fold(level): level for level in (*common, term.level)}
            self._level.offer(levels.values(), term.level, lambda level: f"is {level}")

    def _move(self, subject: Subject) -> None:
        self._reshape(lambda shape, table: starters.with_term_on(shape, self._index, subject, table))


def lead_width(widget: QWidget) -> int:
    """The first words of the editor's lines share one width, so that their fields line up."""
    return widget.fontMetrics().horizontalAdvance(_LEAD) + 4


class ShapeEditor(QWidget):
    """Keeps no draft: `edited` gets each change, and its owner shows the result. `extras` go on the last line."""

    complained = Signal(str)

    def __init__(self, edited: Callable[[Shape], None], *extras: QWidget) -> None:
        super().__init__()
        self._edited = edited
        self._slope = SlopeRow(self._reshape)
        self._tests = [TestRow(self._reshape, "and" if place else "if") for place in range(MOST_PARTS)]
        self._terms = [TermRow(self._reshape, "+" if place else "if") for place in range(MOST_PARTS)]
        self._sign = Choice[Comparator]("Comparison", self._set_sign, _sign_options(is_date=False))
        self._threshold = Field("Threshold", self._enter_threshold)
        threshold_line = row((self._sign, 2), (self._threshold, 4), (QWidget(), 4))
        self._threshold_row = boxed(threshold_line)
        self._add = button("", "", lambda: self._reshape(starters.with_another_part))
        self._toggle_sum = button("", "", lambda: self._reshape(starters.with_sum_toggled))
        self._make_slope = button(
            "Use a slope",
            "Let the amount grow with a column, and not come all at once.",
            lambda: self._reshape(starters.as_slope),
        )
        last_line = row(self._add, self._make_slope, self._toggle_sum, STRETCH, *extras)
        for line in (threshold_line, last_line):
            line.setContentsMargins(lead_width(self) + line.spacing(), 0, 0, 0)
        lines: Sequence[QWidget] = (self._slope, *self._tests, *self._terms, self._threshold_row)
        column(*lines, last_line, on=self, spacing=4)
        for unused in lines:  # Or the editor would first open at the height of them all.
            unused.hide()
        for field in self.findChildren(Field):
            field.complained.connect(self.complained)

    def show_shape(self, shape: Shape, table: Table, style: NumberStyle) -> None:
        """`table` has the columns to offer."""
        self._shape, self._table, self._style = shape, table, style
        total = starters.sum_in(shape)
        self._show_parts([self._slope], [shape.slope] if shape.slope else [])
        self._show_parts(self._tests, parts.tests_in(shape.parts), first=1 if shape.slope else 0)
        self._show_parts(self._terms, total.terms if total else ())
        if total:
            self._sign.show_value(Comparator(total.sign))
            self._threshold.show_text(style.threshold(total.value))
        self._threshold_row.setVisible(total is not None)
        self._show_buttons(is_sum=total is not None)

    def _show_parts(self, lines: Sequence[PartRow[_Part]], shown: Sequence[_Part], first: int = 0) -> None:
        """`first` is the place of the first of these among all the shape's parts."""
        for place, line in enumerate(lines):
            if place < len(shown):
                line.show_part(shown[place], first + place, self._shape, self._table, self._style)
            line.setVisible(place < len(shown))

    def _show_buttons(self, *, is_sum: bool) -> None:
        self._add.setEnabled(len(self._shape.parts) < MOST_PARTS)
        self._add.setText("Add a term" if is_sum else "Add a test")
        self._add.setToolTip("Add a column to the sum." if is_sum else "Make the rule need one more thing to be true.")
        self._make_slope.setVisible(not is_sum and self._shape.is_step)
        self._toggle_sum.setVisible(self._shape.is_step)
        self._toggle_sum.setText("Use separate tests" if is_sum else "Use a sum")
        self._toggle_sum.setToolTip(
            "Test each column on its own." if is_sum else "Let more of one column make up for less of another."
        )

    def _set_sign(self, comparison: Comparator) -> None:
        if total := starters.sum_in(self._shape):
            self._edited(Shape(starters.with_sign(total, comparison)))

    def _enter_threshold(self, text: str) -> None:
        if total := starters.sum_in(self._shape):
            self._edited(Shape(replace(total, value=self._style.parse(text))))

    def _reshape(self, change: Callable[[Shape, Table], Shape]) -> None:
        problem = ""
        try:
            if (shape := change(self._shape, self._table)) != self._shape:
                self._edited(shape)
                return
        except UserError as error:
            problem = str(error)
        self.show_shape(self._shape, self._table, self._style)  # A pick-list still shows a choice that came to nothing.
        self.complained.emit(problem)
