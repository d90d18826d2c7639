import numpy as np
import pytest

from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.training.certainty import gap
from bann_desktop.training.certainty.gap import measure_gap


def planted(seed, rows=300, apart=0.7):
    """A gap of -1, hidden by six columns that differ between the groups and affect the target in unlike ways."""
    random = np.random.default_rng(seed)
    in_first = random.random(rows) < 0.4
    a, b, c, d, e, f = columns = random.normal(size=(6, rows)) + apart * in_first
    values = 2 * (a > 0.5) + b**2 / 2 + np.exp(c / 2) + d + np.abs(e) + f - in_first + random.normal(size=rows)
    return Table.of(*map(Column.of_numbers, "abcdef", columns)), Target.of("y", values), in_first


def test_the_range_covers_a_planted_gap_that_the_raw_one_hides():
    gaps = [measure_gap(*planted(seed)) for seed in range(80)]
    assert np.mean([found.adjusted.low <= -1 <= found.adjusted.high for found in gaps]) >= 0.88
    assert np.mean([found.raw for found in gaps]) > 1
    assert not any(found.hardly_overlap for found in gaps)


def test_groups_that_the_other_columns_tell_apart():
    assert measure_gap(*planted(0, apart=3)).hardly_overlap
    table, target, in_first = planted(0)
    found = measure_gap(Table.of(*table, Column.of_texts("Title", np.where(in_first, "Ms", "Mr"))), target, in_first)
    assert (found.adjusted, found.most_telling) == (None, "Title")


def test_with_no_other_column_the_gap_is_the_raw_one():
    _, target, in_first = planted(0)
    found = measure_gap(Table((), 300), target, in_first)
    assert found.estimate == pytest.approx(found.raw, rel=0.02)


def test_a_long_table_is_sampled(monkeypatch):
    monkeypatch.setattr(gap, "MOST_ROWS", 1500)
    found = measure_gap(*planted(1, rows=6000))
    assert found.rows_used < 1700
    assert found.estimate == pytest.approx(-1, abs=0.25)
