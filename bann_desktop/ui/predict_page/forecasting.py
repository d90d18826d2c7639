"""The forecast: how far ahead, its chart and its tables, the future values of other inputs, and saving it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from bann_desktop.explain.figures.forecasts import ForecastFigure
from bann_desktop.model.cell_texts import cell_text
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Column
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.scoring.scored_files import marks_like
from bann_desktop.project.state import State
from bann_desktop.project.workbooks import write_forecast
from bann_desktop.support.errors import UserError
from bann_desktop.ui.charts.accuracy_charts import ForecastChart
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import when_up_to_date
from bann_desktop.ui.widgets.controls import Choice, Field, button, check_box
from bann_desktop.ui.widgets.dialogs import FileTypes, Notice, ask_to_save
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.handing_on import model_exhibit, report_action
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, framed, row, scrolling, splitter, tabbed
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView, Tone
from bann_desktop.ui.widgets.text import label, menu_text, option_text, tooltip

SAVED_TYPES: FileTypes = {"Excel workbook": [".xlsx"], "CSV file": [".csv"]}
_TABLES = ("By period", "By place", "By period and place", "Earlier stretches")
_INPUTS_HINT = (
    "Double-click a cell to type its value, or empty it for the default. The first line sets every period. "
    "If there are places, a value is for the one that is chosen above, or else for all."
)


class _Shown(NamedTuple):
    forecast: Forecast
    place: int | None
    figure: ForecastFigure
    tables: tuple[list[Column], ...]  # One for each of `_TABLES`.
    record: str
    remarks: str

    @classmethod
    def of(cls, forecast: Forecast, name: str | None, style: NumberStyle) -> "_Shown":
        place = forecast.places.index(name) if name in forecast.places else None
        # Beside the ranges, even a few places would not fit on a small screen.
        by_both = forecast.by_period()[:2] + forecast.each_place()
        tables = forecast.by_period(place), forecast.by_place(), by_both, forecast.record(place)
        words = forecast.record_words(place, style), " ".join(forecast.remarks(style))
        return cls(forecast, place, forecast.figure(place, style), tables, *words)


class ForecastView(QWidget):
    def __init__(self, document: Document, others: QPushButton) -> None:
        super().__init__()
        self._document = document
        self._shown: _Shown | None = None
        self._asked: tuple[State, str | None] | None = None
        self.problem, self._unit, self._growth_unit = Notice(), label(), label()
        self._ahead = Field("Periods ahead", self._set_ahead)
        tip = "How fast it grows from now on. Typing here edits that rule of the formula."
        self._growth = Field("Growth", self._set_growth, tip=tip, hint="varies")
        for field, letters in ((self._ahead, 7), (self._growth, 11)):
            field.setFixedWidth(letters * self.fontMetrics().averageCharWidth())
            field.complained.connect(self.problem.say)
        self._place = Choice[str | None]("Place", lambda _: self.show_state(document.state), letters=14)
        tip = "Follow the latest level and trend. Without it, all rows count alike. Changing it refits the formula."
        self._recent = check_box("Recent rows count more", tip, self._set_recent)
        tip = "As a workbook with live formulas and a chart, or as a CSV file."
        save = button("Save forecast…", tip, self._ask_where_to_save, primary=True)
        self.chart, self.record, self.remarks = ForecastChart(), label(role="strong", wrap=True), label(wrap=True)
        self.tables = [TableView(name) for name in _TABLES]
        for view in self.tables:
            view.verticalHeader().hide()
            view.addAction(report_action(view, partial(model_exhibit, view.accessibleName(), view.model())))
        self.inputs = Grid("Future inputs", ["", ""], wide=[0])
        self.inputs.typed.connect(self._set_input, Qt.ConnectionType.QueuedConnection)
        self.tabs = tabbed("Tables of the forecast", {view: view.accessibleName() for view in self.tables})
        self.tabs.addTab(boxed(column(label(_INPUTS_HINT, "muted", wrap=True), (self.inputs, 1))), "Future inputs")
        notes = framed(scrolling(boxed(column(self.record, self.remarks, STRETCH))))
        notes.setMinimumHeight(2 * self.fontMetrics().height())
        left = splitter("forecast chart", Qt.Orientation.Vertical, (self.chart, 4), (notes, 1))
        question = label("Forecast", "strong"), self._ahead, self._unit, self._place
        growth = label("Growth"), self._growth, self._growth_unit
        column(
            row(row(*question), row(*growth), self._recent, STRETCH, row(others, save), spacing=18),
            self.problem,
            (splitter("forecast", Qt.Orientation.Horizontal, (left, 1), (self.tabs, 1)), 1),
            on=self,
        )

    def show_state(self, state: State) -> None:
        name, style, last = self._place.value_if_any, self._document.style, self._shown
        if (state, name) == self._asked or (forecast := Forecast.of(state)) is None:
            return
        self._asked = state, name
        if last and last.forecast.state is state:  # Only the place is new, so what was worked out still holds.
            forecast = last.forecast
        self._document.compute("forecast", lambda: _Shown.of(forecast, name, style), self._show)

    def _show(self, shown: _Shown) -> None:
        self._shown = shown
        forecast, place, style = shown.forecast, shown.place, self._document.style
        series, scale, place_name = forecast.series, forecast.formula.scale, style.name(forecast.series.place or "")
        self.problem.clear()
        self._ahead.show_text(str(forecast.periods))
        self._ahead.setToolTip(tooltip(f"From 1 to {series.most_ahead}."))
        self._unit.setText(f"{series.per}s ahead")
        places = [(option_text(name), name) for name in forecast.places] if series.place else []
        self._place.set_options([(option_text(f"Every {place_name}"), None), *places])
        self._place.show_value(None if place is None else forecast.places[place])
        self._place.setVisible(bool(places))
        growth = forecast.growth(place)
        self._growth.show_text("" if growth is None else scale.amount_figure(growth, style))
        is_of_each = place is None and len(places) > 1 and scale.is_linear
        self._growth_unit.setText(f"a year for each {place_name}" if is_of_each else "a year")
        self._recent.setChecked(forecast.state.favours_recent)
        self.chart.numbers = style
        self.chart.show_figure(shown.figure)
        self.record.setText(shown.record)
        self.remarks.setText(shown.remarks)
        for view, columns in zip(self.tables, shown.tables, strict=True):
            words, tones = style.for_target.aligned(columns[1].values), {1: Tone.TINTED}
            view.show_columns(
                [ShownColumn(one, tone=tones.get(at, Tone.PLAIN), words=words) for at, one in enumerate(columns)]
            )
        for at, title in ((1, f"By {place_name}"), (2, f"By period and {place_name}")):
            self.tabs.setTabText(at, menu_text(option_text(title)))
            self.tabs.setTabVisible(at, bool(places))
        self.tabs.setTabVisible(len(self.tables), bool(forecast.inputs))
        self._show_inputs(forecast, place, style)

    def _show_inputs(self, forecast: Forecast, place: int | None, style: NumberStyle) -> None:
        spans = {f"Every {forecast.series.per}": slice(None), **forecast.spans()} if forecast.inputs else {}
        self.inputs.set_headings(
            [forecast.series.per.capitalize(), *map(style.name, forecast.inputs)], range(1, 1 + len(forecast.inputs))
        )
        self.inputs.setRowCount(len(spans))
        for line, (period, span) in enumerate(spans.items()):
            self.inputs.put(line, 0, period, bold=not line)
            for at, name in enumerate(forecast.inputs, 1):
                cells = forecast.rows[name].take(forecast.rows_in(span, place))
                text = cell_text(cells, 0, style) if len(np.unique(cells.data)) == 1 else "varies"
                self.inputs.put(line, at, text, typed_from=text)
        self.inputs.fit_to_text()

    def _step(self, change: Callable[[Forecast], State], description: str) -> None:
        """Raises UserError at once for a bad entry. A change that has to wait is made on the state of its time."""
        assert self._shown is not None
        change(self._shown.forecast)
        self._document.step(lambda state: change(one) if (one := Forecast.of(state)) else state, description)

    def _set_ahead(self, text: str) -> None:
        periods = self._document.style.parse(text)
        words = f"Chose to forecast {text.strip()} {self._unit.text()}"
        self._step(lambda forecast: forecast.with_periods(periods), words)

    def _set_growth(self, text: str) -> None:
        assert self._shown is not None
        forecast, place, style = self._shown.forecast, self._shown.place, self._document.style
        amount = forecast.formula.scale.parse_amount(text, style)
        rate = forecast.formula.scale.amount_words(amount, style)
        subject = forecast.formula.target if place is None else forecast.subject(place)
        words = f"Set the growth of {subject} to {rate} {self._growth_unit.text()}"
        self._step(lambda one: one.state.with_formula(one.with_growth(place, amount)), words)

    def _set_input(self, line: int, at: int, text: str) -> None:
        assert self._shown is not None
        forecast, place, style = self._shown.forecast, self._shown.place, self._document.style
        name, periods = forecast.inputs[at - 1], slice(line - 1, line) if line else slice(None)
        when = self.inputs.text_at(line, 0) if line else f"every {forecast.series.per}"
        words = f"Set {name} for {when} to {text.strip() or 'its default'}"
        try:
            self._step(lambda one: one.with_input(name, one.rows_in(periods, place), text, style), words)
        except UserError as error:
            self.problem.say(str(error))

    def _set_recent(self, favours_recent: bool) -> None:
        document = self._document
        options = replace(document.analysis.options, favours_recent=favours_recent)
        document.set_options(options)
        words = "Let recent rows count more" if favours_recent else "Let all rows count alike"
        document.change(lambda state, job: state.favouring_recent(favours_recent, job.progress), words, "Refitting")

    def _ask_where_to_save(self) -> None:
        def ask() -> None:
            stem = f"{self._document.setup.target_name} forecast"
            ask_to_save(self, "Save the forecast", SAVED_TYPES, stem, self._save)

        when_up_to_date(self._document, self.window(), ask)

    def _save(self, path: Path) -> None:
        document, analysis = self._document, self._document.analysis
        marks = marks_like(document.setup.loaded, document.style.decimal)
        document.jobs.start(
            f"save {path}",
            lambda job: write_forecast(analysis, path, marks, job.progress),
            lambda _: document.announced.emit(f"Saved the forecast in {path}"),
            label=f"Saving {path.name}",
            refused=self.problem.say,
            exports=True,
        )
