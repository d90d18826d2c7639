"""How a file was read: a line about it, a pick-list for each guess, the rows passed over, and things worth knowing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QTabWidget, QWidget

from bann_desktop.data.formats.decoding import ENCODING_NAMES, encoding_name, is_unicode, sample_word
from bann_desktop.data.loaded import LoadedTable, ReadSettings, RefusedError, Source
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import DateOrder, Kind, Table
from bann_desktop.ui.widgets.controls import Choice, action, button
from bann_desktop.ui.widgets.dialogs import DecisionDialog, Severity
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, framed, replace_content, row, scrolling
from bann_desktop.ui.widgets.table_view import TableView
from bann_desktop.ui.widgets.text import label, shortened, tooltip

Adjustment = Callable[[ReadSettings], ReadSettings]

_HEADER_ROWS_OFFERED = 50
_SETTINGS = {
    "sheet": ("Sheet", "The sheet that holds the table. A project keeps no others: reload the data to see them."),
    "header_row": ("Header row", "The row with the columns' names. Rows above it are left out."),
    "header_rows": ("Header height", "How many rows the names take. Those of several rows are joined."),
    "separator": ("Separator", "What stands between the cells of a row."),
    "encoding": ("Encoding", "How the letters were stored. Choose the one that spells the word beside it rightly."),
    "decimal": ("Decimal mark", "Whether 1.234 is a little over one, or over a thousand."),
    "date_order": ("Date order", "Whether 03/04/2025 is in April or in March."),
}
_NAMES: Mapping[str, Mapping[Any, str]] = {
    "header_rows": {1: "1 row", 2: "2 rows", 3: "3 rows"},
    "separator": {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
    "decimal": {".": "Point", ",": "Comma"},
    "date_order": {DateOrder.DAY_FIRST: "Day first", DateOrder.MONTH_FIRST: "Month first"},
}

_MOST_SHOWN = 40
_LONGEST = 700


def setting_name(key: str, value: Any) -> str:
    """`key` is a field of `ReadSettings`."""
    match key:
        case "sheet":
            return shortened(value, 40)
        case "header_row":
            return f"Row {value}" if value else "No header"
        case "encoding":
            return encoding_name(value)
    return _NAMES[key].get(value, str(value))


class ReadingControls(QWidget):
    """`changed` gets a change to the settings, and the same in words."""

    def __init__(self, changed: Callable[[Adjustment, str], object]) -> None:
        super().__init__()
        self._changed = changed
        self._choices: dict[str, Choice[Any]] = {}
        self._fields: dict[str, QWidget] = {}
        for key, (title, tip) in _SETTINGS.items():
            self._choices[key] = choice = Choice[Any](title, partial(self._choose, key), tip=tip)
            choice.setMaximumWidth(260)
            self._fields[key] = boxed(column(label(title, "muted"), choice, spacing=2))
        row(*((field, 100) for field in self._fields.values()), STRETCH, on=self, spacing=8)

    def show_loaded(self, loaded: LoadedTable) -> None:
        last_header_row = (loaded.used.header_row or 0) + min(loaded.table.rows, _HEADER_ROWS_OFFERED)
        offered = _for_finding_the_table(loaded.sheets, last_header_row) | {"decimal": list(_NAMES["decimal"])}
        if loaded.used.header_row != 0:
            offered["header_rows"] = list(_NAMES["header_rows"])
        if any(one.kind is Kind.DATE for one in loaded.table):
            offered["date_order"] = list(DateOrder)
        self._show(loaded.source, offered, loaded.asked, loaded.used)

    def show_refused(self, refusal: RefusedError, asked: ReadSettings) -> None:
        self._show(refusal.source, _for_finding_the_table(refusal.sheets, _HEADER_ROWS_OFFERED), asked, ReadSettings())

    def _show(self, source: Source, offered: Mapping[str, list[Any]], asked: ReadSettings, used: ReadSettings) -> None:
        for key, choice in self._choices.items():
            chosen, guessed = getattr(asked, key), getattr(used, key)
            is_guessed = chosen is None and guessed is not None
            guess = f"{setting_name(key, guessed)} (guessed)" if is_guessed else "Let the app guess"
            values = dict.fromkeys([*offered.get(key, ()), *([] if chosen is None else [chosen])])
            choice.set_options([(guess, None), *((_option(key, value, source), value) for value in values)])
            choice.show_value(chosen)
            self._fields[key].setVisible(bool(values))

    def _choose(self, key: str, value: Any) -> None:
        def adjust(asked: ReadSettings) -> ReadSettings:
            # What was set for one sheet says nothing of another.
            return replace(ReadSettings() if key == "sheet" else asked, **{key: value})

        title = _SETTINGS[key][0].lower()
        words = f"Let the {title} be guessed" if value is None else f"Set the {title}: {setting_name(key, value)}"
        self._changed(adjust, words)


def _for_finding_the_table(sheets: Sequence[str], last_header_row: int) -> dict[str, list[Any]]:
    offered: dict[str, list[Any]] = {"header_row": list(range(last_header_row + 1))}
    if sheets:
        return offered | {"sheet": list(sheets)}
    return offered | {"separator": list(_NAMES["separator"]), "encoding": list(ENCODING_NAMES)}


def _option(key: str, value: Any, source: Source) -> str:
    """An encoding comes with a word of the file, as it would be read."""
    word = sample_word(source, value) if key == "encoding" else ""
    return f"{setting_name(key, value)}: {word}" if word else setting_name(key, value)


class RefusalDialog(DecisionDialog):
    def __init__(self, parent: QWidget, refusal: RefusedError, retry: Callable[[ReadSettings], object]) -> None:
        super().__init__(parent, "Read the file another way", "Try again")
        self.setMinimumWidth(620)
        self._refusal, self._settings = refusal, refusal.asked
        self._controls = ReadingControls(self._adjust)
        advice = label("If the file does hold a table, say where it is or how it was saved.", "muted", wrap=True)
        self.lay_out(label(str(refusal), wrap=True), advice, self._controls)
        self.accepted.connect(lambda: retry(self._settings))
        self._show()

    def _adjust(self, adjustment: Adjustment, _words: str) -> None:
        self._settings = adjustment(self._settings)
        self._show()

    def _show(self) -> None:
        self._controls.show_refused(self._refusal, self._settings)
        self.confirm.setEnabled(self._settings != self._refusal.asked)


class ReadingBar(QFrame):
    """`changed` gets a change to the settings, and the same in words. `controls` go at the right."""

    def __init__(self, style: NumberStyle, changed: Callable[[Adjustment, str], object], *controls: QWidget) -> None:
        super().__init__()
        self._style = style
        self.name, self.summary = label(role="strong"), label(role="muted", wrap=True)
        tip = "Show what was guessed about the file, and correct it."
        self._toggle = button("Change the reading", tip, lambda: self.set_open(self._toggle.isChecked()))
        self._toggle.setCheckable(True)
        self.opening = action(self, self._toggle.text(), lambda: self.set_open(True), tip=tip)  # For a menu.
        self._settings, self._is_prominent = ReadingControls(changed), True
        framed(row(self.name, (self.summary, 1), self._toggle, *controls, spacing=8), self._settings, on=self)
        self.set_open(False)

    def show_reading(self, loaded: LoadedTable) -> None:
        self.name.setText(shortened(loaded.source.name, 40))
        self.name.setToolTip(tooltip(str(loaded.source.path or loaded.source.name)))
        self.summary.setText("  ·  ".join(_summary(loaded, self._style)))
        self._settings.show_loaded(loaded)

    def set_open(self, is_open: bool) -> None:
        self._toggle.setChecked(is_open)
        self._toggle.setVisible(is_open or self._is_prominent)
        self._settings.setVisible(is_open)

    def set_changeable(self, is_changeable: bool, *, is_prominent: bool) -> None:
        """Unless it `is_prominent`, the way in is by `opening`."""
        self.opening.setVisible(is_changeable)
        self._is_prominent = is_changeable and is_prominent
        self.set_open(is_changeable and self._toggle.isChecked())


def _summary(loaded: LoadedTable, style: NumberStyle) -> list[str]:
    used = loaded.used
    parts = [f"{style.count(loaded.table.rows, 'row')}, {style.count(len(loaded.table.columns), 'column')}"]
    if used.sheet is not None:
        parts.append(f'sheet "{setting_name("sheet", used.sheet)}"')
    parts.append(f"header on row {used.header_row}" if used.header_row else "no header")
    if used.separator:
        parts.append(f"{setting_name('separator', used.separator).lower()}-separated")
    if used.encoding and not is_unicode(used.encoding):
        parts.append(f"{setting_name('encoding', used.encoding)} text")
    if used.decimal:
        parts.append(f"decimal {setting_name('decimal', used.decimal).lower()}")
    if used.date_order:
        parts.append(f"dates {setting_name('date_order', used.date_order).lower()}")
    return parts


class Listing(QWidget):
    def __init__(self, name: str, meaning: str) -> None:
        super().__init__()
        self._name = name
        self.table = Table((), 0)
        self.view = TableView(name)
        self.view.verticalHeader().hide()
        self.view.horizontalHeader().setStretchLastSection(True)
        column(label(meaning, "muted", wrap=True), (self.view, 1), on=self)
        self.setContentsMargins(0, 8, 0, 0)

    def show_count(self, tabs: QTabWidget, count: int, style: NumberStyle) -> None:
        """Name its tab, which is hidden while there is nothing to list, and empty it until `show_table`."""
        self.show_table(Table((), 0))
        if not count and tabs.currentWidget() is self:
            tabs.setCurrentIndex(0)
        tabs.setTabText(tabs.indexOf(self), f"{self._name} ({style.exact(count)})")
        tabs.setTabVisible(tabs.indexOf(self), bool(count))

    def show_table(self, table: Table) -> None:
        if table is not self.table:
            self.table = table
            self.view.show_table(table)


@dataclass(frozen=True)
class Remedy:
    text: str
    tip: str
    pressed: Callable[[], object] = field(compare=False)


@dataclass(frozen=True)
class Note:
    text: str
    severity: Severity | None = None  # None is plain, so that the tinted ones stand out.
    remedy: Remedy | None = None


def reading_notes(loaded: LoadedTable) -> list[Note]:
    return [Note(text, Severity.WARNING if text in loaded.doubts else None) for text in loaded.notices]


class Notes(QFrame):
    def __init__(self, title: str, when_empty: str) -> None:
        super().__init__()
        self.notes: Sequence[Note] = ()
        self._title, self._when_empty = title, when_empty
        self._heading = label(title, "strong")
        self._area = scrolling(self._content())
        self._area.setAccessibleName(title)
        self._area.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # So that the keys can scroll it.
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._area.setMinimumHeight(48)
        framed(self._heading, (self._area, 1), on=self)

    def show_notes(self, notes: Sequence[Note]) -> None:
        if list(notes) == list(self.notes):
            return
        self.notes = notes
        self._heading.setText(f"{self._title} ({len(notes)})" if notes else self._title)
        replace_content(self._area, self._content())

    def _content(self) -> QWidget:
        items = [_strip(note) for note in self.notes[:_MOST_SHOWN]] or [label(self._when_empty, "muted", wrap=True)]
        if len(self.notes) > _MOST_SHOWN:
            items.append(label(f"And {len(self.notes) - _MOST_SHOWN} more.", "muted"))
        return boxed(column(*items, STRETCH, spacing=4))


def _strip(note: Note) -> QWidget:
    strip, text = QFrame(), label(shortened(note.text, _LONGEST), wrap=True)
    strip.setProperty("role", note.severity.value if note.severity else "ruled")
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    layout = column(text, on=strip, margin=6, spacing=4)
    if remedy := note.remedy:
        layout.addLayout(row(button(remedy.text, remedy.tip, remedy.pressed), STRETCH))
    return strip
