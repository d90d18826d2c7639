"""What the report and the workbook both say of a formula. The verdicts are made elsewhere, and gathered here."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.card.bands import Card, Net
from bann_desktop.explain.card.building import rate_card
from bann_desktop.export.workbook.reading_sheets import Findings
from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.metrics import Errors
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.certainty import Certainty, certainty_of
from bann_desktop.project.verdicts.headline import Headline, headline, line_name
from bann_desktop.project.verdicts.review import Review, review
from bann_desktop.support.progress import Progress


@dataclass(frozen=True, eq=False)
class Results:
    """What leaves the app is judged on the test rows, where there are any."""

    review: Review
    certainty: Certainty
    card: Card
    headline: Headline
    rows_name: str  # Of the rows that the headline is about: "test".
    scores: tuple[tuple[str, Errors], ...]  # The formula on each set of rows, and then the yardsticks.

    def range_of(self, net: Net) -> tuple[float, float] | None:
        found = self.certainty.range_of(net.contrast)
        return found and (found.low, found.high)


def results_of(state: State, style: NumberStyle, progress: Progress) -> Results:
    setup, formula, reviewed = state.setup, state.require_formula(), review(state)
    rows, name = (setup.split.test, "test") if reviewed.test else (setup.judging_rows, setup.judging_name)
    errors, rivals = reviewed.test or reviewed.judging, setup.yardsticks(rows)
    own = {"fit": reviewed.fit, "validation": reviewed.validation, "test": reviewed.test}
    scores = [(f"The formula, on {rows_name} rows", found) for rows_name, found in own.items() if found]
    if rivals:
        scores.append((f"Guessing the average, on {name} rows", rivals.average))
        scores.append((f"{line_name(errors.measure).capitalize()}, on {name} rows", rivals.straight_line))
    fitted_on = setup.table.select(formula.columns).take(state.background)
    card = rate_card(formula, fitted_on, setup.require_target().take(state.background), style)
    verdict = headline(state.judged, errors, rivals, name, style)
    return Results(reviewed, certainty_of(state, progress), card, verdict, name, tuple(scores))


def project_findings(state: State, style: NumberStyle, progress: Progress) -> Findings:
    results = results_of(state, style, progress)
    note = f"The figures are for the rows that the amounts were fitted on. {results.certainty.note}"
    summary = " ".join([str(results.headline), *results.review.caveats])
    return Findings(results.card, results.range_of, note, summary, results.scores, style)


def model_findings(model: ScoringModel, sources: Table) -> Findings:
    """A model file has no rows to count. `sources` only shows what kind each column is."""
    formula, style = model.formula, model.style(PLAIN)
    card = rate_card(formula, formula.completed(sources.emptied()), Target.of(formula.target, np.empty(0)), style)
    scores = (("The formula, on the rows it was fitted on", model.fitted), ("On held-out rows", model.promised))
    return Findings(card, scores=[(name, errors) for name, errors in scores if errors], style=style)
