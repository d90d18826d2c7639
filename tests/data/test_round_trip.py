"""A table saved in any mixture of habits reads back as itself; and no text breaks the reader."""

import csv
import io
import random
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bann_desktop.data.checks import check_table
from bann_desktop.data.reader import read_cells
from bann_desktop.support.errors import UserError
from tests.data.tables import as_typed, contents, read, workbook

LEVELS = ["Café", "NA", "None", "North, upper", 'The "Bay"', "a;b", "Two\nlines", "Total care"]
DATE_LAYOUTS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y"]
MARKS = [(".", ""), (".", ","), (",", "."), (",", ""), (",", "\u00a0"), (".", "'")]


def make_table(rng):
    rows = range(rng.randint(8, 40))
    columns = {
        "Région": [rng.choice(LEVELS) for _ in rows],
        "Code": ["0042", *(f"{rng.randrange(3000):04}" for _ in rows[1:])],
        "Day": [date(2024, 1, 25), *(date(2023, 1, 1) + timedelta(rng.randrange(700)) for _ in rows[1:])],
        "Units": [rng.randrange(30_000) for _ in rows],
        "Share": [rng.randrange(-300, 1500) / 1000 if rng.random() > 0.1 else None for _ in rows],
        "Profit": [rng.randrange(-(10**6), 10**8) / 100 for _ in rows],
    }
    chosen = {"Units", "Profit", *rng.sample(sorted(columns), rng.randint(3, 6))}
    return {name: columns[name] for name in rng.sample(sorted(chosen), len(chosen))}


def make_writer(rng):
    """How one person writes each cell."""
    (decimal, group), layout = rng.choice(MARKS), rng.choice(DATE_LAYOUTS)
    money, negative = rng.choice(["{}", "${}", "{} €"]), rng.choice(["-{}", "({})", "{}-"])
    blank, pad, percent = rng.choice(["", "N/A", "#DIV/0!", "-"]), rng.choice(["", " "]), rng.random() < 0.5

    def digits(number, places):
        return f"{number:,.{places}f}".translate(str.maketrans({",": group, ".": decimal}))

    def write(name, value):
        if value is None:
            return blank
        if name == "Profit":
            text = money.format(digits(abs(value), 2))
            return negative.format(text) if value < 0 else text
        if name == "Share":
            return digits(100 * value, 1) + "%" if percent else digits(value, 3)
        return digits(value, 0) if name == "Units" else value.strftime(layout) if name == "Day" else value

    return lambda name, value: pad + write(name, value) + pad


def lay_out(rng, table, write):
    rows = [[write(*cell) for cell in zip(table, row, strict=True)] for row in zip(*table.values(), strict=True)]
    if rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows)), [])
    if rng.random() < 0.5:
        total = [write(name, round(sum(table[name]), 2)) if name in ("Units", "Profit") else "" for name in table]
        total[total.index("")] = rng.choice(["Total", "GRAND TOTAL", ""])
        rows += [[]] * rng.randint(0, 1) + [total]
    above = rng.choice([[], [["Sales, by region"]], [["Sales"], ["Printed:", "2024-05-01"], []]])
    below = rng.choice([[], [[], ["Unaudited"]], [["Source: the ledger; 2024"]]])
    rows = [*above, list(table), *rows, *below]
    if rng.random() < 0.5:
        indent = [""] * rng.randint(0, 2)
        rows = [indent + row + [""] * (len(table) - len(row)) for row in rows]
    return rows


def save(rng, table):
    form = rng.choice(["text", "text", "text", "workbook", "workbook of text"])
    rows = lay_out(rng, table, (lambda name, value: value) if form == "workbook" else make_writer(rng))
    if form != "text":
        return workbook({"About": [["Read the next sheet"]], "Data": rows})
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",;\t|"), quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])).writerows(
        rows
    )
    saved = text.getvalue().replace("\r\n", rng.choice(["\r\n", "\n", "\r"]))
    return saved.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


@pytest.mark.parametrize("seed", range(150))
def test_a_saved_table_reads_back(seed):
    rng = random.Random(seed)
    table = make_table(rng)
    loaded = read(save(rng, table))
    assert contents(loaded) == {
        name: list(map(str, cells)) if name == "Day" else cells for name, cells in table.items()
    }
    assert not loaded.unreadable


@pytest.mark.parametrize("encoding", ["cp1252", "cp1250", "cp1251"])
@pytest.mark.parametrize("sign", ["", " €"])
def test_thousands_after_a_no_break_space_are_numbers_though_no_word_shows_the_encoding(encoding, sign):
    text = f"Item;Price\na;12\u00a0500,50{sign}\nb;3\u00a0162,00{sign}\nc;119,00{sign}\n"
    assert contents(read(text.encode(encoding)))["Price"] == [12500.5, 3162, 119]


PIECES = [
    *',,,;\t\n\n\n\r" ',
    "a",
    "b",
    "1",
    "2024",
    "0.5",
    "1,234",
    "Total",
    "Mean",
    "NA",
    "3/4/2025",
    "é",
    "#",
    "---",
    "kg",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=60))
def test_any_text_is_read_or_refused_and_every_row_is_accounted_for(pieces):
    try:
        loaded = read("".join(pieces))
    except UserError:
        return
    check_table(loaded.table, None)
    assert read_cells(loaded).names == loaded.table.names
    assert {len(cells) for cells in as_typed(loaded)} == {loaded.table.rows}
