"""A file that is split in many runs reads just as it does in one, where no cell is converted early."""

import random

import pytest

from bann_desktop.data.formats import delimited
from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_cells, read_table
from tests.data.tables import as_typed, contents, read

COLUMNS = {
    "whole": lambda rng: str(rng.randrange(-50, 5000)),
    "small": lambda rng: str(rng.randrange(999)),
    "precise": lambda rng: repr(rng.gauss(0, 1) * 10 ** rng.randint(-8, 8)),
    "fixed": lambda rng: f"{rng.uniform(1, 999):.3f}",
    "gaps": lambda rng: rng.choice(["", "NA", "1.5", "22.25"]),
    "town": lambda rng: rng.choice(["Elm", "Öak", '"Ash, upper"', ""]),
    "day": lambda rng: f"2024-03-{rng.randint(1, 28):02}",
}
SURPRISES = [
    *["007", "1.234", '"1,5"', "12.5", "inf", "n/a", "True", "", " 7 ", "$5", "1e999", "12345678901234567890", "-0"],
    *["x" * 20, "é" * 90, '"two\nlines"', '5" pipe', '"open', "1,2"],
]


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,"])
def test_runs_change_nothing(seed, separator, decimal, monkeypatch):
    rng = random.Random(seed)
    names = rng.sample(sorted(COLUMNS), rng.randint(2, 6))
    rows = [[COLUMNS[name](rng).replace(".", decimal) for name in names] for _ in range(300)]
    for _ in range(rng.randint(0, 3)):
        rng.choice(rows[100:])[rng.randrange(len(names))] = rng.choice(SURPRISES)
    for odd in rng.sample([[], [""] * len(names), ["NA"] * len(names), ["7"], names], rng.randint(0, 2)):
        rows.insert(rng.randrange(100, 300), odd)
    text = rng.choice(["\n", "\r\n"]).join(map(separator.join, [names, *rows]))
    whole = read(text)
    monkeypatch.setattr(delimited, "_RUN_BYTES", 1200)
    monkeypatch.setattr(delimited, "_RUN_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(delimited, "_FIRST_RUN_SHARE", 2)
    in_runs = read(text)
    assert contents(in_runs) == contents(whole)
    assert (in_runs.left_out, in_runs.formats) == (whole.left_out, whole.formats)
    assert len(in_runs.notices) == len(whole.notices)  # A notice may quote another cell as its example.
    assert as_typed(in_runs) == as_typed(whole)


@pytest.mark.parametrize(("late", "first"), [("12.5", 1.234), ("12", 1234)])
def test_one_cell_far_down_settles_what_the_marks_above_it_mean(late, first, monkeypatch):
    monkeypatch.setattr(delimited, "_RUN_BYTES", 12_000)
    monkeypatch.setattr(delimited, "_RUN_BYTES_PER_COLUMN", 0)
    cells = ["1.234"] * 400 + [late] + ["1.234"] * 9000
    assert read("\n".join(["a;b", *(f"{cell};x" for cell in cells)])).table["a"].values[0] == first


def test_decimal_commas_are_converted_as_the_runs_are_split(monkeypatch):
    monkeypatch.setattr(delimited, "_RUN_BYTES", 1200)
    monkeypatch.setattr(delimited, "_RUN_BYTES_PER_COLUMN", 0)
    last = delimited.split_cells("t.csv", b"a;b\n" + b"1,25;x\n" * 500, ";").blocks[-1]
    assert set(last.numbers[0]) == {1.25}


def test_amounts_of_any_length_are_correctly_rounded():
    rng = random.Random(0)
    texts = [f"{rng.uniform(1, 10) * 10 ** rng.randint(-9, 9):.{rng.randint(4, 24)}f}" for _ in range(3000)]
    amounts = read("\n".join(["Amount", *(f"${text}" for text in texts)])).table["Amount"]
    assert amounts.values.tolist() == [*map(float, texts)]


def test_typed_cells_come_in_any_order():
    loaded = read_table(Source("t.csv", b"Title\na,b\n1.50,x\n2.50,y\n3.50,z\n"))
    assert list(read_cells(loaded, [2, 0, 2]).columns[0]) == ["3.50", "1.50", "3.50"]
