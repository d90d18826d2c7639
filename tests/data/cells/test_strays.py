"""A column is of the kind that nearly all its real values have, and the rest are blanks that are counted and named."""

from datetime import timedelta

import pytest

from bann_desktop.model.table import ColumnFormat, Kind
from tests.data.tables import as_typed, column_of, contents, read, read_column, said, workbook

AMOUNTS = [11 + 37 * row % 290 for row in range(30)]
DAYS = [f"{2021 + row % 3}-{1 + row % 11:02}-{2 + row % 27:02}" for row in range(30)]


def format_of(texts):
    return read_column(texts).formats["Value"]


@pytest.mark.parametrize("count", [2, 12, 200])
@pytest.mark.parametrize(
    ("real", "stand_in"),
    [
        *((DAYS, text) for text in ("Invalid date", "0001-01-01", "1900-01-01", "1899-12-30", "1970-01-01")),
        *((DAYS, text) for text in ("9999-12-31", "9999-09-09", "2099-12-31 23:59:59")),
        *((AMOUNTS, text) for text in ("on request", "<5", "-999", "-99.9")),
    ],
)
def test_one_repeated_stand_in_is_blank_however_common(real, stand_in, count):
    values, notices = column_of([*real, *[stand_in] * count])
    assert values == [*real, *[None] * count]
    assert f"{count} cells" in notices
    assert f'"{stand_in}" in row 32' in notices


@pytest.mark.parametrize("codes", [[99, 99], [97, 98, 99], [666, 666], [777, 888, 999, 999]])
def test_a_surveys_codes_beside_a_short_scale_are_blanks(codes):
    answers = [1, 2, 3, 4, 5] * 6
    values, notices = column_of([*answers, *codes])
    assert values == [*answers, *[None] * len(codes)]
    assert f"{len(codes)} cells" in notices


def test_a_stand_in_among_times_and_among_packed_dates():
    assert column_of([f"1:{row}:00" for row in range(10, 20)] + ["did not finish"] * 9)[0][9:11] == [4740, None]
    packed = [day.replace("-", "") for day in DAYS]
    assert column_of([*packed, *["99991231"] * 40], name="End date")[0] == [*DAYS, *[None] * 40]


@pytest.mark.parametrize(
    "values",
    [
        [*DAYS, "2019-01-01", "2019-01-01"],
        [*DAYS, "1961-04-12", "1961-04-12"],
        ["1958-01-01", "1973-01-01", "1995-01-01", "2004-05-01"] * 3,
        ["1700-01-01", "1900-01-01", "1950-01-01", "1960-01-01"] * 3,
        [*AMOUNTS, 99, -99, -99],
        [*AMOUNTS, -98, -99, -99],
        [*AMOUNTS, 999, 999],
        [9, 19, 29, 49, 999] * 6,
        [*range(1, 6), 99] + [*range(1, 6)] * 4,
        [0.5, 1.5, 2.25, 99] * 6,
    ],
)
def test_far_values_that_may_be_real_are_kept(values):
    assert column_of(values) == (values, "")


def test_scoring_takes_the_stand_ins_of_training_and_no_others():
    assert column_of(["9999-12-31"], known={"Value": format_of([*DAYS, "9999-12-31"])})[0] == [None]
    assert column_of([*DAYS, "9999-12-31"], known={"Value": ColumnFormat(Kind.DATE)})[0][-1] == "9999-12-31"


@pytest.mark.parametrize(
    "texts",
    [
        [*"23456789JQKA"] * 4,
        ["0"] * 50 + ["a", "b", "c"],
        ["1", "2", "other"] * 9,
        [*"23456", *["yes"] * 9] * 4,
        ["1 - Yes"] * 40 + ["0 - No"] * 3,
        ["1 - Poor", "2 - Fair", "3 - Good"] * 5,
        ["12 High Street", "7 Mill Lane", "3 The Green", "9"],
        [*map(str, range(10_001, 10_050)), "02134"],
        [f"{month:02}" for month in range(1, 13)],
    ],
)
def test_categories_that_hold_numbers_stay_categories(texts):
    assert column_of(texts)[0] == texts


@pytest.mark.parametrize(
    ("odd", "read_as"),
    [
        (["07"], [7]),
        (["9" * 18], [1e18]),
        (["6 months", "2 years"], [None, None]),
        (["3 dozen"], [None]),
        (["45%"], [45]),
    ],
)
def test_a_few_odd_cells_leave_amounts_amounts(odd, read_as):
    assert column_of([*AMOUNTS, 4, 8, *odd])[0] == [*AMOUNTS, 4, 8, *read_as]


