import numpy as np

from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.model import ScoringModel, make_scoring_model
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target


def test_a_model_describes_only_the_columns_in_use():
    y = Column.of_numbers("y", [1, 1, 3, 5, 9, np.nan])
    kind = Column.of_texts("kind", ["a", "a", "A ", "b", "", "b"])
    table = Table.of(Column.of_numbers("x", range(6)), kind, Column.of_texts("secret", "uvwxyz"), y)
    formula = parse_formula('y = 1 + 2 if x > 1 + 1 if kind is "b" + 5 if secret is blank; off')
    model = make_scoring_model(formula, table, {}, Target.of("y", y.values), background=np.arange(4))
    assert list(model.columns) == ["x", "kind"]
    assert (model.columns["x"].low, model.columns["x"].high, model.columns["x"].has_blanks) == (0, 3, False)
    assert (model.columns["kind"].levels, model.columns["kind"].spellings) == (("a", "b"), ("A ",))
    assert (model.rows, model.shares, model.fitted.typical_miss) == (4, (0.5, 0.25), 0.25)


def test_a_bare_model_knows_the_kinds_that_its_rules_need():
    model = ScoringModel.bare(parse_formula("y = 1 + 2 if x > 1 and sold > 2024-01-01 + 1 if floor is blank"))
    assert model.is_bare
    assert {name: form.kind for name, form in model.formats.items()} == {"x": Kind.NUMBER, "sold": Kind.DATE}


def test_rows_that_were_not_fitted_do_not_count_as_seen():
    days = Column.of_dates("day", 86_400 * np.arange(10))
    town = Column.of_texts("town", ["East"] * 9 + ["Moon"])
    formula = parse_formula('y = 1 + 2 if day > 1970-01-03 + 1 if town is "East"')
    target = Target.of("y", np.arange(10.0))
    model = make_scoring_model(formula, Table.of(days, town), {}, target, background=np.arange(7))
    assert (model.columns["day"].high, model.columns["town"].levels) == (6 * 86_400, ("East",))
