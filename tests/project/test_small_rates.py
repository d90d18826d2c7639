"""A rate far below 1 is said per 1,000 or 100,000 units, while totals and the formula's own numbers stay."""

from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.explain.figures.breakdown import breakdown
from bann_desktop.explain.figures.chances import lift
from bann_desktop.explain.figures.figure import Basis
from bann_desktop.explain.figures.over_time import Summing, TimeQuestion
from bann_desktop.model.dates import PeriodLength
from bann_desktop.model.number_style import PLAIN, Caption, rate_base_for
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.decisions import CutOff
from bann_desktop.model.words import start_words
from bann_desktop.project.analysis import Analysis, ScoringRequest
from bann_desktop.project.explanation import Explanation, consequence_words
from bann_desktop.project.exports import export_model
from bann_desktop.project.findings import findings_of
from bann_desktop.project.scoring.scored import score_request
from bann_desktop.project.scoring.scored_view import ScoredView
from bann_desktop.project.verdicts.review import review
from tests.export.libreoffice import columns_of, recalculate, stored_results


def towns():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"Coast": random.choice(["East", "West"], 300), "People": random.integers(1, 90, 300) * 1e4})
    table["Day"] = np.datetime64("2024-01-01") + random.integers(0, 360, 300)
    return table.assign(Cases=random.poisson(table.People * np.where(table.Coast == "West", 8e-5, 4e-5)))


def analysed(table, text):
    analysis = Analysis.of(read_table(Source("towns.csv", table.to_csv(index=False).encode())))
    return analysis.then(analysis.state.with_formula(parse_formula(text)), "Typed")


@pytest.fixture
def small():
    return analysed(towns(), 'Cases per People = 0.00004 * 2 if Coast is "West"')


@pytest.mark.parametrize(
    ("rate", "base"), [(3, 1), (0.07, 1), (0, 1), (0.004, 1000), (0.0004, 100_000), (4e-6, 10**6), (1e-12, 10**9)]
)
def test_the_base_is_the_least_that_gives_a_whole_part(rate, base):
    assert rate_base_for(rate) == base


@pytest.mark.parametrize(
    ("small_text", "plain_text"),
    [("0.00004 * 2", "4 * 2"), ("0.00004 + 0.00004", "4 + 4")],
    ids=["percentages", "amounts"],
)
def test_it_reads_as_it_would_with_the_exposure_counted_in_those_units(small_text, plain_text):
    def said(analysis):
        state, reviewed = analysis.state, review(analysis.state)
        style, misses = state.setup.style(PLAIN), state.assessment
        found, by_coast = findings_of(analysis, reviewed, None, style), [Basis("Coast")]
        words = [found.lead.split("). ", 1)[1], *found.points, reviewed.scorecard.cells(style)]
        words += [
            [line[4:] for line in found.tables[0].parts[0].rows],
            start_words(state.formula, style),
            lift(misses, style).notes,
        ]
        numbers = [line[1:] for line in lift(misses, style).cells[1:]]
        for summing in Summing:
            groups = breakdown(misses, by_coast, summing, style)
            months = Explanation(state).timeline(TimeQuestion("Day", PeriodLength.MONTH, summing), style)
            words += [[[*map(groups.words[one.name], one.values)] for one in groups.table.columns[3:]], months.sentence]
            numbers += [
                *(line[1:] for line in groups.figure.cells[1:]),
                *zip(months.actual, months.predicted, strict=True),
            ]
        shown = ScoredView.of(score_request(ScoringRequest(), state, style))
        words += [[one.text(row) for one in shown.answers] + shown.row_words(row) for row in range(5)]
        return [str(one).replace("100,000 ", "") for one in words], np.array(numbers)

    table, test = towns(), 'if Coast is "West"'
    words, numbers = said(analysed(table, f"Cases per People = {small_text} {test}"))
    expected = said(analysed(table.assign(People=table.People / 1e5), f"Cases per People = {plain_text} {test}"))
    assert words == expected[0]
    assert numbers == pytest.approx(expected[1])


def test_a_start_is_typed_as_it_reads(small):
    style = small.state.with_captions({"People": Caption(unit="residents")}).setup.style(PLAIN)
    assert small.state.formula.outcome.said(style).title == "Cases per 100,000 residents"
    assert small.state.formula.scale.parse_start("9.36", style) == 0.0000936


@pytest.mark.parametrize("rule", ["* 2", "+ 0.00004"], ids=["percentages", "amounts"])
def test_the_workbook_has_the_cards_start_and_recalculates_to_the_same_totals(rule, tmp_path):
    table = towns()
    analysis = analysed(table, f'Cases per People = 0.00004 {rule} if Coast is "West"\nnever above 0.00007')
    export_model(analysis.state.scoring_model(), analysis, path := tmp_path / "towns.xlsx")
    book = openpyxl.load_workbook(path)
    starts = [next(row[1] for row in book[name].values if row[0] == "Start") for name in ("Card", "Rules")]
    assert (book["Rules"]["A1"].value, starts) == ("Cases per 100,000 People: the formula", ["4", 4])
    rates = np.where(table.Coast == "West", 7e-5, 4e-5)
    for book in (stored_results(path), recalculate(path)["towns"]):
        rows = pd.DataFrame(columns_of(book))
        expected = np.column_stack([1e5 * rates, rates, rates * table.People])
        assert rows[["predicted rate per 100,000", "rate", "prediction"]].to_numpy() == pytest.approx(expected)


def test_a_cut_off_goes_by_the_totals_wherever_it_is_spoken_of(small):
    table, analysis = towns(), small.then(state := replace(small.state, decision=CutOff(30.5)), "Selected")
    rates, style = np.where(table.Coast == "West", 8e-5, 4e-5), state.setup.style(PLAIN)
    is_taken = (rates * table.People >= 30.5).tolist()
    lead = findings_of(analysis, review(state), None, style).lead
    assert f"holds {sum(is_taken)} of the 300 rows of towns.csv: rows with a prediction of at least 30.5." in lead
    assert ["selects it" in consequence_words(state, row, rate, style) for row, rate in enumerate(rates)] == is_taken