def test_a_weight_in_another_unit_is_not_taken_as_it_stands():
    values, notices = column_of([*(f"{amount} kg" for amount in AMOUNTS), "900 g", "12"])
    assert values == [*AMOUNTS, None, 12]
    assert '"900 g"' in notices
    trained = {"Value": format_of(["5 kg", "7 kg"])}
    assert column_of(["900 g", "800 g", "4 grams", "2 KG"], known=trained)[0] == [None, None, None, 2]


def test_an_amount_in_another_currency_is_not_taken_as_it_stands():
    assert column_of(["$5", "USD 6", "US$7", "8", "€9", "£3", "4 EUR"])[0] == [5, 6, 7, 8, None, None, None]
    trained = {"Value": format_of(["£5", "£7"])}
    assert column_of(["$5", "$6", "7 GBP", "8"], known=trained)[0] == [None, None, 7, 8]
    assert column_of(["Ł5", "Ł6"], known=trained)[0] == [5, 6]


@pytest.mark.parametrize("after", [" km/l", "mg/dL", " bhp", " miles per gallon", " [1 - 12345]", " (9-400)", " ± 2.5"])
def test_a_unit_or_a_margin_after_every_number(after):
    texts = [f"{amount}{after}" for amount in AMOUNTS]
    assert column_of(texts)[0] == AMOUNTS
    assert column_of(texts[:1], known={"Value": format_of(texts)})[0] == AMOUNTS[:1]


def test_words_that_make_a_time_or_a_date_are_no_unit():
    assert column_of(["1 PM", "2 PM"])[0] == [13 * 3600, 14 * 3600]
    assert column_of(["2023 March", "2024 March"])[0] == ["2023-03-01", "2024-03-01"]


@pytest.mark.parametrize("label", ["{} - {}", "{} ({})", "{}={}", "{} {}"])
def test_a_scale_whose_ends_have_words(label):
    texts = [label.format(1, "Very poor"), 2, 3, 4, label.format(5, "Very good")]
    assert column_of(texts * 3)[0] == [1, 2, 3, 4, 5] * 3
    assert column_of(texts[:1], known={"Value": format_of(texts * 3)})[0] == [1]


def test_percentages_typed_with_and_without_the_sign_are_on_one_scale():
    texts = ["20%", "35", "50%", "15"]
    assert column_of(texts)[0] == [20, 35, 50, 15]
    assert column_of(["20%"], known={"Value": format_of(texts)})[0] == [20]
    assert column_of(["20%", "0.35"])[0] == [0.2, 0.35]


@pytest.mark.parametrize("separator", [";", "\t"])
def test_one_file_has_one_decimal_mark(separator):
    text = "Price;Area\n215.000;1.250\n189.500;870\n301.000;1.105\n".replace(";", separator)
    assert contents(read(text)) == {"Price": [215_000, 189_500, 301_000], "Area": [1250, 870, 1105]}


def test_times_of_more_than_a_day_in_a_format_for_hours_and_minutes():
    def formatted(book):
        for cell in book["S"]["B"]:
            cell.number_format = "h:mm"

    days = [0.25, 1, 1.5, 2.75, 59.5, 61.25]
    loaded = read(workbook({"S": [["Job", "Took"], *(["x", length] for length in days)]}, formatted))
    assert contents(loaded)["Took"] == [timedelta(days=length).total_seconds() for length in days]


PIVOT = "Region,Year,Item,Sold\nEast,2023,a,1\n,,b,2\n,2024,a,3\n,,b,4\nWest,2023,a,5\n,,b,6\n,,c,7\n"


def test_labels_that_are_written_once_for_each_group_are_filled_down():
    loaded = read(PIVOT)
    assert contents(loaded)["Region"] == ["East"] * 4 + ["West"] * 3
    assert contents(loaded)["Year"] == [2023, 2023, 2024, 2024, 2023, 2023, 2023]
    assert '"Region" is written once' in said(loaded)
    assert as_typed(loaded)[0][:2] == ["East", ""]


@pytest.mark.parametrize(("items", "second"), [("aababab", "lost"), ("abcdefg", "lost"), ("abcdabc", "late")])
def test_a_first_column_that_is_merely_sparse_keeps_its_blanks(items, second):
    notes = ["late", "", "", "", second, "", ""]
    text = "Note,Item,Sold\n" + "".join(f"{note},{item},5\n" for note, item in zip(notes, items, strict=True))
    assert contents(read(text))["Note"] == [note or None for note in notes]
