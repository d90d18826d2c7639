"""Buttons, menu actions, pick-lists and typed fields, each with the name and tooltip that it needs."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QToolButton,
)

from bann_desktop.support.errors import UserError
from bann_desktop.ui.theme import Icon, icon
from bann_desktop.ui.widgets.text import set_role, tooltip

_T = TypeVar("_T")
NO_OPTION = object()  # For a pick-list to show its hint, where None is one of its options.
_Key = Qt.Key
_MOVING_KEYS = (_Key.Key_Up, _Key.Key_Down, _Key.Key_PageUp, _Key.Key_PageDown, _Key.Key_Home, _Key.Key_End)
_LIST_MARGIN, _WIDEST_LIST = 30, 500  # In pixels, for a pick-list while it is open.

_Keys = QKeySequence.StandardKey
_UNDO_KEYS = [_Keys.Undo, _Keys.Redo]
# On Linux a field would claim Ctrl+U and Ctrl+E for these, and the menus' shortcuts would not work.
_MENU_KEYS = [_Keys.DeleteCompleteLine, _Keys.MoveToEndOfLine]


def button(text: str, tip: str, pressed: Callable[[], object], *, primary: bool = False) -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tooltip(tip))
    widget.setProperty("role", "primary" if primary else "")
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: pressed())
    return widget


def icon_button(picture: Icon, name: str, tip: str, pressed: Callable[[], object]) -> QToolButton:
    """A button with no text. `name` is what a screen reader says."""
    widget = _flat_button(picture, name, tip)
    widget.clicked.connect(lambda: pressed())
    return widget


def more_button(name: str, tip: str, commands: Sequence[QAction]) -> QToolButton:
    """Three dots that open a menu. `name` is what a screen reader says."""
    widget = _flat_button(Icon.MORE, name, tip)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    widget.setStyleSheet("QToolButton::menu-indicator { image: none; }")
    menu = QMenu(widget)
    menu.addActions(commands)
    widget.setMenu(menu)
    return widget


def _flat_button(picture: Icon, name: str, tip: str) -> QToolButton:
    widget = QToolButton(autoRaise=True)
    widget.setIcon(icon(picture))
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip(tip))
    return widget


def check_box(text: str, tip: str, clicked: Callable[[bool], object]) -> QCheckBox:
    """`clicked` hears from the user only, not from `setChecked`."""
    widget = QCheckBox(text)
    widget.setToolTip(tooltip(tip))
    widget.clicked.connect(lambda: clicked(widget.isChecked()))
    return widget


def action(
    parent: QObject,
    text: str,
    triggered: Callable[[], object],
    keys: str | QKeySequence.StandardKey = "",
    tip: str = "",
) -> QAction:
    made = QAction(text, parent)
    # Or macOS would guess from the text, and move "Options…" to the application's menu as its settings.
    made.setMenuRole(QAction.MenuRole.NoRole)
    made.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else QKeySequence.keyBindings(keys))
    made.setStatusTip(tip)
    made.setToolTip(tooltip(tip))
    made.triggered.connect(leave_field)  # A shortcut, unlike a click, does not move the keyboard.
    made.triggered.connect(lambda: triggered())
    return made


def leave_field() -> None:
    """Enter what is typed in the field or the cell that has the keyboard, as moving to another would."""
    field = QApplication.focusWidget()
    if isinstance(field, QLineEdit):
        field.clearFocus()
        if field.isVisible():
            field.setFocus()


def button_for(command: QAction, text: str = "", *, primary: bool = False) -> QPushButton:
    """A button that does what a menu action does, and is enabled with it."""
    keys = command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    tip = command.statusTip() + (f" ({keys})" if keys else "")
    widget = button(text or command.text().replace("&", ""), tip, command.trigger, primary=primary)
    widget.setEnabled(command.isEnabled())
    command.enabledChanged.connect(widget.setEnabled)
    return widget


def menu_button(text: str, tip: str, commands: Sequence[QAction]) -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tooltip(tip))
    menu = QMenu(widget, toolTipsVisible=True)
    menu.addActions(commands)
    widget.setMenu(menu)
    return widget


class Choice(QComboBox, Generic[_T]):
    """A pick-list of Python values. `chosen` hears from the user only, and only of a change."""

    def __init__(
        self,
        name: str,
        chosen: Callable[[_T], object] = lambda _: None,
        options: Iterable[tuple[str, _T]] = (),
        *,
        tip: str = "",
        hint: str = "",
        letters: int = 10,
    ) -> None:
        """With a `hint`, that shows until a value does. It is at least as wide as so many `letters`."""
        super().__init__()
        self._chosen = chosen
        self._options: list[tuple[str, _T]] = []
        self._shown = -1
        self._wanted: list[_T] = []  # What the user last chose, if anything.
        self.opens_on_keys = False  # For a costly choice: a stray key shows the list, and does not change it.
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setToolTip(tooltip(tip))
        self.setPlaceholderText(hint)
        self.setMaxVisibleItems(20)
        self.set_options(options)
        self.activated.connect(self._activated)

    @property
    def value(self) -> _T:
        return self._options[self.currentIndex()][1]

    @property
    def value_if_any(self) -> _T | None:
        return self.value if self.currentIndex() >= 0 else None

    def offer(self, values: Iterable[_T], shown: object, words: Callable[[_T], str] = str) -> None:
        self.set_options((words(value), value) for value in values)
        self.show_value(shown)

    def offer_again(self, values: Sequence[_T], usual: _T, words: Callable[[_T], str] = str) -> _T:
        """Shows and returns what the user last chose whenever it is among `values`, and otherwise the `usual` one."""
        self.offer(values, next((wanted for wanted in self._wanted if wanted in values), usual), words)
        return self.value

    def set_options(self, options: Iterable[tuple[str, _T]]) -> None:
        if (listed := list(options)) != self._options:
            self._options = listed
            self.clear()
            self.addItems([text for text, _ in listed])
            self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + _LIST_MARGIN, _WIDEST_LIST))
            self._shown = self.currentIndex()

    def show_value(self, value: object) -> None:
        """A value that is not an option leaves the placeholder showing."""
        self._shown = next((index for index, (_, one) in enumerate(self._options) if one == value), -1)
        self.setCurrentIndex(self._shown)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.opens_on_keys and (event.key() in _MOVING_KEYS or event.text().isalnum()):
            self.showPopup()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a list must not change it.

    def _activated(self, index: int) -> None:
        if index != self._shown:
            self._shown, self._wanted = index, [self.value]
            self._chosen(self.value)


def side_list(name: str, tips: Mapping[str, str], padding: QSize) -> QListWidget:
    """Titles down the side of the window, each with its tip. The theme styles it by its `name`."""
    widget = QListWidget()
    widget.setObjectName(name.lower())
    widget.ensurePolished()  # Or its items are laid out before the theme has padded them.
    widget.setAccessibleName(name)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.setFixedWidth(max(map(widget.fontMetrics().horizontalAdvance, tips)) + padding.width())
    for title, tip in tips.items():
        item = QListWidgetItem(title, widget)
        item.setToolTip(tooltip(tip))
        item.setSizeHint(QSize(0, widget.fontMetrics().height() + padding.height()))
    return widget


class TickList(QListWidget):
    """Names to tick. `changed` hears from the user only."""

    def __init__(self, name: str, changed: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.offered: list[str] = []
        self.setAccessibleName(name)
        self.setMinimumHeight(40)
        self.itemChanged.connect(lambda _: changed())

    @property
    def ticked(self) -> list[str]:
        return [name for at, name in enumerate(self.offered) if self.item(at).checkState() is Qt.CheckState.Checked]

    def offer(self, words: Mapping[str, str], ticked: Collection[str]) -> None:
        """The items are rewritten in place, since one of them may be what led here."""
        self.offered = list(words)
        with QSignalBlocker(self):
            while self.count() > len(words):
                self.takeItem(self.count() - 1)
            for at, (name, text) in enumerate(words.items()):
                item = self.item(at) or QListWidgetItem(self)
                item.setText(text)
                item.setSizeHint(QSize(0, self.fontMetrics().height() + 8))  # The tick box is taller than a line.
                item.setCheckState(Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked)


class Field(QLineEdit):
    """On Enter or on leaving, `entered` gets the text if it changed, and may raise UserError. Escape restores it."""

    complained = Signal(str)  # Why the text was refused; empty once it is mended.

    def __init__(self, name: str, entered: Callable[[str], object], *, tip: str = "", hint: str = "") -> None:
        super().__init__(placeholderText=hint)
        self.setToolTip(tooltip(tip))
        self._entered = entered
        self._accepted = ""
        self.setAccessibleName(name)
        self.editingFinished.connect(self._finished)

    @property
    def is_refused(self) -> bool:
        return bool(self.property("role") == "refused")

    def show_text(self, text: str) -> None:
        self._accepted = text
        if text != self.text():
            self.setText(text)
            self.setCursorPosition(len(text) if self.hasFocus() else 0)
        self._complain("")

    def restore(self) -> None:
        self.show_text(self._accepted)

    def submit(self) -> None:
        before, self._accepted = self._accepted, self.text()
        try:
            if self.text() != before:
                self._entered(self.text())
        except UserError as error:
            self._accepted = before
            self._complain(str(error))
        else:
            self._complain("")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and self._is_for_menu(event):
            event.ignore()
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text() != self._accepted:
            self.restore()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.text() != self._accepted:
            self.submit()  # Kept from a dialog's default button, so that the outcome can be seen first.
        else:
            super().keyPressEvent(event)

    def _is_for_menu(self, press: QKeyEvent) -> bool:
        """Once a value is entered, Ctrl+Z should undo the edit and not the typing."""
        is_entered = self.text() == self._accepted
        return any(map(press.matches, _MENU_KEYS + _UNDO_KEYS if is_entered else _MENU_KEYS))

    def _finished(self) -> None:
        if self.isVisible():
            self.submit()
        else:  # It lost the focus by being hidden, so what it was a field of may be gone.
            self.restore()

    def _complain(self, message: str) -> None:
        if message or self.is_refused:
            set_role(self, "refused" if message else "")
            self.complained.emit(message)
