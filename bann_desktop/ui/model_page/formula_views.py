"""The formula as a rate card, whose effects can be edited in place, and in mathematical notation."""

from html import escape
from itertools import count
from typing import assert_never

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QTextBrowser

from bann_desktop.explain.card import cells
from bann_desktop.explain.card.band_edits import with_band_amount, with_start_amount
from bann_desktop.explain.card.cells import AnswerHeading, CardHeading, Heading
from bann_desktop.explain.card.rate_card import Band, Block
from bann_desktop.model.conditions import AllOf, Always, Between, Blank, Condition, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import MINUS, NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.scale import ODDS, PERCENT, Chances
from bann_desktop.model.scale_words import POINTS_TO_DOUBLE
from bann_desktop.model.slopes import Slope
from bann_desktop.model.words import bounds_words, cut_words, flag_words, listed, value_words
from bann_desktop.project.findings import SureCard, card_of
from bann_desktop.support.errors import UserError
from bann_desktop.ui import theme
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel, PointsChoice
from bann_desktop.ui.widgets.dialogs import Notice
from bann_desktop.ui.widgets.grid import Grid, LabelGrid
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.text import label, tooltip

BAND, EFFECT = range(2)
_TO_CHANGE = "Double-click an effect to change it."
_HOW_TO_READ = f"Whatever is not listed adds nothing. {_TO_CHANGE} The ranges take the rules as given."
_INDENT = "    "
_WIDEST_BAND = f"{_INDENT}2004-01-01 to 2011-12-18"  # Longer names wrap, and leave the room to the effects.

_ONE = "<b>1</b>"
_SIGNS = {">": "&gt;", ">=": "≥", "<": "&lt;", "<=": "≤"}


