import numpy as np
import pytest

from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.project.scoring.matching import MissingColumnsError
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.scoring.scored_view import cautions, summary
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import Progress
from tests.export.shops import FORMULA, NAMES, shop_model, shop_rows, source_of

HEADER = "Week;Region;Floor area;Staff\n"


def score(text, model=None, **options):
    return score_source(model or shop_model(), Source("next.csv", text.encode()), **options)


def score_rows(rows):
    return score_source(shop_model(), source_of([NAMES, *rows]))


def cells(column):
    return [column.cell(row) for row in range(len(column))]


def test_columns_match_whatever_their_order_case_or_spacing():
    scored = score("staff,FLOOR_AREA, region ,Extra,week\n8,130.25,south,x,2024-04-08\n1,50,NORTH,y,2024-05-06\n")
    assert scored.predictions.tolist() == [156, 75]
    assert scored.matched.names["Floor area"] == "FLOOR_AREA"
    assert (scored.errors, scored.covered, cautions(scored)) == (None, None, [])


def test_training_settles_what_one_row_leaves_ambiguous():
    scored = score(HEADER + "03/04/2024;South;120,750;1\n")
    assert scored.matched.inputs["Floor area"].cell(0) == 120.75
    assert scored.predictions.tolist() == [150]  # April, and not March.


def test_a_missing_column_is_named_and_can_be_pointed_to():
    text = "Week;Region;Floor areas m2;Staff;Other\n03/04/2024;South;120,750;1;x\n"
    with pytest.raises(MissingColumnsError, match='no column called "Floor area"') as raised:
        score(text)
    assert (raised.value.missing, raised.value.available) == (("Floor area",), ("Floor areas m2", "Other"))
    assert raised.value.suggestions == {"Floor area": "Floor areas m2"}
    assert score(text, renames={"Floor area": "Floor areas m2"}).predictions.tolist() == [150]
    with pytest.raises(UserError, match='no column called "Size"'):
        score(text, renames={"Floor area": "Size"})


def test_one_column_never_stands_for_two():
    model = ScoringModel.bare(parse_formula("y = 0 + 1 if [a b] > 0 + 2 if A_B > 0"))
    with pytest.raises(MissingColumnsError) as raised:
        score("A_B,c\n1,1\n", model)
    assert raised.value.missing == ("a b",)
    assert score("A_B,a b\n1,0\n", model, renames={"a b": "A_B", "A_B": "a b"}).predictions.tolist() == [1]


def test_a_column_that_only_resembles_the_target_keeps_its_own_kind():
    model = ScoringModel.bare(parse_formula('Total_Sales = 0 + 1 if [total sales] is "high"'))
    scored = score("total sales,c\nhigh,1\nlow,2\n", model)
    assert (scored.predictions.tolist(), scored.errors) == ([1, 0], None)


def test_titles_and_totals_are_left_out_and_reported():
    rows = [[f"0{day}/05/2024", "South", 100, 2] for day in range(1, 7)]
    scored = score_source(shop_model(), source_of([["Plan for May"], [], NAMES[:4], *rows, ["Total", "", 600, 12]]))
    assert scored.rows == 6
    assert "title" in summary(scored)[1]
    assert "total" in summary(scored)[1]


def test_each_row_gets_its_own_warnings():
    lines = ["South;100;2", "West;100;2", "west;900;2", "Moon;big;2", "South;100;"]
    warnings = score(HEADER + "".join(f"03/06/2031;{line}\n" for line in lines)).warnings
    assert cells(warnings.column) == [
        None,  # Only the month of the date is read, so a later year is nothing new.
        "new category: Region",
        "out of range: Floor area; new category: Region",
        "unreadable cell: Floor area; new category: Region",
        "unexpected blank: Staff",
    ]
    assert warnings.flagged["new category: Region"].tolist() == [False, True, True, True, False]
    assert '"Region" has a new category in 3 rows: "West" and "Moon".' in " ".join(warnings.messages)


def test_ranges_cover_the_share_they_claim_for_low_and_high_predictions_alike():
    scored = score_rows(shop_rows(8000, seed=1))
    low, high = scored.ranges
    inside = (low <= scored.actual) & (scored.actual <= high)
    assert "about 90% fall in their range" in summary(scored)[1]
    assert scored.covered == inside.mean() == pytest.approx(0.9, abs=0.025)
    for rows in (scored.predictions < 100, scored.predictions > 130):
        assert inside[rows].mean() == pytest.approx(0.9, abs=0.05)
    assert scored.errors.typical_miss == pytest.approx(scored.model.promised.typical_miss, rel=0.1)
    assert not any(drift.warning for drift in scored.drift)


