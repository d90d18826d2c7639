"""The user's result in a few sentences, with one chart and one table. The report and the workbook both open on it.

The result is the first of these that the analysis has: a forecast, a gap between groups, rows selected, a scored file,
or else what the target is like and what it goes with. The card follows it, with how sure each figure is.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.data.checks.lone_columns import name_words
from bann_desktop.explain.card.cells import Ranges, range_notes
from bann_desktop.explain.card.rate_card import Card, rate_card
from bann_desktop.explain.card.typical_row import from_typical_row
from bann_desktop.explain.contrasts import contrast
from bann_desktop.explain.figures.actuals import answers_to_tell, smallest_shown
from bann_desktop.explain.figures.chances import lift
from bann_desktop.explain.figures.figure import Figure
from bann_desktop.explain.figures.what_matters import Ranking
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.knowledge import broken_limits
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import Top, decision_words, flagged_words, selected
from bann_desktop.model.words import listed, some_listed
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.by_group import MANY_ZEROS, by_group
from bann_desktop.project.explanation import Explanation
from bann_desktop.project.forecast import Forecast, as_cells
from bann_desktop.project.report import Exhibit, ReportChoices, ReportSection
from bann_desktop.project.scoring.scored import Scored
from bann_desktop.project.scoring.selection import Selector
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.certainty import certainty_of
from bann_desktop.project.verdicts.gaps import GroupGap, compare_groups, pair_in_question
from bann_desktop.project.verdicts.headline import no_rule_words
from bann_desktop.project.verdicts.review import Review, breach_sentence
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.certainty.noise import Standing

_MOST_POINTS, _MOST_LEADERS, _MOST_UNUSED = 5, 3, 10
_TRIFLING = 0.05  # A column that matters less than this share of the leader gets no sentence.
_MOST_PLACES = 20
_COMMON = 0.25  # A share of the rows.
MISSES_CANCEL = "Misses partly cancel, so the last line's range is narrower than its column would make it."
_MAY_BE_CHANCE = "The formula does not clearly beat guessing the average, so the differences here may be chance."
_PROTECTED = {"sex", "gender", "male", "female", "race", "ethnicity", "white", "black", "hispanic", "religion"}


@dataclass(frozen=True, eq=False)
class SureCard:
    card: Card
    ranges: Ranges
    doubts: str  # Which rules may have no effect.
    notes: str  # What the rows and the ranges are.


def card_of(state: State, style: NumberStyle, progress: Progress = SILENT) -> SureCard:
    """It counts the rows that the amounts were fitted on."""
    formula, setup, rows = state.require_formula(), state.setup, state.background
    misses = state.misses_of_all_rows()
    table = setup.table.select(formula.columns).take(rows)
    fewest, lightest = smallest_shown(misses.truth)
    smallest = fewest, fewest if setup.folds.counts_cases else lightest  # Its weights are then its cases.
    card = from_typical_row(rate_card(formula, table, misses.truth, style, misses.predicted, smallest), table)
    certainty = certainty_of(state, progress)
    figures = "totals, and A/E is their ratio," if formula.exposure else "averages"
    counted = style.count(len(rows), "row")
    if formula.among:
        return SureCard(card, lambda _: None, "", f"Rows are counted over all {counted}.")
    notes = [f"Actual and predicted are {figures} over the {counted}."]
    notes += filter(None, [misses.note])
    if formula.exposure and not card.has_ratios:
        notes = [f"Actual is a total over the {counted}."]
    nets = (band.net for block in card.blocks for band in block.bands if band.net.rules)
    notes += *range_notes((net.effect, certainty.range_of(net.contrast)) for net in nets), certainty.note
    doubts = certainty.sentence(style)
    return SureCard(card, lambda net: certainty.range_of(net.contrast), doubts, " ".join(notes))


@dataclass(frozen=True, eq=False)
class Findings:
    lead: str
    figure: Figure | None
    points: tuple[str, ...] = ()  # What each of the leading columns is worth, with the others held equal.
    tables: tuple[Exhibit, ...] = ()
    cautions: tuple[str, ...] = ()
    question: str = ""  # What it answers, where that is not the formula's own question.
    gap: GroupGap | None = None

    def title(self, state: State, choices: ReportChoices, style: NumberStyle) -> str:
        return choices.title.strip() or self.question or state.require_formula().outcome.said(style).question


def findings_of(
    analysis: Analysis, review: Review, scored: Scored | None, style: NumberStyle, progress: Progress = SILENT
) -> Findings:
    """`scored` is the file at hand, if there is one."""
    state = analysis.state
    cautions = (*review.caveats, *map(breach_sentence, broken_limits(state.require_formula(), state.setup.knowledge)))
    if scored is None and (forecast := Forecast.of(state)):
        return replace(_of_forecast(forecast, style), cautions=cautions)
    explanation, gap = Explanation(state), _gap(analysis, progress)
    ranking = explanation.overall_ranking(style)
    points = tuple(_points(explanation, ranking, gap.groups.column if gap else None, style))
    if gap:
        return replace(_of_gap(gap, explanation, style), points=points, cautions=cautions + gap.cautions(style))
    found, outcome = _of_target(state, ranking, style), state.require_formula().outcome.said(style)
    new_rows = scored if scored and scored.uses is None else None
    if points and state.decision is None and not new_rows:
        points += tuple(_unused_words(state, style))
    if points and review.scorecard.beside_average is not Standing.BETTER and not state.is_as_recommended:
        cautions += (_MAY_BE_CHANCE,)
    if new_rows:
        cautions += tuple(_common_warnings(new_rows))
    if state.decision is not None:
        found = _with_selection(found, state, scored, ranking, style)
        cautions += tuple(_about_people(state, style))
    elif new_rows:
        question = f"{outcome.whole_title}, as predicted for {new_rows.loaded.source.name}"
        found = replace(found, lead=f"{_file_words(new_rows, style.per_unit)} {found.lead}", question=question)
    return replace(found, points=points, cautions=cautions)


def _of_gap(gap: GroupGap, explanation: Explanation, style: NumberStyle) -> Findings:
    target = explanation.explainer.formula.outcome.said(style).title
    return Findings(
        gap.sentences(style),
        gap.figure(explanation.explainer, style),
        tables=(Exhibit("", (gap.cells(style),), caption=gap.disclaimer(style)),),
        question=f"Does {target} differ by {style.name(gap.groups.column)}, like for like?",
        gap=gap,
    )


def _of_target(state: State, ranking: Ranking, style: NumberStyle) -> Findings:
    """What the target is like, and what it goes with."""
    misses, level = state.assessment, _level_words(state, style)
    leaders = [*dict.fromkeys(one.key.column for one in ranking.ranks if isinstance(one.key, Subject))]
    if groups := by_group(state, leaders, style):
        lead = f"{level} {groups.sentences or _leaders_words(state, ranking, style)}"
        return Findings(lead, groups.figure, tables=groups.tables)
    is_ranked = not misses.truth.among and (misses.errors.lifts or misses.errors.top_tenth) is not None
    tenths = lift(misses, style) if is_ranked and state.require_formula().active_rules else None
    lead = f"{level} {tenths.sentence if tenths else _leaders_words(state, ranking, style)}"
    return Findings(lead, tenths or (ranking if ranking.ranks else None))


def _with_selection(
    found: Findings, state: State, scored: Scored | None, ranking: Ranking, style: NumberStyle
) -> Findings:
    decision, formula, tables = state.decision, state.require_formula(), found.tables
    assert decision is not None
    outcome, selector = formula.outcome.said(style), Selector.of(state, scored.predictions if scored else None)
    if selector:
        caption = f"Caught is the share of all the {outcome.yes_rows}. {state.assessment.scope(style)}"
        cells, remark = selector.by_cut_off(style, decision), selector.unlike_words(decision, style)
        tables += (Exhibit("Where to draw the line", (cells,), remark, caption),)
    lead = f"{_selection_words(state, scored, selector, style)} {_leaders_words(state, ranking, style)}"
    kind = "Scorecard" if formula.scale is ODDS and not isinstance(decision, Top) else "Shortlist"
    return replace(found, lead=lead, tables=tables, question=f"{kind}: {outcome.title}")


def _common_warnings(scored: Scored) -> Iterator[str]:
    """One that few rows have is about those rows, and stays beside them."""
    warnings = zip(scored.warnings.messages, scored.warnings.flagged.values(), strict=True)
    yield from (message for message, rows in warnings if rows.mean() >= _COMMON and rows.sum() > 1)


def _gap(analysis: Analysis, progress: Progress) -> GroupGap | None:
    setup = analysis.state.setup
    pair = None if ReportSection.GAP in analysis.report.left_out else pair_in_question(setup, analysis.report.gap)
    try:
        return compare_groups(setup, pair, progress.unreported()) if pair else None
    except UserError:  # A group has too few rows with a target.
        return None


def _of_forecast(forecast: Forecast, style: NumberStyle) -> Findings:
    figure = forecast.figure(None, style)
    unit = "" if style.for_target.brief.unit else style.for_target.unit
    caption = " ".join([*[f"Figures are in {unit}."] * bool(unit), MISSES_CANCEL, *forecast.remarks(style)])
    tables = [Exhibit("", (as_cells(forecast.by_period(briefly=True), style),), caption=caption)]
    if place := forecast.series.place:
        cells, caption = as_cells(forecast.by_place(), style), ""
        if len(forecast.places) > _MOST_PLACES:
            cells = replace(cells, rows=(*cells.rows[:_MOST_PLACES], cells.rows[-1]))
            caption = f"These are the largest of {style.exact(len(forecast.places))}. The workbook has them all."
        title = f"By {style.name(place)}, over all {forecast.series.words(forecast.periods, style)}"
        tables.append(Exhibit(title, (cells,), caption=caption))
    question = f"Forecast of {style.name(forecast.formula.target)}"
    return Findings(figure.sentence, figure, tables=tuple(tables), question=question)


def _points(explanation: Explanation, ranking: Ranking, told: str | None, style: NumberStyle) -> Iterator[str]:
    """The column that is `told` of already would get a second figure, by another method."""
    state, numbered = explanation.state, explanation.explainer.formula.numbered_rules
    answers, certainty = answers_to_tell(state.fit_rows()[1], style), certainty_of(state)
    for rank in ranking.ranks[:_MOST_POINTS]:
        is_trifling = rank.size <= _TRIFLING * ranking.ranks[0].size
        if is_trifling or not isinstance(rank.key, Subject) or rank.key.column == told:
            continue
        rules = (number - 1 for number, rule in numbered if rank.key.column in rule.columns)
        # Of several answers, a range is of the one in view alone.
        may_be_zero = not answers and all(one and one.includes_no_effect for one in map(certainty.of_rule, rules))
        if sentence := contrast(explanation.shap, rank.key, style, answers):
            yield f"{sentence} That may be chance." if may_be_zero else sentence


def _unused_words(state: State, style: NumberStyle) -> Iterator[str]:
    formula = state.require_formula()
    unused = [
        style.name(name) for name in state.setup.inputs if name not in (*formula.columns, *formula.source_columns)
    ]
    if unused:
        yield f"The formula does without {some_listed(unused, _MOST_UNUSED)}."


def _level_words(state: State, style: NumberStyle) -> str:
    setup, target = state.setup, state.fit_rows()[1]
    rows, name = style.count(len(target.values), "row"), style.name(target.name)
    if setup.folds.counts_cases:
        rows = style.count(round(setup.cases_of(state.background).sum()), "case")
    elif setup.weight:
        rows += f", weighted by {style.name(setup.weight)}"
    if target.among:
        shares = np.average(target.truths, axis=1, weights=target.weights)
        order = np.arange(len(shares)) if style.wording(target.name).order else np.argsort(-shares)
        named = [f"“{target.among[at]}” in {style.percent(shares[at])}" for at in order.tolist()]
        return f"Over {rows}, {name} is {listed(named)}."
    mean = target.kind.level_words(float(np.average(target.values, weights=target.weights)), style)
    if target.exposure and target.kind.has_units and target.weights is not None:
        exposure, total = float(target.weights.sum()), float(target.values @ target.weights)
        sums = (
            f"{style.per_unit.for_target.brief.total(total)} over {style.for_column(target.exposure).total(exposure)}"
        )
        rate = style.for_target.aligned(np.array([total / exposure]))(total / exposure)
        return f"Over {rows}, {target.kind.mean_name(target, style)} averages {rate} ({sums})."
    if not target.kind.has_units or target.is_rate:
        verb = "averages" if target.kind.has_units else "is"
        return f"Over {rows}, {target.kind.mean_name(target, style)} {verb} {mean}."
    ends = np.quantile(target.values, [0.1, 0.9], method="inverted_cdf", weights=target.weights)
    low, high = style.for_target.brief.rounded(ends[0]), style.for_target.rounded(ends[1])
    inside, zeros = (
        float(np.average(rows_there, weights=target.weights))
        for rows_there in ((target.values >= ends[0]) & (target.values <= ends[1]), target.values == 0)
    )
    most = "all" if np.isclose(inside, 1) else style.percent(inside)
    sentence = f"Over {rows}, {name} averages {mean}, and {most} lie from {low} to {high}."
    return f"{sentence} It is 0 in {style.percent(zeros)} of them." if zeros >= MANY_ZEROS else sentence


def _leaders_words(state: State, ranking: Ranking, style: NumberStyle) -> str:
    leaders = [rank.name for rank in ranking.ranks[:_MOST_LEADERS] if rank.size > _TRIFLING * ranking.ranks[0].size]
    if not leaders:
        return no_rule_words(state.require_formula(), style)
    return f"{leaders[0]} matters most" + (f", followed by {listed(leaders[1:])}." if leaders[1:] else ".")


def _about_people(state: State, style: NumberStyle) -> Iterator[str]:
    names = [name for name in state.require_formula().source_columns if _PROTECTED.intersection(name_words(name))]
    if names:
        columns = listed([*map(style.name, names)])
        yield f"The choice goes in part by {columns}. Where rows are people, the law may forbid that."


def _selection_words(state: State, scored: Scored | None, selector: Selector | None, style: NumberStyle) -> str:
    decision, formula, setup = state.decision, state.require_formula(), state.setup
    assert decision is not None
    predictions = scored.predictions if scored else state.predictions()
    rows, name = style.count(len(predictions), "row"), (scored or setup).loaded.source.name
    taken = int(np.count_nonzero(selected(decision, predictions)))
    count, rest = style.exact(taken), style.exact(len(predictions) - taken)
    which = "those predicted highest" if isinstance(decision, Top) else decision_words(decision, formula, style)
    expected = selector.yield_words(decision, style) if selector else ""
    if not isinstance(decision, Top) and (flag := flagged_words(formula, style)):
        flags = f"the cut-off leaves {rest} unflagged, and flags {count} {flag}"
        return f"Of the {rows} of {name}, {flags}: {which}. {expected}".strip()
    return f"The list holds {count} of the {rows} of {name}: {which}. {expected}".strip()


def _file_words(scored: Scored, style: NumberStyle) -> str:
    formula, known = scored.model.formula, scored.predictions[~np.isnan(scored.predictions)]
    where = f"For the {style.count(scored.rows, 'row')} of {scored.loaded.source.name},"
    if formula.among:
        shares = zip(formula.among, scored.chances.mean(axis=1).tolist(), strict=True)
        return f"{where} expect {listed([f'“{one}” in {style.percent(share)}' for one, share in shares])}."
    if not scored.model.kind.has_units:
        return f"{where} expect about {style.exact(round(known.sum()))} {formula.outcome.yes_rows}."
    name, words = formula.outcome.said(style), style.for_target.rounded
    if scored.exposures is not None:
        return f"{where} the predicted {name.column} comes to {words(float(known.sum()))} in all."
    mean, low, high = (words(float(figure)) for figure in (known.mean(), known.min(), known.max()))
    sentence = f"{where} the predicted {name.title} averages {mean}, from {low} to {high}."
    if (offs := scored.relative_differences) is not None and not np.isnan(offs).all():
        least, most = (style.signed(round(100 * float(end(offs)))) for end in (np.nanmin, np.nanmax))
        sentence += f" Against its prediction, {scored.compared or 'the actual value'} runs from {least}% to {most}%."
    if scored.outside is None or scored.model.error_range is None:
        return sentence
    counts, share = scored.outside.level_counts().tolist(), style.percent(scored.model.error_range.share)
    if not any(counts):
        return f"{sentence} None is unusual: all lie within the range that holds about {share} of such rows."
    subject = scored.compared or f"The actual {name.title}"
    above, below = (style.count(count, "row") if count else "none" for count in counts)
    return (
        f"{sentence} {subject} is unusually high in {above}, and unusually low in {below}: that is, "
        f"outside the range that holds about {share} of such rows."
    )
