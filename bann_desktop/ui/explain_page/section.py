"""One of the page's three sections: a few views, with a button for each."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from bann_desktop.ui.widgets.controls import button
from bann_desktop.ui.widgets.layouts import STRETCH, row


class Offer(NamedTuple):
    title: str
    tip: str
    build: Callable[[], QWidget]


class Section(QStackedWidget):
    """A view is built when it first shows, so that opening a file never waits for this page's charts."""

    def __init__(self, *offers: Offer, controls: QWidget | None = None) -> None:
        super().__init__()
        self._offers = offers
        self._views: dict[int, QWidget] = {}
        self._buttons = QButtonGroup(self)
        for index, offer in enumerate(offers):
            choice = button(offer.title, offer.tip, self._show_chosen)
            choice.setCheckable(True)
            choice.setChecked(index == 0)
            self._buttons.addButton(choice, index)
        self.bar = QWidget()  # The page puts it beside the tabs.
        row(*self._buttons.buttons(), STRETCH, *([controls] if controls else []), on=self.bar, spacing=4)

    def choose(self, index: int) -> None:
        self._buttons.button(index).click()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_chosen()

    def _show_chosen(self) -> None:
        index = self._buttons.checkedId()
        if index not in self._views:
            self._views[index] = self._offers[index].build()
            self.addWidget(self._views[index])
        self.setCurrentWidget(self._views[index])
