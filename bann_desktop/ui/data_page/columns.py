"""The list of columns, where roles and kinds are changed, for one column or for many."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTableView, QWidget

from bann_desktop.data.profiles import Profile
from bann_desktop.data.shaping.knowledge import MOST_ORDERED_LEVELS
from bann_desktop.data.targets import answers_of, needs_an_answer
from bann_desktop.model.knowledge import Direction
from bann_desktop.model.names import fold
from bann_desktop.model.table import Kind
from bann_desktop.project.overview import Role
from bann_desktop.project.shaping.leaving_out import bad_weights
from bann_desktop.ui.data_page import changes
from bann_desktop.ui.data_page.calculation_dialog import CalculationDialog
from bann_desktop.ui.data_page.column_model import DIRECTIONS, HEADINGS, ColumnDelegate, ColumnModel, Fact
from bann_desktop.ui.data_page.order_dialog import OrderDialog
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice, action, button, button_for
from bann_desktop.ui.widgets.dialogs import ask, present
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.table_view import make_plain
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_DIRECTION_TIP = (
    "What you know of this column: as it rises, the prediction may only rise, or only fall. Training, refitting and "
    "rounding then keep to that."
)
_WIDTHS = {Fact.ROLE: "To predict", Fact.KIND: "Category", Fact.BLANKS: "0000", Fact.SHAPE: "0" * 11}


class _View(QTableView):
    menu_asked = Signal(QModelIndex)
    toggle_asked = Signal()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        is_plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if not (is_plain and index.column() in (Fact.ROLE, Fact.KIND)):
            super().mousePressEvent(event)
            return
        if not self.selectionModel().isSelected(index):  # A click within a selection is about all of it.
            self.setCurrentIndex(index)
        self.menu_asked.emit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.modifiers():
            self.toggle_asked.emit()
        else:
            super().keyPressEvent(event)


class Columns(QWidget):
    column_opened = Signal(str)

    def __init__(self, document: Document, calculate: QAction) -> None:
        super().__init__()
        self._document = document
        self._profiles: Mapping[str, Profile] = {}
        self._model = ColumnModel(self, document.style)
        self.view = self._make_view()
        self._search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self._search.setAccessibleName("Find a column")
        self._search.setToolTip(tooltip("List only the columns whose names contain this."))
        self._search.setFixedWidth(150)
        self._search.textEdited.connect(self._list_columns)
        self._selected = label(role="muted", wrap=True)
        self._selected.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._role = Choice[Role]("Role", self._set_role)
        self._kind = Choice[Kind]("Kind", self._set_kind, ((kind.capitalize(), kind) for kind in Kind))
        for choice, fact in ((self._role, Fact.ROLE), (self._kind, Fact.KIND)):
            choice.setPlaceholderText(HEADINGS[fact][0])
            choice.setToolTip(tooltip(HEADINGS[fact][1]))
        self._direction = Choice[Direction | None](
            "Direction", self._set_direction, ((text, way) for way, text in DIRECTIONS.items())
        )
        self._direction.setPlaceholderText("Direction")
        self._direction.setToolTip(tooltip(_DIRECTION_TIP))
        self._order = button("Order…", "Say which categories are low and which are high.", self._edit_order)
        self._change = button("Change…", "Change how this column is calculated.", self._edit_calculation)
        self._remove = button("Remove", "Remove this calculated column.", self._remove_calculated)
        choices = (self._role, self._kind, self._order, self._direction, self._change, self._remove)
        top = row(self._search, button_for(calculate), (self._selected, 1), *choices)
        column(top, (self.view, 1), on=self)
        self.setContentsMargins(0, 6, 0, 0)
        document.opened.connect(self._search.clear)
        document.opened.connect(self.view.clearSelection)

    def show_profiles(self, profiles: Mapping[str, Profile]) -> None:
        """Also shows the document's present roles and kinds."""
        self._profiles = profiles
        self._list_columns()

    def _make_view(self) -> _View:
        view = _View()
        view.setAccessibleName("Columns")
        view.setAccessibleDescription("Space switches the selected columns between input and ignored.")
        view.setModel(self._model)
        view.setItemDelegate(ColumnDelegate(self._model))
        make_plain(view)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 11)
        header = view.horizontalHeader()
        header.setSectionsClickable(False)
        header.setSectionResizeMode(Fact.VALUES, QHeaderView.ResizeMode.Stretch)
        for fact, widest in _WIDTHS.items():
            view.setColumnWidth(fact, view.fontMetrics().horizontalAdvance(widest) + 42)
        view.selectionModel().selectionChanged.connect(self._show_selection)
        view.doubleClicked.connect(lambda index: self.column_opened.emit(self._model.names[index.row()]))
        view.menu_asked.connect(self._offer_menu)
        view.toggle_asked.connect(self._toggle)
        self._model.modelReset.connect(self._fit_names)
        return view

    def _list_columns(self) -> None:
        setup, wanted = self._document.setup, fold(self._search.text())
        self._model.show_setup(setup, self._profiles, tuple(name for name in setup.table.names if wanted in fold(name)))
        self._show_selection()

    def _fit_names(self) -> None:
        longest = max(self._document.setup.table.names, key=len)
        width = self.fontMetrics().horizontalAdvance(longest[:100])
        self.view.setColumnWidth(Fact.NAME, min(max(width + 30, 110), 240))

    def _selection(self) -> list[str]:
        spans = self.view.selectionModel().selection()
        places = {place for span in spans.toList() for place in range(span.top(), span.bottom() + 1)}
        return [self._model.names[place] for place in sorted(places)]

    def _roles_offered(self, names: list[str]) -> list[Role]:
        if len(names) != 1:
            return [Role.INPUT, Role.IGNORED]
        if self._model.roles[names[0]] is Role.TARGET:
            return [Role.TARGET]
        weighing = [Role.WEIGHT, Role.EXPOSURE] if self._model.kinds[names[0]] is Kind.NUMBER else []
        return [Role.INPUT, Role.TARGET, Role.IGNORED, *weighing]

    def _can_change_kind(self, names: list[str]) -> bool:
        return all(one.name not in names for one in self._document.setup.definitions)

    def _show_selection(self) -> None:
        names, model = self._selection(), self._model
        if len(names) == 1:
            self._selected.setText(f"{shortened(names[0], 24)}:")
        elif names:
            self._selected.setText(f"{self._document.style.count(len(names), 'column')}:")
        else:
            self._selected.setText("Select columns to change them." if model.names else "No column has that name.")
        self._role.set_options((role.value, role) for role in self._roles_offered(names))
        for choice, known in ((self._role, model.roles), (self._kind, model.kinds)):
            values = {known[name] for name in names}
            choice.show_value(values.pop() if len(values) == 1 else None)
        self._role.setVisible(bool(names))
        self._kind.setVisible(bool(names) and self._can_change_kind(names))
        for calculated_only in (self._change, self._remove):
            calculated_only.setVisible(len(names) == 1 and not self._can_change_kind(names))
        self._show_knowledge(names)

    def _show_knowledge(self, names: list[str]) -> None:
        setup = self._document.setup
        inputs = [setup.table[name] for name in names if self._model.roles[name] is Role.INPUT]
        self._order.setVisible(len(names) == len(inputs) == 1 and 2 <= len(inputs[0].levels) <= MOST_ORDERED_LEVELS)
        ordered = [one for one in inputs if one.kind is not Kind.CATEGORY or one.name in setup.knowledge.orders]
        self._direction.setVisible(len(names) == len(ordered) > 0)
        directions = {setup.knowledge.directions.get(name) for name in names}
        self._direction.show_value(directions.pop() if len(directions) == 1 else directions)

    def _offer_menu(self, index: QModelIndex) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        options: dict[str, Callable[[], None]]
        if index.column() == Fact.ROLE:
            options = {role.value: partial(self._set_role, role) for role in self._roles_offered(self._selection())}
        elif self._can_change_kind(self._selection()):
            options = {kind.capitalize(): partial(self._set_kind, kind) for kind in Kind}
        else:
            options = {}
            menu.addAction("A calculated column always holds numbers").setEnabled(False)
        menu.addActions([action(menu, text, chosen) for text, chosen in options.items()])
        if list(options) == [Role.TARGET]:
            menu.addAction("To change this, choose another column to predict").setEnabled(False)
        menu.popup(self.view.viewport().mapToGlobal(self.view.visualRect(index).bottomLeft() + QPoint(0, 1)))

    def _toggle(self) -> None:
        any_input = any(self._model.roles[name] is Role.INPUT for name in self._selection())
        self._set_role(Role.IGNORED if any_input else Role.INPUT)

    def _set_role(self, role: Role) -> None:
        names = self._selection()
        if role in (Role.INPUT, Role.IGNORED):
            changes.set_used(self._document, names, role)
        elif role is self._model.roles[names[0]]:
            return
        elif role is Role.TARGET:
            self._predict(names[0])
        else:
            self._weigh_by(role, names[0])

    def _predict(self, name: str) -> None:
        chosen = self._document.setup.table[name]
        # Of several answers the rarest is the likeliest to be the question. The card beside the list changes it.
        changes.set_target(self._document, name, list(answers_of(chosen))[-1] if needs_an_answer(chosen) else None)

    def _weigh_by(self, role: Role, name: str) -> None:
        document = self._document
        problem = bad_weights(document.setup, *changes.weighting_with(document.setup, name, role))
        if problem is None:
            changes.set_weighting(document, name, role)
            return
        self._show_selection()  # The pick-list goes back to what is true, in case the answer is Cancel.
        go_on = partial(changes.set_weighting, document, name, role, problem.rows)
        rows = document.style.count(len(problem.rows), "row")
        ask(self, f"Leave out {rows} with no usable {role.lower()}?", str(problem), {"Leave them out": go_on})

    def _set_direction(self, direction: Direction | None) -> None:
        changes.set_direction(self._document, self._selection(), direction)

    def _edit_order(self) -> None:
        present(OrderDialog(self, self._document, self._selection()[0]))

    def _edit_calculation(self) -> None:
        (name,), definitions = self._selection(), self._document.setup.definitions
        present(CalculationDialog(self, self._document, next(one for one in definitions if one.name == name)))

    def _remove_calculated(self) -> None:
        changes.remove_calculated(self._document, self._selection()[0])

    def _set_kind(self, kind: Kind) -> None:
        changes.set_kind(self._document, self._selection(), kind)