def test_a_change_of_units_is_noticed():
    scored = score_rows(shop_rows(60, seed=1, area_unit=10.76))
    drift = scored.drift[0]
    assert [drift.number for drift in scored.drift] == [1, 3, 4, 5]
    assert (drift.then, drift.now) == (pytest.approx(0.33, abs=0.03), 1)
    assert 'in "Floor area". Unless you expect that, check that it is in the same units' in drift.warning
    assert drift.warning.endswith("now holds for all.")
    assert drift.warning in cautions(scored)


def test_a_file_of_one_month_raises_no_alarm_about_the_month():
    scored = score_rows([["08/04/2025", *row[1:]] for row in shop_rows(200, seed=1)])
    assert (scored.drift[2].now, scored.drift[2].warning) == (1, "")


def test_the_error_now_stands_beside_the_error_promised():
    rows = shop_rows(100, seed=1, lift=50)
    rows[0][-1], rows[1][-1] = "", "pending"
    scored = score_rows(rows)
    assert (scored.rows, scored.errors.rows) == (100, 98)
    assert scored.errors.bias == pytest.approx(-50, abs=5)
    assert "held-out rows in training" in summary(scored)[-1]
    assert "predictions run low" in cautions(scored)[0]


def test_a_target_that_is_not_filled_in_yet_does_no_harm():
    scored = score_rows([[*row[:-1], "later"] for row in shop_rows(5, seed=1)])
    assert (scored.rows, scored.errors, scored.covered) == (5, None, None)


def test_a_yes_no_target_is_judged_as_one_and_zero_and_has_no_range():
    loaded = read_table(source_of([["x", "Left"], *([x, "Yes" if x > 49 else "No"] for x in range(100))]))
    formula = parse_formula('(Left is "Yes") = 0.1 + 0.8 if x > 49')
    model = State(Setup.of(loaded)).with_formula(formula).scoring_model()
    scored = score("x,Left\n60,yes \n10,YES\n20,no\n30,\n40,maybe\n", model)
    np.testing.assert_array_equal(scored.actual, [1, 1, 0, np.nan, np.nan])
    assert scored.ranges is None
    assert "estimated rate" in " ".join(summary(scored))


def test_a_text_formula_gives_predictions_only():
    scored = score(HEADER + "2024-04-08;South;130;8\n2024-04-08;South;wide;8\n", ScoringModel.bare(FORMULA))
    assert (scored.added.names, scored.predictions.tolist(), scored.drift) == (("prediction",), [156, 110], ())
    assert list(scored.warnings.flagged) == ["unreadable cell: Floor area"]


def test_a_formula_without_rules_scores_any_file():
    loaded = read_table(source_of([NAMES, *shop_rows(100, seed=0)]))
    scored = score("a,b\n1,2\n3,4\n", State(Setup.of(loaded)).with_formula(parse_formula("Sales = 7")).scoring_model())
    assert (scored.predictions.tolist(), cells(scored.reasons[0])) == ([7, 7], [None, None])


def test_a_model_with_no_rows_held_out_says_why_it_has_no_ranges():
    setup = Setup.of(read_table(source_of([NAMES, *shop_rows(100, seed=0)]))).with_plan(None)
    scored = score(HEADER + "03/04/2024;South;100;1\n", State(setup).with_formula(FORMULA).scoring_model())
    assert "prediction_low" not in scored.added
    assert "no rows were held out" in summary(scored)[-1]


def test_scoring_can_be_stopped():
    with pytest.raises(CancelledError):
        score(HEADER + "03/04/2024;South;120;1\n", progress=Progress(cancelled=lambda: True))


@pytest.mark.parametrize("places", [[0], [29], [0, 1], [0, 9, 19], [28, 29]], ids=str)
@pytest.mark.parametrize("sparse", ["Ann Lee{},,,", "Maria de la Cruz y Lopez{},,,", ",,West{},", "Ann{},n/a,,"])
def test_a_row_with_little_in_it_is_scored_in_its_place(sparse, places):
    lines = [f"Name{row} Smith,{20 + row},{['North', 'South'][row % 2]},{row % 4}" for row in range(30)]
    lines = [sparse.format(row) if row in places else line for row, line in enumerate(lines)]
    text = "\n".join(["Applicant,Age,Region,Children", *lines, "", "Applications received in May"])
    scored = score(text, ScoringModel.bare(parse_formula("y = 1 + 1 * Age")))
    assert scored.predictions.tolist() == [1 if row in places else 21 + row for row in range(30)]
