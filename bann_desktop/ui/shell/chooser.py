"""One button for the style and the scale, which shows what was taken and why."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QPushButton, QWidgetAction

from bann_desktop.model.scale import SCALES
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import Method, Options, ScaleChoice, Style
from bann_desktop.ui.document import Document
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.controls import action
from bann_desktop.ui.widgets.text import label, tooltip


class _Words(NamedTuple):
    in_menu: str
    on_button: str
    meaning: str


_STYLES = {
    (Style.PLAIN, Method.SEARCH): _Words(
        "Plain rules", "Plain", "Steps and slopes, mostly on one column, to be read aloud."
    ),
    (Style.NETWORK, Method.SEARCH): _Words(
        "Binary network (BANN)",
        "BANN",
        "Only steps, as binary neurons, with weighted sums of columns among them. Found by a wide search.",
    ),
    (Style.NETWORK, Method.PAPER): _Words(
        "The paper's method",
        "Paper's BANN",
        "The binary network, grown as Leblanc and Germain describe: each neuron follows a Lasso's direction.",
    ),
}
_SCALES = {
    ScaleChoice.AUTO: _Words(
        "Automatic", "auto", "Points for yes/no; otherwise amounts or percentages, whichever fits."
    ),
    ScaleChoice.ADD: _Words("Amounts that add", "amounts", "Each rule adds an amount in the target's own units."),
    ScaleChoice.PERCENT: _Words(
        "Percentages that multiply", "percentages", "Each rule moves the prediction by a percentage."
    ),
    ScaleChoice.ODDS: _Words(
        "Points that give a chance", "points", "For yes/no. Each rule adds points; 20 double the odds."
    ),
}
_PURPOSE = "The kind of formula that Train grows."
_REASON_WIDTH = 330


class Chooser(QPushButton):
    def __init__(self, document: Document, training: Training) -> None:
        super().__init__()
        self._document, self._training = document, training
        self.setAccessibleName("Style and scale")
        menu = QMenu(self, toolTipsVisible=True)
        _add_text(menu, "Style", "strong")
        styles, scales = QActionGroup(menu), QActionGroup(menu)
        self._styles = {
            key: _option(menu, styles, words, partial(self._set_style, *key)) for key, words in _STYLES.items()
        }
        menu.addSeparator()
        _add_text(menu, "Scale", "strong")
        self._scales = {
            key: _option(menu, scales, words, partial(self._set_scale, key)) for key, words in _SCALES.items()
        }
        self._reason = _add_text(menu, "", "muted")
        menu.aboutToShow.connect(self._offer_scales)
        self.setMenu(menu)

    def refresh(self) -> None:
        options, steps = self._options, self._training.steps
        formula = steps[-1].formula if steps else self._document.formula
        style, scale = (options.style, options.method), options.scale_choice
        self._styles[style].setChecked(True)
        self._scales[scale].setChecked(True)
        taken = ScaleChoice(formula.scale.name) if formula and scale is ScaleChoice.AUTO else scale
        self.setText(f"{_STYLES[style].on_button}, {_SCALES[taken].on_button}")
        self.setToolTip(tooltip(f"{_PURPOSE} {self._training.scale_reason}".strip()))
        self.setEnabled(self._training.run is None)

    @property
    def _options(self) -> Options:
        return self._document.analysis.options

    def _offer_scales(self) -> None:
        target = self._document.setup.target
        for choice, option in self._scales.items():
            refusal = SCALES[choice].refusal(target) if target and choice in SCALES else ""
            option.setEnabled(not refusal)
            option.setToolTip(tooltip(refusal or _SCALES[choice].meaning))
        self._reason.setVisible(bool(self._training.scale_reason))
        self._reason.defaultWidget().setProperty("text", self._training.scale_reason)

    def _set_style(self, style: Style, method: Method) -> None:
        """The scale stays as it was. Another style starts with all its kinds of rule allowed."""
        options = self._options
        kinds = options.kinds if style is options.style else Options().kinds
        try:
            self._choose(replace(options, style=style, method=method, scale=options.scale_choice, kinds=kinds))
        except UserError as error:  # The paper's method cannot make every kind of rule that Options may be set to.
            self._document.refused.emit(str(error))
            self.refresh()

    def _set_scale(self, scale: ScaleChoice) -> None:
        self._choose(replace(self._options, scale=scale))

    def _choose(self, options: Options) -> None:
        self._document.set_options(options)
        if self._document.formula is not None:
            self._document.announced.emit("Press Train for a formula of this kind. Undo will bring this one back.")


def _option(menu: QMenu, group: QActionGroup, words: _Words, chosen: Callable[[], None]) -> QAction:
    option = action(menu, words.in_menu, chosen, tip=words.meaning)
    option.setCheckable(True)
    menu.addAction(group.addAction(option))
    return option


def _add_text(menu: QMenu, text: str, role: str) -> QWidgetAction:
    shown = label(text, role, wrap=True)
    shown.setContentsMargins(8, 4, 8, 2)
    shown.setFixedWidth(_REASON_WIDTH)
    holder = QWidgetAction(menu)
    holder.setDefaultWidget(shown)
    menu.addAction(holder)
    return holder
