"""The sections of a report that are about the formula: the card, the rules, what matters and how good it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bann_desktop.explain.card import cells
from bann_desktop.explain.card.cells import CardHeading
from bann_desktop.explain.card.rate_card import COMBINED, Band
from bann_desktop.explain.card.rate_card import Block as CardBlock
from bann_desktop.explain.extremes import output_range_words
from bann_desktop.explain.figures.actuals import Actuals
from bann_desktop.explain.figures.breakdown import breakdown
from bann_desktop.explain.figures.chances import accuracy_figures
from bann_desktop.explain.figures.column_effect import dependence
from bann_desktop.explain.figures.figure import Figure, Pairs
from bann_desktop.explain.figures.forecasts import ForecastFigure
from bann_desktop.explain.figures.likeliest import confusion
from bann_desktop.explain.figures.over_time import Summing, TimeQuestion, easy_span
from bann_desktop.explain.figures.waterfalls import Waterfall
from bann_desktop.explain.figures.what_matters import Ranking, swarm
from bann_desktop.model import words
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scale import ODDS
from bann_desktop.project.explanation import Explanation, bases, dated_columns
from bann_desktop.project.exports import private_columns
from bann_desktop.project.findings import SureCard
from bann_desktop.project.forecast import Forecast, as_cells
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.certainty import Certainty
from bann_desktop.project.verdicts.review import Review
from bann_desktop.ui.charts.accuracy_charts import ACCURACY_CHARTS, ForecastChart
from bann_desktop.ui.charts.actuals_chart import ActualsChart, key_lines
from bann_desktop.ui.charts.effect_charts import BeeswarmChart, BridgeChart, DependenceChart, ImportanceChart
from bann_desktop.ui.report.blocks import Block, Heading, Paragraph, Plot, TableBlock, Voice

_MOST_BANDS = 14  # Of one column on the card.
_CHART_HEIGHT, _LINE_HEIGHT = 230, 19
_ABOUT_AVERAGES = "Actual is the average of a band's rows{}, with nothing held equal."
_ABOUT_TOTALS = "Actual is a band's total."
_ABOUT_RATIOS = "A/E is that over what was expected of its rows when they were held out of training."
_CHARTS = {
    **ACCURACY_CHARTS,
    ForecastFigure: ForecastChart,
    Actuals: ActualsChart,
    Ranking: ImportanceChart,
    Waterfall: BridgeChart,
}


def plot_of(figure: Figure, style: NumberStyle) -> Plot:
    match figure:
        case Ranking(ranks=lines) | Waterfall(moves=lines) | Pairs(names=lines):
            height = 60 + _LINE_HEIGHT * (max(len(lines), 3) + 3 * isinstance(figure, Waterfall))
        case Actuals(names=names):
            height = 40 + (_LINE_HEIGHT + 3) * (max(len(names), 3) + key_lines(figure))
        case _:
            height = _CHART_HEIGHT
    return Plot(_CHARTS[type(figure)], figure, height, style)


def card_section(state: State, sure: SureCard, style: NumberStyle) -> Iterator[Block]:
    """Fewer columns than in the window, so that the effects have room."""
    card, formula = sure.card, sure.card.formula
    left_out = {CardHeading.PREDICTED}
    if not state.assessment.folds.holds_out:
        left_out.add(CardHeading.RATIO)
    if state.setup.folds.counts_cases:  # Its rows are not what a reader would count.
        left_out.add(CardHeading.ROWS)
    shown = [one for one in cells.brief_headings(card) if one not in left_out]
    lines, starts, combined, notes = [("", cells.start_cells(card, style))], [0], [], []
    for block in card.blocks:
        own = [*_block_lines(sure, block, style)]
        if block.subject is None:
            combined += own
            continue
        starts.append(len(lines))
        lines += (("" if at else block.title + " *" * block.is_also_combined, line) for at, line in enumerate(own))
    if any(block.is_also_combined for block in card.blocks):
        notes.append(f"* It has a further effect under “{COMBINED}”.")
    untold = cells.with_untold_blanks(card).stand_ins
    stand_ins = {name: value for name, value in untold if state.setup.table[name].blank.any()}
    notes.append(words.stand_ins_sentence(formula.with_stand_ins(stand_ins), style))
    notes.append(words.bounds_sentence(formula, style))
    if CardHeading.ACTUAL in shown:
        about = _ABOUT_TOTALS if formula.exposure else _ABOUT_AVERAGES.format(_weighted_by(state, style))
        notes += about, _ABOUT_RATIOS * (CardHeading.RATIO in shown)
    nets = (band.net for block in card.blocks for band in cells.telling_bands(card, block) if band.net.rules)
    notes += cells.range_notes((net.effect, sure.ranges(net)) for net in nets)
    yield Heading("The card")
    yield Paragraph(cells.how_to_read(card, style), introduces=True)
    numeric = [place for place, heading in enumerate(shown) if not cells.is_wordy(heading)]
    rows = [[name, *(line.get(heading, "") for heading in shown)] for name, line in lines]
    yield TableBlock(["Column", *map(str, shown)], rows, [at + 1 for at in numeric], [0], starts)
    if combined:  # These lines are the longest, and need the room of a table of their own.
        rows = [[line.get(heading, "") for heading in shown] for line in combined]
        yield TableBlock([COMBINED, *map(str, shown[1:])], rows, numeric)
    yield Paragraph(" ".join(filter(None, notes)), Voice.SMALL)
    if card.chances:
        points, chances = zip(*cells.chance_cells(card, style), strict=True)
        yield Heading("From the total to the chance", 3)
        yield TableBlock([ODDS.total_name(style), *points], [["Chance", *chances]], numeric=range(1, len(points) + 1))


def _weighted_by(state: State, style: NumberStyle) -> str:
    return f", weighted by {words.listed([*map(style.name, state.setup.weighting)])}" if state.setup.weighting else ""


def _block_lines(sure: SureCard, block: CardBlock, style: NumberStyle) -> Iterator[dict[cells.Heading, str]]:
    telling = cells.telling_bands(sure.card, block)
    for band in (bands := _main_bands(telling, block)):
        line = cells.band_cells(sure.card, block, band, style, sure.ranges)
        if band.rate and CardHeading.RELATIVITY in line:
            line[CardHeading.RELATIVITY] += " each"
        yield line
    if others := len(telling) - len(bands):
        yield {CardHeading.BAND: f"{others} in between", cells.headings(sure.card)[1]: "See the workbook"}


def forecast_section(forecast: Forecast, style: NumberStyle) -> Iterator[Block]:
    """Its card would have a line for each place and month. This has nothing if the places do not fit side by side."""
    if table := forecast.amounts_by_place(style):
        yield Heading("How it is worked out")
        formula, scope = forecast.formula, f"This is for the dates after {forecast.series.name_of(0)}."
        how = f"{scope} {formula.words.reading_rules} {words.bounds_sentence(formula, style)}"
        yield Paragraph(how.strip(), introduces=True)
        yield replace(TableBlock.of(table), strong_rows=[0])


def _main_bands(bands: Sequence[Band], block: CardBlock) -> Sequence[Band]:
    """Of a long lookup, the categories with the highest and the lowest effects."""
    if len(bands) <= _MOST_BANDS or not block.subject or not any(band.step.entry for band in bands):
        return bands
    ranked, each = sorted(bands, key=lambda band: -band.net.effect), (_MOST_BANDS - 2) // 2
    return [*ranked[:each], *ranked[-each:]]


def rules_section(reviewed: Review, certainty: Certainty, style: NumberStyle) -> Iterator[Block]:
    state = reviewed.state
    formula, headings = state.require_formula(), ["No.", "Amount", "Rule", "95% range", "Rows"]
    lines = [["", words.start_words(formula, style), "Start", "", ""]]
    for number, rule in formula.numbered_rules:
        text = words.words_after_amount(rule.shape, style) + (f" (“{rule.name}”)" if rule.name else "")
        found = cells.range_text(formula.scale, certainty.of_rule(number - 1), style, of_rate=rule.slope is not None)
        share = style.percent(reviewed.rules[number - 1].share)
        lines.append([str(number), words.amount_words(rule, style), text, found, share])
    note = f"Rows is the share of the rows that a rule touches{_weighted_by(state, style)}."
    if state.retrainings:
        headings.append("Found again")
        shares = [style.percent(certainty.found_again[number - 1] or 0) for number, _ in formula.numbered_rules]
        lines = [[*line, share] for line, share in zip(lines, ["", *shares], strict=True)]
        note += f" Found again is the share of {len(state.retrainings)} retrainings with much the same rule."
    if not formula.among:
        note = " ".join([note, *certainty.rule_notes])
    reading = (
        formula.words.reading_rules,
        words.stand_ins_sentence(formula, style),
        words.bounds_sentence(formula, style),
    )
    yield Heading("The rules")
    yield Paragraph(" ".join(filter(None, reading)), introduces=True)
    if state.series:  # Its amounts have no ranges, and its rows are yet to come.
        headings, lines, note = headings[:3], [line[:3] for line in lines], ""
    if any(rule.lookup for rule in formula.active_rules):
        note += " The workbook has each amount of a rule that says “depending on”."
    if formula.among:
        amounts = [
            map(style.exact, formula.starts),
            *(map(style.signed, one.by_answer) for one in formula.active_rules),
        ]
        lines = [[line[0], line[2], *own, *line[4:]] for line, own in zip(lines, amounts, strict=True)]
        headings = ["No.", "Rule", *formula.among, *headings[4:]]
    numeric = [place for place in range(1, len(headings)) if place != (1 if formula.among else 2)]
    yield TableBlock(headings, lines, numeric=numeric, strong_rows=[0])
    yield Paragraph(note.strip(), Voice.SMALL)


def what_matters(explanation: Explanation, style: NumberStyle) -> Iterator[Block | Plot]:
    if not (ranking := explanation.overall_ranking(style)).ranks:
        return
    shap, lines = explanation.shap, max(len(ranking.ranks), 3)
    yield Heading("What matters")
    yield plot_of(ranking, style)
    yield Plot(BeeswarmChart, swarm(shap, style), 70 + 34 * lines, style)
    yield Plot(
        DependenceChart, dependence(shap, explanation.players_by_importance()[0], style), _CHART_HEIGHT + 20, style
    )


def how_good(explanation: Explanation, reviewed: Review, style: NumberStyle) -> Iterator[Block | Plot]:
    state, misses, scorecard = explanation.state, explanation.state.assessment, reviewed.scorecard
    setup, formula, private = state.setup, state.require_formula(), private_columns(state)
    yield Heading("How good it is")
    yield replace(TableBlock.of(scorecard.cells(style)), strong_rows=[0])
    yield Paragraph(f"{scorecard.headline(style).meaning} {scorecard.key}", Voice.SMALL)
    if forecast := Forecast.of(state):
        yield Heading("The typical miss in earlier stretches", 3)
        yield TableBlock.of(as_cells(forecast.record(), style))
    if not formula.active_rules:
        return
    if formula.among:
        answers = confusion(misses, style)
        yield Paragraph(answers.sentence, introduces=True)
        yield TableBlock(answers.headings, answers.lines, numeric=range(1, len(answers.headings)))
        yield Paragraph(answers.caption, Voice.SMALL)
        return
    yield Paragraph(output_range_words(formula, style))
    yield from (plot_of(figure, style) for figure in accuracy_figures(misses, style))
    for name in [name for name in dated_columns(setup) if name not in private][:1]:
        yield plot_of(explanation.timeline(TimeQuestion(name, easy_span(setup.table[name])), style), style)
    for basis in [one for one in bases(state) if not one.span and one.column not in private][:1]:
        clusters = setup.folds.clusters_of(misses.rows)
        yield plot_of(breakdown(misses, [basis], Summing.AVERAGE, style, clusters).figure, style)
