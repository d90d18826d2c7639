"""A file's name and how it was read, in a line; each guess can be changed when asked for."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QWidget

from bann_desktop.data.loaded import LoadedTable, ReadSettings
from bann_desktop.model.column_format import DateOrder
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Kind
from bann_desktop.ui.widgets.controls import Choice, button
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_HEADER_ROWS_OFFERED = 50
_SETTINGS = {
    "sheet": ("Sheet", "The sheet that holds the table."),
    "header_row": ("Header row", "The row with the columns' names. Rows above it are left out."),
    "header_rows": ("Header height", "How many rows the names take. Those of several rows are joined."),
    "separator": ("Separator", "What stands between the cells of a row."),
    "encoding": ("Encoding", "How the letters were stored. Change it if accented letters look wrong."),
    "decimal": ("Decimal mark", "Whether 1.234 is a little over one, or over a thousand."),
    "date_order": ("Date order", "Whether 03/04/2025 is in April or in March."),
}
_NAMES: Mapping[str, Mapping[Any, str]] = {
    "header_rows": {1: "1 row", 2: "2 rows", 3: "3 rows"},
    "separator": {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
    "encoding": {
        "utf-8": "UTF-8",
        "utf-16": "UTF-16",
        "cp1252": "Western European",
        "mac-roman": "Western, old Mac",
        "cp850": "Western, DOS",
        "cp1250": "Central European",
        "cp1257": "Baltic",
        "cp1251": "Cyrillic",
        "cp1253": "Greek",
        "cp1254": "Turkish",
        "cp1255": "Hebrew",
        "cp1256": "Arabic",
        "cp1258": "Vietnamese",
        "cp874": "Thai",
        "cp932": "Japanese",
        "cp949": "Korean",
        "gb18030": "Chinese, simplified",
        "cp950": "Chinese, traditional",
    },
    "decimal": {".": "Point", ",": "Comma"},
    "date_order": {DateOrder.DAY_FIRST: "Day first", DateOrder.MONTH_FIRST: "Month first"},
}


Adjustment = Callable[[ReadSettings], ReadSettings]


class ReadingBar(QFrame):
    """`changed` gets a change to the settings, and the same in words. `controls` go at the right."""

    def __init__(self, style: NumberStyle, changed: Callable[[Adjustment, str], object], *controls: QWidget) -> None:
        super().__init__()
        self._style, self._changed = style, changed
        self.name, self.summary = label(role="strong"), label(role="muted", wrap=True)
        self._toggle = button(
            "Change the reading", "Show what was guessed about the file, and correct it.", self._show_settings
        )
        self._toggle.setCheckable(True)
        self._choices: dict[str, Choice[Any]] = {}
        self._fields: dict[str, QWidget] = {}
        for key, (title, tip) in _SETTINGS.items():
            self._choices[key] = choice = Choice[Any](title, partial(self._choose, key))
            choice.setToolTip(tooltip(tip))
            choice.setMaximumWidth(220)
            self._fields[key] = QWidget()
            column(label(title, "muted"), choice, on=self._fields[key], spacing=2)
        self._settings = QWidget()
        row(*((field, 100) for field in self._fields.values()), STRETCH, on=self._settings, spacing=8)
        self.setProperty("role", "card")
        column(row(self.name, (self.summary, 1), self._toggle, *controls, spacing=8), self._settings, on=self, margin=8)
        self._show_settings()

    def show_reading(self, loaded: LoadedTable) -> None:
        self.name.setText(shortened(loaded.source.name, 40))
        self.name.setToolTip(tooltip(str(loaded.source.path or loaded.source.name)))
        self.summary.setText("  ·  ".join(_summary(loaded, self._style)))
        for key, choice in self._choices.items():
            asked, used = getattr(loaded.asked, key), getattr(loaded.used, key)
            offered = _offered(key, loaded)
            guess = f"{_name(key, used)} (guessed)" if asked is None and used is not None else "Let the app guess"
            values = dict.fromkeys([*offered, *([] if asked is None else [asked])])
            choice.set_options([(guess, None), *((_name(key, value), value) for value in values)])
            choice.show_value(asked)
            self._fields[key].setVisible(bool(values))

    def set_open(self, is_open: bool) -> None:
        self._toggle.setChecked(is_open)
        self._show_settings()

    def set_changeable(self, is_changeable: bool) -> None:
        self._toggle.setVisible(is_changeable)
        if not is_changeable:
            self.set_open(False)

    def _show_settings(self) -> None:
        self._settings.setVisible(self._toggle.isChecked())

    def _choose(self, key: str, value: Any) -> None:
        def adjust(asked: ReadSettings) -> ReadSettings:
            # What was set for one sheet says nothing of another.
            return replace(ReadSettings() if key == "sheet" else asked, **{key: value})

        title = _SETTINGS[key][0].lower()
        words = f"Let the {title} be guessed" if value is None else f"Set the {title}: {_name(key, value)}"
        self._changed(adjust, words)


def _offered(key: str, loaded: LoadedTable) -> list[Any]:
    """Nothing, for a setting that does not apply to this file."""
    match key:
        case "sheet":
            return list(loaded.sheets)
        case "header_row":
            return list(range((loaded.used.header_row or 0) + min(loaded.table.rows + 1, _HEADER_ROWS_OFFERED)))
        case "header_rows" if loaded.used.header_row == 0:
            return []
        case "separator" | "encoding" if loaded.sheets:
            return []
        case "date_order" if not any(one.kind is Kind.DATE for one in loaded.table):
            return []
    return list(_NAMES[key])


def _name(key: str, value: Any) -> str:
    if key == "sheet":
        return shortened(value, 40)
    if key == "header_row":
        return f"Row {value}" if value else "No header"
    if key == "encoding":
        value = codecs.lookup(value).name.removesuffix("-sig").removesuffix("-le").removesuffix("-be")
    return _NAMES[key].get(value, str(value))


def _summary(loaded: LoadedTable, style: NumberStyle) -> list[str]:
    used = loaded.used
    parts = [f"{style.count(loaded.table.rows, 'row')}, {style.count(len(loaded.table.columns), 'column')}"]
    if used.sheet is not None:
        parts.append(f'sheet "{_name("sheet", used.sheet)}"')
    parts.append(f"header on row {used.header_row}" if used.header_row else "no header")
    if used.separator:
        parts.append(f"{_name('separator', used.separator).lower()}-separated")
    if used.encoding and (encoding := _name("encoding", used.encoding)) != "UTF-8":
        parts.append(f"{encoding} text")
    if used.decimal:
        parts.append(f"decimal {_name('decimal', used.decimal).lower()}")
    if used.date_order:
        parts.append(f"dates {_name('date_order', used.date_order).lower()}")
    return parts
