"""The steps that follow the tidying: each rule, the prediction, the decision, the difference and the check."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from bann_desktop.export.book import Look, number_look
from bann_desktop.export.translation import BLANK_WORDS
from bann_desktop.export.workbook import looks
from bann_desktop.export.workbook.looks import Place, Slot, StepRole, numbers
from bann_desktop.export.workbook.rules_sheet import RuleWriter, is_listed
from bann_desktop.export.workbook.tidying import is_among, significant
from bann_desktop.model.calculated import SIGNIFICANT_DIGITS, rounded
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.metrics import ranks
from bann_desktop.model.number_style import places_for
from bann_desktop.model.rules import Rule
from bann_desktop.model.scoring.decisions import (
    Costs,
    CutOff,
    Decision,
    Top,
    decision_words,
    selected,
    selected_heading,
)
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import either
from bann_desktop.model.words import bounds_sentence, shape_words
from bann_desktop.support.arrays import Floats

_LONGEST_FORMULA = 6_000  # Excel takes 8,192 characters, and the cells' addresses need room.
_MOST_LEVELS_CHECKED = 200
_RANKED = 1000  # Or the top N, if that is more. Each rank takes a look at every row.
_TESTS_IN_A_FORMULA = 30
_UNREADABLE = "unreadable cell"
_NEW_CATEGORY = "new category"

PREDICTIONS, CALCULATOR = "Predictions", "Calculator"


class Answers:
    """Making it adds the rules and the prediction. The other steps are added on request."""

    def __init__(self, writer: RuleWriter) -> None:
        self._sheet, self._tidied, self._style = writer.sheet, writer.tidied, writer.style
        self._steps, self._model, self._table = writer.tidied.steps, writer.tidied.model, writer.tidied.table
        self._writer, self._formula = writer, (formula := self._model.formula)
        self._scale = writer.sheet.scale
        self._top: tuple[Slot, str, int] | None = None  # What is ranked, the cell that holds N, and how many ranks.
        self._exposure = formula.exposure if formula.exposure and formula.exposure in self._table else None
        # The decimal places to show: of what the formula gives, and of the prediction, which may be a total.
        exact = formula.exact_places if self._style.rate_base == 1 else None
        self._rate_places = places_for(self._style.per_base(formula.predict(self._table))) if exact is None else exact
        self._places = self._rate_places if self._exposure is None else places_for(self._formula.totals(self._table))
        self._unreadable = ""
        self.prediction = self._add_formula()

    def _add_formula(self) -> Slot:
        start, writer = self._add_start(), self._writer
        writer.add_stand_ins()
        rules = [self._add_rule(at, rule, writer.formula(at, rule)) for at, rule in self._formula.numbered_rules]
        self._unreadable = self._count_unreadable()
        return self._add_prediction(f"{start}:{rules[-1]}" if rules else str(start))

    def differences(self, table: Table) -> Floats:
        return self._actuals(table) - self._formula.totals(table)

    def _actuals(self, table: Table) -> Floats:
        return self._formula.outcome.actual(table[self._formula.target], 0.0 if self._is_blank_a_no else np.nan)

    def add_range(self) -> None:
        """A forecast has one. This comes after the formula's own rules."""
        model, error_range, prediction = self._model, self._model.error_range, self.prediction
        if error_range is None or (widths := error_range.widths) is None:
            return
        self._sheet.turn_to(widths, replace(self._style, target=None) if error_range.is_relative else self._style)
        unit = "as a share of the prediction" if error_range.is_relative else "as an amount"
        parts = [self._sheet.start("Range", f"How far the range reaches each way, {unit}, is the sum of these.")]
        parts += (self._writer.formula("Range", rule) for rule in widths.rules)
        width = self._steps.add(StepRole.WORKING, f"reach of the range, {unit}", "+".join(parts), numbers(widths.score))
        reach = f"{width}*ABS({prediction})" if error_range.is_relative else width
        look, has_none = self._scale.prediction_look(self._places), f'{prediction}=""'
        if error_range.ahead:
            self._sheet.begin("Range", "Only the dates that are forecast have one.")
            has_none = f"OR({has_none},NOT({self._writer.holds(error_range.ahead)}))"

        def end(side: int, table: Table) -> Floats:
            return model.range_bounds.hold(error_range.around(self._formula.totals(table), inputs=table)[side])

        for side, (name, sign, function) in enumerate((("low", "-", "MAX"), ("high", "+", "MIN"))):
            value, bound = f"{prediction}{sign}{reach}", model.range_span[side]
            value = f"{function}({value},{bound!r})" if np.isfinite(bound) else value
            label = f"{name.capitalize()} end of its range"
            self._answer(f"prediction_{name}", f'IF({has_none},"",{value})', partial(end, side), look, label)

    def add_cut_off(self, decision: CutOff | Costs) -> None:
        self._sheet.begin("Selected", f"1 for {decision_words(decision, self._formula, self._style)}")

        def cell(total: str, value: float) -> str:
            is_reversed = total and self._style.score_sign < 0
            self._sheet.line(total or "prediction", "is at most" if is_reversed else "is at least")
            return self._sheet.value(value)

        least, prediction = self._scale.cut_off(decision.least, cell), self.prediction
        # The margin keeps a prediction that meets the cut-off exactly from failing on its last digit.
        margin = f"{decision.least - decision.cut_off:.1E}"
        self._add_selected(decision, f'IF({prediction}="",0,IF({prediction}>{least}-{margin},1,0))')

    def add_top(self, decision: Top) -> None:
        chosen = decision_words(decision, self._formula, self._style)
        self._sheet.begin("Selected", f"1 for {chosen}. Only those, or the highest {_RANKED:,}, are given a rank.")
        self._sheet.line("rank", "is at most")
        heading = f"prediction, to {SIGNIFICANT_DIGITS} digits"
        level = self._steps.add(StepRole.WORKING, heading, significant(self.prediction), numbers(self._levels))
        count = self._sheet.value(decision.count)
        self._top = level, count, max(decision.count, _RANKED)
        # Of rows that tie, the earlier go first.
        is_early_tie = f"AND({level}={looks.LOWEST_RANKED},ROW()<={looks.LAST_RANKED_ROW})"
        is_ranked = f"OR({level}>{looks.LOWEST_RANKED},{is_early_tie})"
        place = f"RANK({level},{level.whole_column})+SUMPRODUCT(--({level.down_to_here}={level}))-1"
        rank = self._answer("rank", f'IF({level}="","",IF({is_ranked},{place},""))', self._ranks, number_look(0))
        self._add_selected(decision, f'IF({rank}="",0,IF({rank}<={count},1,0))')

    def last_ranked(self, places: Mapping[Slot, Place]) -> list[tuple[str, object]]:
        """For a top N, the prediction and the row at which the ranks end: each a formula and its result."""
        if self._top is None:
            return []
        level, count, _ = self._top
        column, ranked = f"{PREDICTIONS}!{places[level].whole_column}", self._ranks(self._table)
        last = np.argmax(np.nan_to_num(ranked)) if len(ranked) else None
        results = ("", "") if last is None or np.isnan(ranked[last]) else (self._levels(self._table)[last], last + 2)
        ranks_given = f"MIN(MAX({count},{_RANKED}),COUNT({column}))"
        filled = f"INDEX({column},1):INDEX({column},MATCH(1E+307,{column}))"
        ties_given = f"{ranks_given}-RANK({looks.LOWEST_RANKED},{column})+1"
        row = f"SUMPRODUCT(SMALL(ROW({filled})+({filled}<>{looks.LOWEST_RANKED})*1E+9,{ties_given}))"
        formulas = (f'IFERROR({formula},"")' for formula in (f"LARGE({column},{ranks_given})", row))
        return [*zip(formulas, results, strict=True)]

    def add_difference(self) -> Slot:
        target = self._formula.target
        actual = self._tidied.of(target)
        if answers := self._formula.outcome.answers:
            self._sheet.begin("Yes", "What counts as 1 in the difference.")
            tests = []
            for answer in answers:
                self._sheet.line(target, "is")
                if self._table[target].kind is Kind.CATEGORY:
                    tests.append(is_listed(actual, self._sheet.levels([answer]), is_one_cell=True))
                else:
                    tests.append(f"{actual}={self._sheet.value(float(answer))}")
            is_yes, positive = f"OR({','.join(tests)})", either(answers)
            formula = f"IF({is_yes},1,0)" if self._is_blank_a_no else f'IF({actual}="","",IF({is_yes},1,0))'
            actual = self._steps.add(StepRole.WORKING, f"{target} is {positive}", formula, numbers(self._actuals))
        formula = f'IF(COUNT({self.prediction},{actual})<2,"",{actual}-{self.prediction})'
        return self._answer("difference", formula, self.differences, self._scale.difference_look(self._places))

    def add_check(self, lists: Mapping[str, str]) -> None:
        """The check says why there is no prediction, or that a category is one that training never saw.

        `lists` has the reference to each column's categories on the Lists sheet.
        """
        known = {name: seen.levels for name, seen in self._model.columns.items() if name in lists}
        known = {name: levels for name, levels in known.items() if 0 < len(levels) <= _MOST_LEVELS_CHECKED}
        unknown = [
            f'AND({self._tidied.of(name)}<>"",NOT({is_listed(self._tidied.of(name), lists[name])}))' for name in known
        ]
        formula = '""'
        if unknown and len(longer := f'IF(OR({",".join(unknown)}),"{_NEW_CATEGORY}","")') <= _LONGEST_FORMULA:
            formula = longer
        else:
            known = {}
        if self._unreadable:
            formula = f'IF({self._unreadable}>0,"{_UNREADABLE}",{formula})'

        def messages(table: Table) -> Column:
            is_new = np.zeros(table.rows, dtype=bool)
            for name, levels in known.items():
                is_new |= ~table[name].is_one_of(levels) & ~table[name].blank
            return Column.of_codes("", is_new.astype(np.int32), ["", _NEW_CATEGORY])

        if self._unreadable or unknown:
            look = {**looks.LEFT, **looks.ALARM}
            self._steps.add(StepRole.CHECK, "check", formula, messages, look, "Problems with the inputs, if any")

    @property
    def _is_blank_a_no(self) -> bool:
        return self._model.target is not None and self._model.target.is_tick_box

    def _count_unreadable(self) -> str:
        """The cells that are neither blank nor a number or date here. The app may read them, as it does `1,250 kg`."""
        if self._exposure:
            self._tidied.of(self._exposure)  # This makes it one of the inputs.
        tests = [
            f'IF({self._tidied.as_read(name)}="",IF(ISERROR({cell}),0,1-{is_among(cell, ("", *BLANK_WORDS))}),0)'
            for name, cell in self._steps.inputs.items()
            if self._table[name].kind is not Kind.CATEGORY
        ]
        none = numbers(lambda table: np.zeros(table.rows))
        sums = ("+".join(tests[at : at + _TESTS_IN_A_FORMULA]) for at in range(0, len(tests), _TESTS_IN_A_FORMULA))
        return "+".join(str(self._steps.add(StepRole.WORKING, "unreadable cells", one, none)) for one in sums)

    def _if_readable(self, value: str) -> str:
        return f'IF({self._unreadable}>0,"",{value})' if self._unreadable else value

    def _add_start(self) -> Slot:
        start = self._scale.start
        result = numbers(lambda table: np.full(table.rows, start))
        return self._steps.add(StepRole.RULE, "Start", self._sheet.start(), result, number_look(decimal_places(start)))

    def _add_rule(self, number: int, rule: Rule, formula: str) -> Slot:
        heading = f"Rule {number}: {rule.name or shape_words(rule.shape, self._style)}"
        result, look = numbers(partial(self._scale.given_by, rule)), self._scale.rule_look(rule, self._rate_places)
        return self._steps.add(StepRole.RULE, heading, formula, result, look)

    def _add_prediction(self, parts: str) -> Slot:
        """`parts` is the range of cells from the start to the last rule."""
        formula, outcome = self._formula, self._formula.outcome.said(self._style)
        output = self._scale.output(parts, self._steps, self._if_readable)
        total = self._if_readable(self._bounded(output))
        places = self._rate_places
        if (base := self._style.rate_base) > 1:
            name, values = f"predicted rate per {base:,}", self._per_base(formula.predict)
            per_base = self._answer(name, total, values, number_look(places), outcome.title)
            total, places = f'IF({per_base}="","",{per_base}/{base})', places_for(formula.predict(self._table))
            outcome = formula.outcome.said(self._style.per_unit)
        if self._exposure is not None:
            rate = self._answer("rate", total, formula.predict, number_look(places), outcome.title)
            units = self._tidied.of(self._exposure)
            total = f'IF(AND(COUNT({rate},{units})=2,{units}>=0),{rate}*{units},"")'
        look = self._scale.prediction_look(self._places)
        label = f"Prediction: {outcome.column if self._exposure else outcome.title}"
        return self._answer("prediction", total, self._formula.totals, {**look, **looks.BOLD}, label)

    def _per_base(self, rates: Callable[[Table], Floats]) -> Callable[[Table], Floats]:
        return lambda table: self._style.per_base(rates(table))

    def _bounded(self, output: str) -> str:
        formula = self._formula
        if not formula.bounds:
            return output
        look = self._scale.prediction_look(self._rate_places)
        result = numbers(self._per_base(formula.before_bounds))
        held = str(self._steps.add(StepRole.RULE, "Before the bounds", output, result, look))
        self._sheet.begin("Bounds", bounds_sentence(formula, self._style))
        for side, end in formula.bounds.ends.items():
            self._sheet.line("rate" if formula.exposure else "prediction", f"is never {side}")
            held = f"{'MAX' if side == 'below' else 'MIN'}({held},{self._sheet.value(self._scale.per_base(end))})"
        return held

    def _add_selected(self, decision: Decision, formula: str) -> None:
        def chosen(table: Table) -> Floats:
            return selected(decision, self._formula.totals(table)).astype(np.float64)

        heading = selected_heading(decision, self._formula, self._style)
        self._answer("selected", formula, chosen, looks.BOLD, f"{heading} (1 is yes, 0 is no)")

    def _levels(self, table: Table) -> Floats:
        """Rounded as in their cells, since LibreOffice recalculates only some of those that it compares."""
        return rounded(self._formula.totals(table))

    def _ranks(self, table: Table) -> Floats:
        assert self._top is not None
        places = ranks(predictions := self._formula.totals(table))
        return np.where(np.isnan(predictions) | (places > self._top[2]), np.nan, places)

    def _answer(self, name: str, formula: str, values: Callable[[Table], Floats], look: Look, label: str = "") -> Slot:
        return self._steps.add(StepRole.ANSWER, name, formula, numbers(values), look, label)
