"""The report's first page, which stands alone, and its pages of charts. Nothing here touches a widget."""

from collections.abc import Iterator
from datetime import date

from bann_desktop.explain.extremes import output_range
from bann_desktop.explain.figures.dependence import dependence
from bann_desktop.explain.figures.group_misses import group_misses
from bann_desktop.explain.figures.misses import agreement, spread, worst_rows
from bann_desktop.explain.figures.ranking import column_ranking
from bann_desktop.explain.figures.swarm import swarm
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import condition_words, target_words
from bann_desktop.model.metrics import Errors
from bann_desktop.project.explanation import Explanation, RowSet
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.review import review
from bann_desktop.ui.report.blocks import Block, Heading, Listing, Paragraph, Picture

_WORST_ROWS = 5


class Findings:
    """Figures come from the test rows, where there are any."""

    def __init__(self, state: State, style: NumberStyle) -> None:
        self._state, self._style = state, style
        self._formula = formula = state.require_formula()
        self._review = review(state)
        self._explanation = explanation = Explanation(state)
        row_sets = explanation.row_sets(with_test=True)
        self._misses = explanation.misses(RowSet.TEST if RowSet.TEST in row_sets else row_sets[0])
        self._ranking = column_ranking(explanation.shap, style)
        self._by_group = group_misses(self._misses, explanation.groupings()[0], style)
        answer = "" if formula.positive is None else f" = {formula.positive}"
        self.question = f"What goes with {formula.target}{answer}?"

    def first_page(self) -> Iterator[Block]:
        state, style, formula = self._state, self._style, self._formula
        source = state.setup.loaded.source.name
        yield Heading(self.question, 1)
        yield Paragraph(f"From {style.count(state.setup.table.rows, 'row')} of {source}. {date.today()}.", "small")
        yield Paragraph(self._verdict(), "lead")
        notes = [self._ranking.sentence, self._by_group.sentence, state.caveat]
        if formula.positive is not None:
            notes.append("A prediction is an estimated rate (0.25 is 25%), and can stray outside 0–100%.")
        yield Paragraph(" ".join(filter(None, notes)))
        yield Heading("The formula")
        yield Paragraph(
            f"For any row, take the start and add the amount of every rule that holds: that is the predicted "
            f"{target_words(formula)}. The rules show what goes together, and not what causes what."
        )
        lines = [
            (
                str(number),
                style.signed(rule.amount),
                f"if {condition_words(rule.condition, style)}" + (f" (“{rule.name}”)" if rule.name else ""),
                style.percent(facts.share),
            )
            for number, (rule, facts) in enumerate(zip(formula.rules, self._review.rules, strict=True), 1)
            if rule.enabled
        ]
        start = ("", style.exact(formula.start), "Start", "")
        yield Listing(("No.", "Amount", "Rule", "Rows"), [start, *lines], numeric=(1, 3), strong_row=0)

    def what_matters(self) -> Iterator[Block]:
        if not self._formula.active_rules:
            return
        shap, lines = self._explanation.shap, max(len(self._ranking.ranks), 4)
        yield Heading("What matters", starts_page=True)
        yield Picture(self._ranking, 55 + 15 * lines)
        yield Picture(swarm(shap, self._style), 55 + 19 * lines)
        yield Picture(dependence(shap, str(self._ranking.ranks[0].key), self._style), 240)

    def weaknesses(self) -> Iterator[Block]:
        style, misses = self._style, self._misses
        yield Heading("Where it is weak", starts_page=True)
        yield Paragraph(f"{spread(misses, style).sentence} {self._staircase()}")
        yield self._errors()
        yield Picture(agreement(misses, style), 200)
        yield Picture(self._by_group, 270)
        worst = worst_rows(misses, style)
        yield Heading(f"The largest misses among the {misses.noun}s", 3)
        lines = [
            (style.exact(row + 1), style.rounded(actual, 6), style.rounded(predicted, 6), style.signed(miss, 3))
            for row, actual, predicted, miss in zip(
                worst.rows, worst.actual, worst.predicted, worst.misses, strict=True
            )
        ]
        yield Listing(("Row", "Actual", "Predicted", "Miss"), lines[:_WORST_ROWS], numeric=(1, 2, 3))

    def _verdict(self) -> str:
        style, setup, misses = self._style, self._state.setup, self._misses
        errors = self._review.test or self._review.judging
        rules = style.count(len(self._formula.active_rules), "rule")
        unseen = " that it never saw" if self._review.test and not self._state.caveat else ""
        text = (
            f"A formula of {rules} predicts {misses.target} with a typical miss of "
            f"±{style.rounded(errors.typical_miss)}, on {style.count(errors.rows, misses.noun)}{unseen}."
        )
        if rivals := setup.yardsticks(misses.rows):
            average, line = rivals.average.typical_miss, rivals.straight_line.typical_miss
            winner = ", which is better than the formula" if line < errors.typical_miss else ""
            text += (
                f" Guessing the average misses by ±{style.rounded(average)}, and a straight-line fit of all the inputs "
                f"by ±{style.rounded(line)}{winner}."
            )
        return text

    def _staircase(self) -> str:
        outputs = output_range(self._formula)
        lowest, highest = (self._style.rounded(end, 6) for end in (outputs.lowest, outputs.highest))
        return (
            f"The formula is a staircase: it never predicts less than {lowest} or more than {highest}, "
            "however far an input goes beyond the values that it learnt from."
        )

    def _errors(self) -> Listing:
        style, own = self._style, self._review
        named: dict[str, Errors | None] = {
            "The formula, on fit rows": own.fit,
            "The formula, on validation rows": own.validation,
            "The formula, on test rows": own.test,
        }
        formula_lines = sum(errors is not None for errors in named.values())
        if rivals := self._state.setup.yardsticks(self._misses.rows):
            named[f"Guessing the average, on {self._misses.noun}s"] = rivals.average
            named[f"A straight line, on {self._misses.noun}s"] = rivals.straight_line
        lines = [
            (
                name,
                style.exact(errors.rows),
                f"±{style.rounded(errors.typical_miss)}",
                style.rounded(errors.rmse),
                style.fixed(errors.r2, 3),
            )
            for name, errors in named.items()
            if errors
        ]
        headings = ("", "Rows", "Typical miss", "RMSE", "R²")
        return Listing(headings, lines, numeric=(1, 2, 3, 4), strong_row=formula_lines - 1)