class CardView(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._asked: object = None
        self._sure: SureCard | None = None
        self._headings: list[Heading] = []
        self._bands: dict[int, tuple[Block, Band]] = {}  # By the row that shows each.
        self.grid = Grid("Rate card", [CardHeading.BAND, CardHeading.EFFECT], wide=[EFFECT])
        self.grid.cells = self._cells
        self.grid.keys = dict.fromkeys(
            (Qt.Key.Key_Return, Qt.Key.Key_F2), lambda: self.grid.edit_in_current_row(EFFECT)
        )
        self.grid.typed.connect(self._typed)
        self.note = label(role="muted", wrap=True)
        self.problem = Notice(closable=True)
        column((self.grid, 1), self.problem, row((self.note, 1), PointsChoice(document)), on=self, spacing=4)
        document.stepped.connect(self.problem.clear)

    def refresh(self) -> None:
        document = self.document
        state, style = document.state, document.style
        if state.formula is None or self._asked == (asked := (state, theme.colors())):
            return
        self._asked = asked
        self.grid.setEditTriggers(Grid.EditTrigger.NoEditTriggers)  # Until its bands are those of this formula.
        document.compute("card", lambda: card_of(state, style), self._show)

    def _show(self, sure: SureCard) -> None:
        self._sure, self._bands = sure, {}
        card, grid, style = sure.card, self.grid, self.document.style
        self._headings, closing = cells.brief_headings(card), cells.closing_cells(card, style)
        with QSignalBlocker(grid):
            grid.clearSpans()
            numeric = [index for index, heading in enumerate(self._headings) if not cells.is_wordy(heading)]
            grid.set_headings([*map(str, self._headings)], numeric, wide=range(EFFECT, numeric[0]))
            grid.setRowCount(1 + sum(1 + len(block.listed_bands) for block in card.blocks) + len(closing))
        rows, start = count(1), cells.start_cells(card, style)
        self._put(0, start, bold=True)
        for index, heading in enumerate(self._headings[EFFECT : numeric[0]], EFFECT):
            grid.put(0, index, start[heading], bold=True, typed_from=start[heading])
        for block in card.blocks:
            row = next(rows)
            self._put(row, {CardHeading.BAND: block.heading}, bold=True)
            grid.setSpan(row, BAND, 1, len(self._headings))
            for band in block.listed_bands:
                self._put_band(next(rows), sure, block, band, style)
        for texts in closing:
            self._put(row := next(rows), texts)
            grid.put(row, BAND, texts[CardHeading.BAND], bold=True)
            grid.setSpan(row, EFFECT, 1, len(self._headings) - EFFECT)
        needed = grid.width_for(grid.text_at(row, BAND) for row in (0, *self._bands))
        grid.fit_to_text(fixed={BAND: min(needed, grid.width_for([_WIDEST_BAND]))})
        grid.setEditTriggers(Grid.EditTrigger.DoubleClicked | Grid.EditTrigger.AnyKeyPressed)
        if card.formula.among:
            self.note.setText(f"{cells.how_to_read(card, style)} {_TO_CHANGE}")
        else:
            self.note.setText(f"{cells.base_sentence(card, style)} {_HOW_TO_READ} {sure.doubts}".strip())
        self.note.setToolTip(tooltip(sure.notes))

    def _put_band(self, row: int, sure: SureCard, block: Block, band: Band, style: NumberStyle) -> None:
        self._bands[row] = block, band
        colors, texts = theme.colors(), cells.band_cells(sure.card, block, band, style, sure.ranges)
        indent = _INDENT if block.subject else ""  # A whole rule wraps, and only its first line would be indented.
        indented = texts | {CardHeading.BAND: indent + texts[CardHeading.BAND]}
        self._put(row, indented, color="" if band.tally.rows else colors.muted)
        rules = [str(index + 1) for index in band.rules]
        tip = "The other bands are measured from here." if block.base else "No rule applies here."
        tip = f"From {'rules' if rules[1:] else 'rule'} {', '.join(rules)}." if rules else tip
        for index, view in enumerate(sure.card.formula.by_answer, EFFECT):
            own = cells.band_for(view, band) if view.among else band
            color = "" if own.pulls_both_ways else colors.of_effect(own.net.effect)
            figure = cells.net_words(view, own.net, style)
            self.grid.put(row, index, texts[self._headings[index]], color=color, tip=tip, typed_from=figure)
        if CardHeading.RELATIVITY in self._headings:
            factor = texts[CardHeading.RELATIVITY]
            self.grid.put(row, self._headings.index(CardHeading.RELATIVITY), factor, typed_from=factor)
        if (found := sure.ranges(band.net)) and band.net.rules and found.includes_no_effect:
            doubt = "The range includes no effect at all, so this may be chance."
            self.grid.put(
                row, self._headings.index(CardHeading.RANGE), texts[CardHeading.RANGE], color=colors.warning, tip=doubt
            )

    def _put(self, row: int, texts: dict[Heading, str], *, color: str = "", bold: bool = False) -> None:
        for index, heading in enumerate(self._headings):
            self.grid.put(row, index, texts.get(heading, ""), color=color, bold=bold)

    def _cells(self) -> list[list[str]]:
        return cells.card_cells(self._sure.card, self.document.style, self._sure.ranges) if self._sure else []

    def _typed(self, row: int, index: int, text: str) -> None:
        document, style = self.document, self.document.style
        if self._sure is None or (formula := self._sure.card.formula) != document.formula or document.is_changing:
            self.problem.say("The formula has just changed. Type the effect again.")
            return
        heading, in_view = self._headings[index], formula.positive
        formula = formula.for_answer(heading.answer) if isinstance(heading, AnswerHeading) else formula
        try:
            if row not in self._bands:
                changed = with_start_amount(formula, self._sure.card, formula.scale.parse_start(text, style))
                document.edit(lambda _: changed.for_answer(in_view))
                return
            block, band = self._bands[row]
            band = cells.band_for(formula, band) if formula.among else band
            amount = formula.scale.parse_amount(f"×{text}" if heading is CardHeading.RELATIVITY else text, style)
            what = f"{block.title}: {band.label}" if block.subject else band.label
            change = f"from {cells.net_words(formula, band.net, style)} to {formula.scale.amount_words(amount, style)}"
            changed = with_band_amount(formula, block, band, amount).for_answer(in_view)
            document.edit(lambda _: changed, f"Changed “{what}” {change}")
        except UserError as error:
            self.problem.say(str(error))


class ChanceStrip(QFrame):
    """Hidden while it has no chances."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAccessibleName("From points to chance")
        self.setToolTip(
            tooltip("Add a row's points to the start, and look the total up. Each 20 double or halve the odds.")
        )
        self._cells = LabelGrid(lambda line, place: label(role="muted" if not place else "strong" if line else ""))
        self._cells.setContentsMargins(8, 3, 8, 3)
        self._cells.setVerticalSpacing(0)
        self.setLayout(self._cells)
        self.hide()

    def show_chances(self, chances: Chances, style: NumberStyle) -> None:
        self.setVisible(bool(chances))
        columns = [
            (ODDS.total_name(style), "Chance"),
            *((style.exact(points), style.percent(one)) for points, one in chances),
        ]
        self._cells.fill(zip(*columns, strict=True), numeric=range(1, len(columns)))


class MathsView(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._page = QTextBrowser()
        self._page.setAccessibleName("The formula in mathematical notation")
        self._page.document().setDocumentMargin(10)
        self._html = ""
        self._meaning = label("", "muted", wrap=True)
        column(self._page, self._meaning, on=self)

    def refresh(self) -> None:
        formula = self.document.formula
        if (html := _formula_html(formula, self.document.style) if formula else "") != self._html:
            self._html = html
            self._page.setHtml(html)
            self._meaning.setText(_meaning(formula) if formula else "")


def _meaning(formula: Formula) -> str:
    rules, sentences = formula.active_rules, []
    if any(rule.condition.parts for rule in rules):
        sentences.append("1{…} is 1 where the test holds and 0 elsewhere: one binary neuron.")
    if any(rule.slope and rule.slope.cuts for rule in rules):
        sentences.append("clip(x, a, b) keeps x between a and b, and (x)+ is x where that is positive and 0 elsewhere.")
    if formula.among:
        sentences.append(f"These are the points of “{formula.positive}”. Σ adds over all the answers.")
    if any(rule.lookup for rule in rules):
        sentences.append("amount(x) is what the card gives for that category.")
    if unfilled := [rule.slope.column for rule in rules if rule.slope and rule.slope.stand_in is None]:
        sentences.append(f"A blank counts as no distance along {listed(list(dict.fromkeys(unfilled)))}.")
    return " ".join(sentences)


def _formula_html(formula: Formula, style: NumberStyle) -> str:
    style = style.uncaptioned.per_unit
    total = _name("points" if formula.scale is ODDS else formula.outcome.title)
    numbers = style if formula.scale is ODDS else style.for_target
    lines = [f"<td align=right>{total}&nbsp;=</td><td colspan=2>{numbers.exact(formula.start)}</td>"]
    lines += [_line(rule, style) for rule in formula.active_rules]
    if formula.scale is ODDS:
        power = f"{total} / {POINTS_TO_DOUBLE}</sup>"
        chance = f"2<sup>{power} / Σ 2<sup>{power}" if formula.among else f"1 / (1 + 2<sup>{MINUS}{power})"
        lines.append(f"<td align=right>{_name('chance')}&nbsp;=</td><td colspan=2>{chance}</td>")
    for name, value in formula.active_stand_ins.items():
        said = f"{_name(name)} = {value_words(name, value, False, style)} if it is blank"
        lines.append(f"<td align=right>with</td><td colspan=2>{said}</td>")
    if formula.bounds:
        lines.append(f"<td align=right>and</td><td colspan=2>{escape(bounds_words(formula, style))}</td>")
    lines += [f"<td align=right>where</td><td colspan=2>{escape(str(one))}</td>" for one in formula.active_definitions]
    rows = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table cellpadding=3 style='font-family: Cambria, serif; font-size: large'>{rows}</table>"


def _line(rule: Rule, style: NumberStyle) -> str:
    """A factor is raised to the rule's activity, where an amount is multiplied by it."""
    factors = [_distance(rule.slope, style) if rule.slope else "", _indicator(rule.condition, style)]
    activity = " · ".join(filter(None, factors))
    if rule.lookup:
        looked_up, joint = f"<i>amount</i>({_name(rule.lookup.column)})", "^" if rule.scale is PERCENT else "·"
        rest = f"&nbsp;{joint}&nbsp;[&nbsp;{activity}&nbsp;]" if activity else ""
        return f"<td align=right>{'×' if rule.scale is PERCENT else '+'}</td><td colspan=2>{looked_up}{rest}</td>"
    if rule.scale is PERCENT:
        sign, amount, rest = "×", style.exact(rule.amount), f"^&nbsp;[&nbsp;{activity}&nbsp;]"
    else:
        numbers = rule.scale.amount_style(style)
        sign, amount, rest = MINUS if rule.amount < 0 else "+", numbers.exact(abs(rule.amount)), f"·&nbsp;{activity}"
    color = theme.colors().of_effect(rule.effect)
    return f"<td align=right>{sign}</td><td align=right style='color: {color}'>{amount}</td><td>{rest}</td>"


def _distance(slope: Slope, style: NumberStyle) -> str:
    distance = _name(slope.column)
    if slope.cuts:
        texts = dict(zip(slope.cuts, cut_words(slope.column, slope.cuts, slope.is_date, style), strict=True))
        origin = texts[slope.cuts[0]]
        origin = f"({origin})" if origin.startswith(MINUS) else origin
        if slope.is_closed:
            separator = "; " if "," in "".join(texts.values()) else ", "
            distance = f"clip({separator.join([distance, *(texts[cut] for cut in sorted(texts))])})"
        if slope.doubles:
            return f"log<sub>2</sub>({distance if slope.is_closed else f'max({distance}; {origin})'} / {origin})"
        difference = f"{distance} {MINUS} {origin}" if slope.rises else f"{origin} {MINUS} {distance}"
        if not slope.is_closed:
            distance = f"({difference})<sub>+</sub>"
        elif slope.origin or not slope.rises:
            distance = f"({difference})"
    if slope.period:
        return f"{distance} / 1 {slope.period}"
    return distance if slope.unit == 1 else f"{distance} / {style.for_column(slope.column).exact(slope.unit)}"


def _indicator(condition: Condition, style: NumberStyle) -> str:
    match condition:
        case AllOf() | Always():
            return " · ".join(_indicator(test, style) for test in condition.tests)
        case Threshold(column) | Between(column) if answer := flag_words(column, condition, style):
            test = f"{_name(column)} = {answer}"
        case Threshold(column, value=value, is_date=is_date):
            test = f"{_name(column)} {_SIGNS[condition.sign]} {value_words(column, value, is_date, style)}"
        case Between(column, is_date=is_date):
            low, high = (value_words(column, end, is_date, style) for end in condition.cuts)
            test = f"{low} ≤ {_name(column)} ≤ {high}"
        case OneOf(column, levels, negated, part):
            subject = f"{part}({_name(column)})" if part else _name(column)
            test = f"{subject} {'not in' if negated else 'in'} {{{escape(', '.join(levels))}}}"
        case Blank(column, negated):
            test = f"{_name(column)} {'≠' if negated else '='} blank"
        case WeightedSum(terms, value=value):
            total = " ".join(_term(term, style) for term in terms).removeprefix("+ ")
            test = f"{total} {_SIGNS[condition.sign]} {style.threshold(value)}"
        case _:
            assert_never(condition)
    return f"{_ONE}{{&nbsp;{test}&nbsp;}}"


def _term(term: Term, style: NumberStyle) -> str:
    subject = _indicator(term.test, style) if term.test else _name(term.column)
    weight = "" if abs(term.weight) == 1 else f"{style.threshold(abs(term.weight))} · "
    return f"{MINUS if term.weight < 0 else '+'} {weight}{subject}"


def _name(column: str) -> str:
    return f"<i>{escape(column)}</i>"
