"""The formula in mathematical notation, with indicator functions."""

from html import escape

from PySide6.QtWidgets import QTextBrowser

from bann_desktop.model.conditions import AllOf, Blank, Condition, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import date_text
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import MINUS, NumberStyle
from bann_desktop.model.language.words import target_words
from bann_desktop.ui import theme
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.layouts import column
from bann_desktop.ui.widgets.text import label

_ONE = "<b>𝟙</b>"


class Notation(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._page = QTextBrowser()
        self._page.setAccessibleName("The formula in mathematical notation")
        self._page.document().setDocumentMargin(10)
        self._html = ""
        meaning = "𝟙{…} is 1 where the test holds and 0 elsewhere: one binary neuron of the network."
        column(self._page, label(meaning, "muted", wrap=True), on=self)

    def refresh(self) -> None:
        formula = self.document.formula
        if (html := formula_html(formula, self.document.style) if formula else "") != self._html:
            self._html = html
            self._page.setHtml(html)


def formula_html(formula: Formula, style: NumberStyle) -> str:
    colors = theme.colors()
    lines = [f"<td><i>{escape(target_words(formula))}</i>&nbsp;=</td><td align=right>{style.exact(formula.start)}</td>"]
    for rule in formula.active_rules:
        sign, color = (MINUS, colors.lowers_text) if rule.amount < 0 else ("+", colors.raises_text)
        lines.append(
            f"<td align=right>{sign}</td><td align=right style='color: {color}'>{style.exact(abs(rule.amount))}</td>"
            f"<td>·&nbsp;{_indicator(rule.condition, style)}</td>"
        )
    rows = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table cellpadding=3 style='font-family: Cambria, serif; font-size: large'>{rows}</table>"


def _indicator(condition: Condition, style: NumberStyle) -> str:
    match condition:
        case AllOf(tests):
            return " · ".join(_indicator(test, style) for test in tests)
        case Threshold(column, above, value, is_date):
            test = f"{_name(column)} {_comparison(above)} {date_text(value) if is_date else style.threshold(value)}"
        case OneOf(column, levels, negated, part):
            subject = f"{part}({_name(column)})" if part else _name(column)
            test = f"{subject} {'∉' if negated else '∈'} {{{escape(', '.join(levels))}}}"
        case Blank(column, negated):
            test = f"{_name(column)} {'≠' if negated else '='} blank"
        case WeightedSum(terms, above, value):
            total = " ".join(_term(term, style) for term in terms).removeprefix("+ ")
            test = f"{total} {_comparison(above)} {style.threshold(value)}"
    return f"{_ONE}{{&nbsp;{test}&nbsp;}}"


def _term(term: Term, style: NumberStyle) -> str:
    subject = _indicator(term.test, style) if term.test else _name(term.column)
    weight = "" if abs(term.weight) == 1 else f"{style.threshold(abs(term.weight))} · "
    return f"{MINUS if term.weight < 0 else '+'} {weight}{subject}"


def _name(column: str) -> str:
    return f"<i>{escape(column)}</i>"


def _comparison(above: bool) -> str:
    return "&gt;" if above else "≤"
