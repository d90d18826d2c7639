"""The list of columns, where roles and kinds are changed, for one column or for many."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTableView, QWidget

from bann_desktop.data.category_orders import MOST_ORDERED_LEVELS
from bann_desktop.model.knowledge import Direction
from bann_desktop.model.table import Kind, fold
from bann_desktop.project.overview import ColumnProfile, Role
from bann_desktop.project.setup import Setup
from bann_desktop.project.shaping.account import bad_weights
from bann_desktop.support.errors import UserError
from bann_desktop.ui.data_page import changes
from bann_desktop.ui.data_page.answers import choose_target
from bann_desktop.ui.data_page.column_model import DIRECTIONS, HEADINGS, ColumnDelegate, ColumnModel, Fact
from bann_desktop.ui.data_page.shaping_dialogs import CalculationDialog, OrderDialog
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import NO_OPTION, Choice, action, button
from bann_desktop.ui.widgets.dialogs import ask, present
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.table_view import RIGHT, make_plain, selected_lines
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_WIDEST_TEXTS = {Fact.ROLE: "To predict", Fact.KIND: "Category", Fact.BLANKS: "0000", Fact.SHAPE: "0" * 11}
_PADDING = 42  # In pixels, with room for the arrow of a menu.
_NAME_PADDING = 30
_NARROWEST_NAMES, _WIDEST_NAMES = 110, 240

_DIRECTION_TIP = (
    "What you know of this column: as it rises, the prediction may only rise, or only fall. Training, refitting and "
    "rounding then keep to that."
)
_MOST_IN_VIEW = 16  # Columns. A longer list gets a field to search it.


class _View(QTableView):
    """A click on a role or a kind asks for a menu, and Space switches between input and ignored."""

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

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._profiles: Mapping[str, ColumnProfile] = {}
        self._names: list[str] = []  # Of the selected columns.
        self._model = ColumnModel(self, document.style)
        self.view = self._make_view()
        self._search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self._search.setAccessibleName("Find a column")
        self._search.setToolTip(tooltip("List only the columns whose names contain this."))
        self._search.setFixedWidth(150)
        self._search.textEdited.connect(self._list_columns)
        self._selected = label(role="muted", wrap=True)
        self._selected.setAlignment(RIGHT)
        self._role = Choice[Role]("Role", self._set_role, tip=HEADINGS[Fact.ROLE][1], hint="Role", letters=8)
        kinds = ((kind.capitalize(), kind) for kind in Kind)
        self._kind = Choice[Kind]("Kind", self._set_kind, kinds, tip=HEADINGS[Fact.KIND][1], hint="Kind", letters=8)
        ways = ((text, way) for way, text in DIRECTIONS.items())
        self._direction = Choice[Direction | None](
            "Direction", self._set_direction, ways, tip=_DIRECTION_TIP, hint="Direction", letters=8
        )
        self._order = button("Order…", "Say which categories are low and which are high.", self._edit_order)
        self._change = button("Change…", "Change how this column is calculated.", self._edit_calculation)
        self._remove = button("Remove", "Remove this calculated column.", self._remove_calculated)
        controls = (self._role, self._kind, self._order, self._direction, self._change, self._remove)
        column(row(self._search, (self._selected, 1), *controls), (self.view, 1), on=self)
        for control in controls:
            control.hide()
        self.setContentsMargins(0, 6, 0, 0)
        document.opened.connect(self._search.clear)
        document.opened.connect(self.view.clearSelection)

    def show_profiles(self, profiles: Mapping[str, ColumnProfile]) -> None:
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
        for fact, widest in _WIDEST_TEXTS.items():
            view.setColumnWidth(fact, view.fontMetrics().horizontalAdvance(widest) + _PADDING)
        view.selectionModel().selectionChanged.connect(self._show_selection)
        view.doubleClicked.connect(lambda index: self.column_opened.emit(self._model.names[index.row()]))
        view.menu_asked.connect(self._offer_menu)
        view.toggle_asked.connect(self._toggle)
        self._model.modelReset.connect(self._fit_names)
        return view

    def _list_columns(self) -> None:
        setup, wanted = self._document.setup, fold(self._search.text())
        self._search.setVisible(len(setup.table.names) > _MOST_IN_VIEW or bool(wanted))
        self._model.show_setup(setup, self._profiles, tuple(name for name in setup.table.names if wanted in fold(name)))
        self._show_selection()

    def _fit_names(self) -> None:
        longest = max(self._document.setup.table.names, key=len)
        width = self.fontMetrics().horizontalAdvance(shortened(longest, 100)) + _NAME_PADDING
        self.view.setColumnWidth(Fact.NAME, min(max(width, _NARROWEST_NAMES), _WIDEST_NAMES))

    def _show_selection(self) -> None:
        model = self._model
        self._names = names = [model.names[line] for line in selected_lines(self.view)]
        if len(names) == 1:
            self._selected.setText(f"{shortened(names[0], 32)}:")
        elif names:
            self._selected.setText(f"{self._document.style.count(len(names), 'column')}:")
        else:
            self._selected.setText("Select columns to change them." if model.names else "No column has that name.")
        self._role.set_options((role.value, role) for role in self._roles_offered)
        for choice, known in ((self._role, model.roles), (self._kind, model.kinds)):
            values = {known[name] for name in names}
            choice.show_value(values.pop() if len(values) == 1 else None)
        self._role.setVisible(bool(names))
        self._kind.setVisible(bool(names) and not self._any_calculated)
        for calculated_only in (self._change, self._remove):
            calculated_only.setVisible(len(names) == 1 and self._any_calculated)
        self._show_knowledge(names)

    def _offer_menu(self, index: QModelIndex) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if index.column() == Fact.ROLE:
            offered = self._roles_offered
            menu.addActions([action(menu, role.value, partial(self._set_role, role)) for role in offered])
            if offered == [Role.TARGET]:
                menu.addAction("To change this, choose another column to predict").setEnabled(False)
        elif self._any_calculated:
            menu.addAction("A calculated column always holds numbers").setEnabled(False)
        else:
            menu.addActions([action(menu, kind.capitalize(), partial(self._set_kind, kind)) for kind in Kind])
        menu.popup(self.view.viewport().mapToGlobal(self.view.visualRect(index).bottomLeft() + QPoint(0, 1)))

    def _toggle(self) -> None:
        any_input = any(self._model.roles[name] is Role.INPUT for name in self._names)
        self._set_role(Role.IGNORED if any_input else Role.INPUT)

    @property
    def _roles_offered(self) -> list[Role]:
        if len(self._names) != 1:
            return [Role.INPUT, Role.IGNORED]
        if self._model.roles[self._names[0]] is Role.TARGET:
            return [Role.TARGET]
        weighing = [Role.WEIGHT, Role.EXPOSURE] if self._model.kinds[self._names[0]] is Kind.NUMBER else []
        return [Role.INPUT, Role.TARGET, Role.IGNORED, *weighing]

    @property
    def _any_calculated(self) -> bool:
        return any(one.name in self._names for one in self._document.setup.definitions)

    def _set_role(self, role: Role) -> None:
        names = self._names
        if role in (Role.INPUT, Role.IGNORED):
            changes.set_used(self._document, names, role)
        elif role is self._model.roles[names[0]]:
            return
        elif role is Role.TARGET:
            choose_target(self, self._document, names[0], self._show_selection)
        else:
            self._weigh_by(role, names[0])

    def _set_kind(self, kind: Kind) -> None:
        changes.set_kind(self._document, self._names, kind)

    def _show_knowledge(self, names: list[str]) -> None:
        if not names:
            self._order.hide()
            self._direction.hide()
            return
        setup = self._document.setup
        inputs = [setup.table[name] for name in names if self._model.roles[name] is Role.INPUT]
        may_order = bool(inputs or (setup.target and setup.target.among and setup.target.name in names))
        levels = setup.table[names[0]].levels
        self._order.setVisible(may_order and len(names) == 1 and 2 <= len(levels) <= MOST_ORDERED_LEVELS)
        ordered = [one for one in inputs if one.kind is not Kind.CATEGORY or one.name in setup.knowledge.orders]
        self._direction.setVisible(len(names) == len(ordered))
        directions = {setup.knowledge.directions.get(name) for name in names}
        self._direction.show_value(directions.pop() if len(directions) == 1 else NO_OPTION)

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
        names, moves = self._names, {Direction.UP: "only raise", Direction.DOWN: "only lower", None: "raise or lower"}
        description = f"Let {changes.named(names)} {moves[direction]} the prediction"
        changes.change_setup(self._document, lambda setup: setup.with_direction(names, direction), description)

    def _edit_order(self) -> None:
        present(OrderDialog(self, self._document, self._names[0]))

    def _edit_calculation(self) -> None:
        (name,), definitions = self._names, self._document.setup.definitions
        present(CalculationDialog(self, self._document, next(one for one in definitions if one.name == name)))

    def _remove_calculated(self) -> None:
        name = self._names[0]

        def work(setup: Setup) -> Setup:
            if reader := next((one.name for one in setup.definitions if name in one.reads), None):
                raise UserError(f'"{reader}" is calculated from "{name}". Change or remove that column first.')
            return setup.with_definitions([one for one in setup.definitions if one.name != name])

        changes.change_setup(self._document, work, f"Removed the calculated column {name}")
