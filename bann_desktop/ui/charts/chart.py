"""What every chart has: a title, a reading in words, axes, hover details, zoom and ways out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QHelpEvent, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QFrame, QGraphicsView, QToolButton, QToolTip

from bann_desktop.project.report import Drawing, Exhibit
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import write_bytes
from bann_desktop.ui import theme
from bann_desktop.ui.charts.axis import Axis
from bann_desktop.ui.charts.canvas import Canvas, Mark
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.theme import Colors
from bann_desktop.ui.widgets.controls import action, more_button
from bann_desktop.ui.widgets.dialogs import Notice, ask_to_save
from bann_desktop.ui.widgets.handing_on import copy_cells, report_action
from bann_desktop.ui.widgets.layouts import framed, row
from bann_desktop.ui.widgets.text import label, say, tooltip

Texts = tuple[str, str, str]  # The title, the reading and the caption.
_MARGIN = 8
SHARPNESS = 2  # A picture has this many pixels to each of the screen's, so that it is sharp on a slide.
_WRAP = Qt.TextFlag.TextWordWrap

_REACH = 12  # Pixels between the pointer and a dot that it points at.
Range = tuple[float, float]
Rows = Sequence[Sequence[str | float | None]]


class Chart(QFrame):
    """A subclass keeps what it shows and implements `draw`, which runs again when the theme changes."""

    usual_title: ClassVar[str]
    on_paper = QSize(680, 360)  # The largest size in the report, which then need not shrink its text.

    def __init__(self) -> None:
        super().__init__()
        self._home: tuple[Range, Range] = (0, 1), (0, 1)
        self.colors = theme.colors()
        self.numbers = local_style()  # Whoever knows the table's columns gives it their style before it draws.
        self.subject = ""  # What it is a chart of, where only the page around it says so. It goes with a picture.
        self.title = label(self.usual_title, "strong", wrap=True)
        self.sentence = label(wrap=True)  # The chart's reading in plain words.
        self.caption = label(role="muted", wrap=True)  # The method's name, or that the dots are a sample.
        self.x_axis, self.y_axis = Axis("bottom"), Axis("left")
        self.view = pg.PlotWidget(axisItems={"bottom": self.x_axis, "left": self.y_axis}, enableMenu=False)
        self.view.setAccessibleName(self.usual_title)
        self.view.setAntialiasing(True)
        self.view.setMinimumSize(200, 110)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.scene().sigMouseClicked.connect(self._clicked)
        self.plot = self.view.getPlotItem()
        self.plot.hideButtons()
        # pyqtgraph builds this menu though it is turned off, and would leave it for the cycle collector to destroy.
        self.plot.ctrlMenu.setParent(self.view, Qt.WindowType.Popup)
        self.plot.disableAutoRange()
        self.plot.layout.setContentsMargins(2, 6, 10, 2)
        self.canvas = Canvas(self.plot.vb)
        self._problem = Notice(closable=True)
        self._reset = QToolButton(autoRaise=True)
        self._reset.setText("Reset zoom")
        self._reset.setToolTip(tooltip("Show the whole chart again. Scroll to zoom, and drag to move."))
        self.plot.vb.sigRangeChangedManually.connect(self._reset.show)
        self._reset.clicked.connect(self.reset_zoom)
        self.header = row((self.title, 1), self._reset, self._menu_button(), spacing=4)
        framed(self.header, self.sentence, (self.view, 1), self.caption, self._problem, on=self, spacing=2)
        self._wipe()

    def draw(self) -> None:
        """Add marks, or items to the emptied `plot`, then call `set_home` and `explain`."""
        raise NotImplementedError

    def details_at(self, x: float, y: float) -> str:
        """Plain text for the pointer resting at this point of the data."""
        raise NotImplementedError

    def cells(self) -> Rows:
        """What is plotted, as a table under a row of headings. Numbers stay numbers, and None is an empty cell."""
        raise NotImplementedError

    def clicked_at(self, x: float, y: float) -> None:
        """Called for a click at this point of the data. By default it does nothing."""

    def redraw(self, *, keep_zoom: bool = False) -> None:
        zoom = self.plot.vb.viewRect() if keep_zoom and not self._reset.isHidden() else None
        self._wipe()
        self.draw()
        if zoom is not None:
            self.plot.vb.setRange(zoom, padding=0)
            self._reset.show()

    def add(self, *marks: Mark) -> None:
        self.canvas.marks += marks

    def explain(self, sentence: str, caption: str = "") -> None:
        say(self.sentence, sentence)
        say(self.caption, caption)
        self.view.setAccessibleDescription(sentence)

    def set_home(self, x: Range, y: Range) -> None:
        """The view that resetting the zoom returns to."""
        self._home = _wide_enough(*x), _wide_enough(*y)
        self.reset_zoom()

    def reset_zoom(self) -> None:
        self.plot.vb.setRange(xRange=self._home[0], yRange=self._home[1], padding=0)
        self._reset.hide()

    def nearest(self, xs: Floats, ys: Floats, x: float, y: float) -> int | None:
        """Which of these dots the pointer is on."""
        width, height = self.plot.vb.viewPixelSize()
        distances = np.nan_to_num(np.hypot((xs - x) / width, (ys - y) / height), nan=np.inf)
        return int(distances.argmin()) if len(xs) and distances.min() <= _REACH else None

    def image(self, *, titled: bool = True) -> QImage:
        sheet = _Sheet(self.view, self._texts() if titled else ("", "", ""), self.colors)
        image = QImage(sheet.size * SHARPNESS, QImage.Format.Format_RGB32)
        sheet.paint(image, SHARPNESS)
        return image

    def exhibit(self) -> Exhibit:
        """The chart as a part of the report, whose paper is white whatever the theme."""
        shown_in, shown_at = self.colors, self.view.size()
        self._recolor(theme.LIGHT)
        self.view.resize(shown_at.boundedTo(self.on_paper))
        image = self.image(titled=False)
        self.view.resize(shown_at)
        self._recolor(shown_in)
        size = image.size() / SHARPNESS
        title, sentence, caption = self._texts()
        return Exhibit(title, (Drawing(_png(image), size.width(), size.height()),), sentence, caption)

    def save(self, path: Path) -> None:
        match path.suffix.lower():
            case ".svg":
                write_bytes(path, self._svg())
            case ".png":
                write_bytes(path, _png(self.image()))
            case _:
                raise UserError("A chart is saved as .png or .svg. End its name with one of those.")

    def _svg(self) -> bytes:
        sheet, buffer, drawing = _Sheet(self.view, self._texts(), self.colors), QBuffer(), QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setResolution(self.view.logicalDpiX())
        drawing.setSize(sheet.size)
        drawing.setViewBox(QRect(0, 0, sheet.size.width(), sheet.size.height()))
        sheet.paint(drawing, 1)
        return bytes(buffer.data().data())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            point = self._data_point(self.view.mapToScene(self.view.mapFromParent(event.pos())))
            QToolTip.showText(event.globalPos(), tooltip(self.details_at(*point)) if point else "", self)
            return True
        if event.type() == QEvent.Type.PaletteChange and self.colors is not theme.colors():
            self.colors = theme.colors()
            self.redraw()
        return super().event(event)

    def _recolor(self, colors: theme.Colors) -> None:
        if colors is not self.colors:
            self.colors = colors
            self.redraw(keep_zoom=True)

    def _wipe(self) -> None:
        self.plot.clear()
        self.canvas.marks, self.canvas.sideways = [], False
        self.canvas.update()
        if self.view.backgroundBrush() != QBrush(QColor(self.colors.surface)):  # Setting it costs a second painting.
            self.view.setBackground(self.colors.surface)
        self.x_axis.reset(self.colors)
        self.y_axis.reset(self.colors)
        self._reset.hide()

    def _texts(self) -> Texts:
        return self.title.text(), f"{self.subject} {self.sentence.text()}".strip(), self.caption.text()

    def _menu_button(self) -> QToolButton:
        commands = [
            action(self, "Copy picture", lambda: QApplication.clipboard().setImage(self.image())),
            action(self, "Copy as cells", lambda: copy_cells(self.cells())),
            report_action(self, self.exhibit),
            action(self, "Save picture…", self._ask_to_save),
        ]
        tip = "Copy this chart or its figures, add it to the report, or save it as PNG or SVG."
        return more_button("Copy or save the chart", tip, commands)

    def _ask_to_save(self) -> None:
        def save(path: Path) -> None:
            try:
                self.save(path)
            except UserError as error:
                self._problem.say(str(error))

        ask_to_save(self, "Save the chart", {"PNG picture": [".png"], "SVG drawing": [".svg"]}, self.title.text(), save)

    def _data_point(self, scene_point: QPointF) -> tuple[float, float] | None:
        if not self.plot.vb.sceneBoundingRect().contains(scene_point):
            return None
        point = self.plot.vb.mapSceneToView(scene_point)
        return point.x(), point.y()

    def _clicked(self, click: Any) -> None:
        if click.button() == Qt.MouseButton.LeftButton and (point := self._data_point(click.scenePos())):
            self.clicked_at(*point)


def padded(low: float, high: float, share: float = 0.05) -> Range:
    """A range with room around it, even when it is a single value."""
    room = share * (high - low) or 0.5 * abs(low) or 1.0
    return low - room, high + room


def _png(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _wide_enough(low: float, high: float) -> Range:
    """Pixels per unit must fit in a double."""
    return low, max(high, low + 1e-100)


class _Sheet:
    """The title, the sentence, the plot and the caption, laid out from the top down.

    pyqtgraph's own SVG exporter crashes, so the scene is painted.
    """

    def __init__(self, view: QGraphicsView, texts: Texts, colors: Colors) -> None:
        self._view, self._colors = view, colors
        self._texts: list[tuple[QRect, str, QFont, str]] = []
        self._bottom = _MARGIN
        bold = QFont(view.font())
        bold.setBold(True)
        title, sentence, caption = texts
        self._place(title, bold, colors.text)
        self._place(sentence, view.font(), colors.text)
        self._plot = QRectF(_MARGIN, self._bottom, view.viewport().width(), view.viewport().height())
        self._bottom += view.viewport().height()
        self._place(caption, view.font(), colors.muted)
        self.size = QSize(view.viewport().width() + 2 * _MARGIN, self._bottom + _MARGIN)

    def _place(self, text: str, font: QFont, color: str) -> None:
        if text:
            box = QRect(_MARGIN, self._bottom, self._view.viewport().width(), 0)
            box.setHeight(QFontMetrics(font).boundingRect(box, _WRAP, text).height() + 4)
            self._texts.append((box, text, font, color))
            self._bottom += box.height()

    def paint(self, device: QPaintDevice, scale: int) -> None:
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale, scale)
            painter.fillRect(0, 0, self.size.width(), self.size.height(), QColor(self._colors.surface))
            for box, text, font, color in self._texts:
                painter.setFont(font)
                painter.setPen(QColor(color))
                painter.drawText(box, _WRAP, text)
            self._view.render(painter, self._plot, self._view.viewport().rect())
