"""Rows, columns, forms, cards, tabs and splitters, each in one call."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from bann_desktop.ui import preferences

STRETCH = None
# A pair gives its item a stretch factor.
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def row(*items: Item, on: QWidget | None = None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _fill(QHBoxLayout(), items, on, margin, spacing)


def column(*items: Item, on: QWidget | None = None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, on, margin, spacing)


def form(*fields: QWidget) -> QFormLayout:
    """Each field beside its accessible name."""
    layout = QFormLayout()
    for field in fields:
        layout.addRow(field.accessibleName(), field)
    return layout


def stacked(*pages: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for page in pages:
        stack.addWidget(page)
    return stack


def tabbed(name: str, titles: Mapping[QWidget, str]) -> QTabWidget:
    tabs = QTabWidget()
    tabs.tabBar().setAccessibleName(name)
    for page, title in titles.items():
        tabs.addTab(page, title)
    return tabs


def boxed(layout: QLayout) -> QWidget:
    """For where a layout will not do: to be hidden, or to be a pane or a page."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def framed(*items: Item, on: QFrame | None = None, margin: int = 8, spacing: int = 6) -> QFrame:
    """A column on a card."""
    frame = QFrame() if on is None else on
    frame.setProperty("role", "card")
    column(*items, on=frame, margin=margin, spacing=spacing)
    return frame


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    replace_content(area, content)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.viewport().setAutoFillBackground(False)
    return area


def replace_content(area: QScrollArea, content: QWidget) -> None:
    if old := area.takeWidget():
        old.deleteLater()  # Not at once: one of its buttons may be what led here.
    area.setWidget(content)
    content.setAutoFillBackground(False)


def splitter(name: str, orientation: Qt.Orientation, *panes: tuple[QWidget, int]) -> QSplitter:
    """Panes with their relative sizes. Where the user drags the handle is remembered under `name`."""
    widget = QSplitter(orientation)
    for index, (pane, size) in enumerate(panes):
        widget.addWidget(pane)
        widget.setStretchFactor(index, size)
    widget.setChildrenCollapsible(False)
    widget.setHandleWidth(8)
    widget.setSizes([1000 * size for _, size in panes])
    widget.restoreState(preferences.layout(name))
    widget.splitterMoved.connect(lambda: preferences.set_layout(name, widget.saveState()))
    return widget


def _fill(layout: QBoxLayout, items: tuple[Item, ...], on: QWidget | None, margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    if on is not None:
        on.setLayout(layout)
    return layout
