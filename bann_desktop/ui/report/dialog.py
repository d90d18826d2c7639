"""Where the user words the report and chooses its parts, beside a preview. Each change is kept with the project."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QPlainTextEdit, QSizePolicy, QWidget

from bann_desktop.project.report import FOR_A_REVIEWER, ReportChoices, ReportSection
from bann_desktop.project.verdicts.gaps import pair_in_question
from bann_desktop.ui import theme
from bann_desktop.ui.data_page.shaping_dialogs import CaptionsDialog
from bann_desktop.ui.document import Document
from bann_desktop.ui.report.composing import Material
from bann_desktop.ui.report.pages import Pages
from bann_desktop.ui.widgets.controls import button, check_box
from bann_desktop.ui.widgets.dialogs import Notice, Severity, present
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, row, scrolling
from bann_desktop.ui.widgets.text import label

_LANE = "report preview"
_TYPING_PAUSE = 300  # Milliseconds.
_LONGEST_TITLE = 200
_HOW_TO_ADD = 'Choose "Add to report" from the three-dot menu of any chart or comparison.'
_GAP, _CARD = frozenset({ReportSection.GAP}), frozenset({ReportSection.CARD})
_SECTIONS = {
    _GAP: ("Lead with the gap between groups", "It is chosen under Explain, “Why do two differ?”."),
    _CARD: ("The card", "The formula by column, with each effect's 95% range."),
    FOR_A_REVIEWER: (
        "Appendix for a reviewer",
        "The rules, the charts of what matters and of the misses, how to repeat it, and every step of the history.",
    ),
}
_PAGE_GAP = 10


class ReportDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget, save: Callable[[str], None]) -> None:
        """`save` gets the suffix of the format that was chosen."""
        super().__init__(parent)
        self._document, self._state = document, document.state
        self._material: Material | None = None
        self.setWindowTitle("Report")
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._pause.timeout.connect(self._keep_words)
        self._notice, self._preview = Notice(), ReportPreview()
        pages = scrolling(self._preview)
        pages.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        side = boxed(column(*self._word_fields(), *self._section_boxes(), (self._exhibit_list(), 1), spacing=4))
        side.setFixedWidth(310)
        buttons = row(
            STRETCH,
            button("Close", "Your choices are kept with the project.", self.reject),
            button("Save as web page…", "One HTML file.", partial(self._finish_with, save, ".html")),
            button("Save for Word…", "A document that you can edit.", partial(self._finish_with, save, ".docx")),
            button("Save as PDF…", "The pages as here.", partial(self._finish_with, save, ".pdf"), primary=True),
        )
        column((row(side, (column(self._notice, (pages, 1)), 1), spacing=12), 1), buttons, on=self, margin=12)
        self.resize(min(1140, parent.width() - 40), parent.height() - 30)
        self._follow()
        self._gather()
        document.changed.connect(self._notice_change)

    def done(self, result: int) -> None:
        super().done(result)
        self._material = None
        self._keep_words()
        self._document.jobs.cancel(_LANE)

    @property
    def _choices(self) -> ReportChoices:
        return self._document.analysis.report

    def _word_fields(self) -> list[QWidget]:
        self._title = QLineEdit(self._choices.title, maxLength=_LONGEST_TITLE)
        hint = "What the reader should take from it, in your own words"
        self._conclusion = QPlainTextEdit(self._choices.conclusion, placeholderText=hint, tabChangesFocus=True)
        self._conclusion.setFixedHeight(5 * self.fontMetrics().height())
        widgets: list[QWidget] = []
        for name, field in (("Title", self._title), ("Conclusion", self._conclusion)):
            field.setAccessibleName(name)
            field.textChanged.connect(lambda: self._pause.start())
            widgets += [label(name, "strong"), field]
        tip = "Say how the report is to speak of each column."
        return [*widgets, button("Labels and units…", tip, lambda: present(CaptionsDialog(self, self._document)))]

    def _section_boxes(self) -> list[QWidget]:
        widgets: list[QWidget] = [label("Sections", "strong")]
        if (request := self._document.analysis.scoring) and request.source:
            tip = "The selected rows, or else all of them. Without this, the report names no row."
            widgets.append(box := check_box("List the scored rows, by name", tip, self._name_rows))
            box.setChecked(self._choices.names_rows)
        if pair_in_question(self._document.setup, self._choices.gap):
            widgets.append(self._section_box(_GAP))
        self._card = self._section_box(_CARD)
        return [*widgets, self._card, self._section_box(FOR_A_REVIEWER)]

    def _section_box(self, sections: frozenset[ReportSection]) -> QWidget:
        box = check_box(*_SECTIONS[sections], partial(self._include, sections))
        box.setChecked(bool(sections - self._choices.left_out))
        return box

    def _exhibit_list(self) -> QWidget:
        self._exhibits = QListWidget()
        self._exhibits.setAccessibleName("Added charts and tables")
        self._exhibits.setMinimumHeight(40)
        self._exhibits.setWordWrap(True)
        self._exhibits.currentRowChanged.connect(self._offer_moves)
        self._up = button("Up", "Move it earlier in the report.", partial(self._move, -1))
        self._down = button("Down", "Move it later in the report.", partial(self._move, 1))
        self._remove = button("Remove", "Take it out of the report.", self._remove_exhibit)
        self._listed = boxed(column((self._exhibits, 1), row(self._up, self._down, STRETCH, self._remove)))
        self._hint = label(_HOW_TO_ADD, "muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        return boxed(column(label("Added charts and tables", "strong"), (self._listed, 1), (self._hint, 1), spacing=4))

    def _notice_change(self) -> None:
        """Work that was under way when the dialog opened, such as training, may end while it is up."""
        if not self.isVisible():
            return
        if self._document.formula is None:
            self.reject()
        elif self._document.state is not self._state:
            self._gather()

    def _gather(self) -> None:
        analysis, style = self._document.analysis, self._document.style
        self._state = analysis.state

        def gathered(material: Material) -> None:
            self._material = material
            self._title.setPlaceholderText(material.findings.title(material.state, ReportChoices(), style))
            self._card.setVisible(material.findings.gap is None)
            self._notice.clear()
            self._follow()

        self._notice.say("Working out the figures…", Severity.INFO)
        self._document.jobs.start(
            _LANE, lambda job: Material.gather(analysis, style, job.progress), gathered, refused=self._notice.say
        )

    def _choose(self, choices: ReportChoices, selected: int | None = None) -> None:
        if choices != self._choices:
            self._document.set_report(choices)
            self._follow(selected)

    def _follow(self, selected: int | None = None) -> None:
        """Bring the list of exhibits and the preview up to date with the choices."""
        exhibits, formula = self._choices.exhibits, self._state.require_formula()
        selected = self._exhibits.currentRow() if selected is None else selected
        self._exhibits.clear()
        for exhibit in exhibits:
            outdated = " (from an earlier formula)" if exhibit.is_outdated_by(formula) else ""
            self._exhibits.addItem(exhibit.title + outdated)
        self._exhibits.setCurrentRow(min(max(selected, 0), len(exhibits) - 1))
        self._listed.setVisible(bool(exhibits))
        self._hint.setVisible(not exhibits)
        if self._material is not None:
            self._preview.show_pages(Pages(self._material.report(self._choices)))

    def _keep_words(self) -> None:
        self._pause.stop()
        self._choose(replace(self._choices, title=self._title.text(), conclusion=self._conclusion.toPlainText()))

    def _include(self, sections: frozenset[ReportSection], is_included: bool) -> None:
        self._document.set_report(self._choices.including(sections, is_included))
        self._gather()

    def _name_rows(self, names_rows: bool) -> None:
        self._document.set_report(replace(self._choices, names_rows=names_rows))
        self._gather()

    def _offer_moves(self, selected: int) -> None:
        self._up.setEnabled(selected > 0)
        self._down.setEnabled(selected < self._exhibits.count() - 1)

    def _move(self, by: int) -> None:
        selected = self._exhibits.currentRow()
        self._choose(self._choices.with_exhibit_moved(selected, selected + by), selected + by)

    def _remove_exhibit(self) -> None:
        self._choose(self._choices.without_exhibit(self._exhibits.currentRow()))

    def _finish_with(self, save: Callable[[str], None], suffix: str) -> None:
        self.accept()
        save(suffix)


class ReportPreview(QWidget):
    """As wide as it is made, and as tall as its pages then are. It belongs in a scroll area."""

    def __init__(self) -> None:
        super().__init__()
        self.pages: Pages | None = None
        self.setAccessibleName("Preview of the report")
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_pages(self, pages: Pages) -> None:
        self.pages = pages
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        return round(self._paper(self.pages, len(self.pages), width).top()) if self.pages else 0

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.TextAntialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(event.rect(), QColor(theme.colors().line))
            if self.pages is None:
                return
            for page in range(len(self.pages)):
                paper = self._paper(self.pages, page, self.width())
                if paper.intersects(QRectF(event.rect())):
                    scale = paper.width() / self.pages.size.width()
                    painter.fillRect(paper, QColor(theme.LIGHT.surface))
                    painter.save()
                    painter.translate(paper.topLeft())
                    painter.scale(scale, scale)
                    self.pages.paint(painter, page)
                    painter.restore()

    @staticmethod
    def _paper(pages: Pages, page: int, width: int) -> QRectF:
        across = max(width - 2 * _PAGE_GAP, 1)
        down = across * pages.size.height() / pages.size.width()
        return QRectF(_PAGE_GAP, _PAGE_GAP + page * (down + _PAGE_GAP), across, down)
