"""The steps that take a row from its rules to the points and the chance of each of several answers."""

from functools import partial

import numpy as np

from bann_desktop.export.book import number_look
from bann_desktop.export.translation import chance_name
from bann_desktop.export.workbook.answers import Answers
from bann_desktop.export.workbook.looks import BOLD, CHANCE, LEFT, Slot, StepRole, numbers
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import TIE, likeliest
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scale_words import POINTS_TO_DOUBLE
from bann_desktop.model.table import Column, Table
from bann_desktop.model.words import shape_words, whole_rule_words
from bann_desktop.support.arrays import Floats


class SeveralAnswers(Answers):
    def _add_formula(self) -> Slot:
        """Returns the chance of the answer in view, which is what a decision goes by."""
        formula, steps, points = self._formula, self._steps, self._add_points()
        every = f"{points[0]}:{points[-1]}"
        self._sheet.begin("Answers", "What each is called, in the order of the points.")
        self._sheet.line(formula.target, "is one of")
        names, tie = self._sheet.levels(formula.among), f"{ODDS.amount(TIE):.1E}"
        place = "".join(f"IF({one}>=MAX({every})-{tie},{at}," for at, one in enumerate(points[:-1], 1))
        likeliest_name = f"INDEX({names},1,{place}{len(points)}{')' * len(points)}"

        def likeliest_answers(table: Table) -> Column:
            return Column.of_codes("", likeliest(formula.outputs(table)), formula.among)

        label, look = f"Likeliest answer to {self._style.name(formula.target)}", {**LEFT, **BOLD}
        steps.add(StepRole.ANSWER, "prediction", self._if_readable(likeliest_name), likeliest_answers, look, label)
        # The leader's own power is 1, and none is so small that it would be an error.
        powers = [f"2^MAX(({one}-MAX({every}))/{POINTS_TO_DOUBLE},-300)" for one in points]
        chances = []
        for view, power in zip(formula.by_answer, powers, strict=True):
            chance, heading = self._if_readable(f"{power}/({'+'.join(powers)})"), chance_name(str(view.positive))
            chances.append(self._answer(heading, chance, view.predict, CHANCE, view.outcome.said(self._style).title))
        return chances[formula.place]

    def _add_points(self) -> list[Slot]:
        formula, sheet, steps = self._formula, self._sheet, self._steps
        sheet.begin("Start", "Every row starts here.")
        terms = [sheet.points(formula.starts)]
        self._writer.add_stand_ins()
        for number, rule in formula.numbered_rules:
            sheet.begin(number, (f"{rule.name}: " if rule.name else "") + whole_rule_words(rule, self._style))
            times = self._writer.times("1", rule)
            heading = f"Times that rule {number} counts: {rule.name or shape_words(rule.shape, self._style)}"
            look = number_look(2 if rule.slope else 0)
            counted = steps.add(StepRole.RULE, heading, times, numbers(rule.activity), look)
            terms.append([f"{counted}*{cell}" for cell in sheet.points(rule.by_answer)])
        self._unreadable = self._count_unreadable()
        slots = []
        for view, *own in zip(formula.by_answer, *terms, strict=True):
            points = numbers(partial(_points, view))
            slots.append(steps.add(StepRole.RULE, f"Points: {view.positive}", "+".join(own), points, number_look(1)))
        return slots


def _points(formula: Formula, table: Table) -> Floats:
    return np.asarray(ODDS.amount(1) * formula.score(table))
