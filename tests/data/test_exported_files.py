"""What survey tools, statistics offices, consoles and ledgers put in a file."""

from datetime import date, datetime, time, timedelta

import pytest

from bann_desktop.data.loaded import ReadSettings
from bann_desktop.data.reader import read_again
from bann_desktop.model.table import Kind, Notation
from tests.data.tables import as_typed, cells, column_of, contents, read, read_column, said, workbook

HEADER = "Farm,Cows,Milk\n"
ROWS = [f"{('Elm', 'Oak', 'Ash')[row % 3]},{7 + row * 5 % 23},{40 + row * 13 % 31}.5\n" for row in range(18)]
BODY = "".join(ROWS)
CLEAN = contents(read(HEADER + BODY))


def reasons(loaded):
    return {row: run.reason for run in loaded.left_out for row in run.rows if run.reason != "blank row"}


@pytest.mark.parametrize(
    "under",
    [
        'Which farm?,How many cows?,How much milk?\n"{""Id"":""Q1""}","{""Id"":""Q2""}","{""Id"":""Q3""}"\n',
        "Unit,Head,Litres\nKind,Stock,Flow\nCount,18,18\nSeries,A1X,A2Y\n",
    ],
)
def test_rows_that_describe_the_columns_are_left_out(under):
    loaded = read(HEADER + under + BODY)
    assert contents(loaded) == CLEAN
    assert reasons(loaded) == dict.fromkeys(range(2, 2 + under.count("\n")), "about the columns")


def test_a_row_of_strangers_among_categories_is_no_respondent():
    answers = "".join(f"{100 + row},{'Yes' if row % 3 else 'No'},{'Tea' if row % 2 else 'Milk'}\n" for row in range(20))
    loaded = read("Who,Cyclist,Drink\n,Response,Response\n" + answers)
    assert (loaded.table.names, loaded.table["Cyclist"].levels) == (("Who", "Cyclist", "Drink"), ("No", "Yes"))


def test_a_survey_s_choices_under_one_question_join_the_header():
    answers = "".join(f"{100 + row},{'Bus' * (row % 2)},{'Train' * (row % 3 > 0)}\n" for row in range(20))
    loaded = read("Who,Travels by,\n,Bus,Train\n" + answers)
    assert (loaded.table.names, loaded.table.rows) == (("Who", "Travels by Bus", "Travels by Train"), 20)


@pytest.mark.parametrize(
    "facts",
    ["Code,IHYQ\nPrefix,\nUnit,%\nReleased,28-03-2024\nNotes,\n", "Type,Original\n\nSource,Bank\nSeries,FIRM1\n"],
)
def test_gaps_among_the_facts_about_a_series_do_not_move_the_header(facts):
    loaded = read("Title,Growth\n" + facts + "".join(f"{2000 + row} Q1,{row % 5}.5\n" for row in range(24)))
    assert (loaded.table.names, loaded.table.rows) == (("Title", "Growth"), 24)


def test_a_logger_s_line_that_is_wider_than_the_table_is_no_header():
    assert contents(read("TOA5,Barn,CR1000,Std,Hourly\n" + HEADER + BODY)) == CLEAN


def test_years_with_marks_are_names():
    rows = "".join(f"Land {row},{row}.5,{row}.25\n" for row in range(9))
    assert read("Country,2019 [YR2019],2020 (p)\n" + rows).table.names == ("Country", "2019 [YR2019]", "2020 (p)")


@pytest.mark.parametrize("foot", ["TRAILER,20\n", "\n2025-04-01 09:05,,,Page 1 of 1\n"])
def test_a_nearly_empty_last_row_that_fits_no_column_is_left_out(foot):
    rows = "".join(f"2025-01-{day:02},{'NS'[day % 2]},{day % 7},{day % 5}.5\n" for day in range(1, 21))
    assert read("Day,Barn,Cows,Milk\n" + rows + foot).table.rows == 20


def test_a_last_row_with_a_new_category_and_no_figures_is_data():
    rows = "".join(f"x{number},{'AB'[number % 2]},{number},{number % 5}\n" for number in range(12))
    assert read("id,city,a,b\n" + rows + "x99,C,,\n").table["city"].levels == ("A", "B", "C")


def test_names_in_angle_brackets_are_not_a_web_page():
    rows = "".join(f"ACME {day} {day + 0.5}\n" for day in range(12))
    assert read("<TICKER> <DAY> <CLOSE>\n" + rows).table.names == ("<TICKER>", "<DAY>", "<CLOSE>")


def test_the_only_cell_of_a_heading_names_no_column():
    lines = ["," + HEADER, "North,,,\n", *("," + row for row in ROWS[:9]), "South,,,\n", *("," + r for r in ROWS[9:])]
    assert contents(read("".join(lines))) == CLEAN


def test_facts_that_are_numbers_are_known_by_their_labels():
    facts = [["Unit", "Index", "Tonnes"], ["Source", "Survey", "Customs"], ["Base", 2015, 2015], ["Count", 12, 12]]
    series = [[date(2020, month, 1), 90.5 + month, 7 * month] for month in range(1, 13)]
    loaded = read(workbook({"S": [[None, "Prices", "Imports"], *facts, *series]}))
    assert (loaded.table.names[1:], loaded.table.rows) == (("Prices", "Imports"), 12)


@pytest.mark.parametrize("first", ["Yew,pending,pending\n", "Yew,12,unknown\n", "Elm,sold,ill\n"])
def test_an_odd_first_row_of_a_long_table_is_data(first):
    assert read(HEADER + first + BODY).table.rows == len(ROWS) + 1


@pytest.mark.parametrize("indent", ["", ","])
def test_headings_of_blocks_are_left_out(indent):
    lines = [HEADER, "North,,\n", *ROWS[:9], "South,,\n", *ROWS[9:]]
    loaded = read("".join(indent + line for line in lines))
    assert (contents(loaded), reasons(loaded)) == (CLEAN, {2: "heading", 12: "heading"})


@pytest.mark.parametrize("lone", ["Elm,,\n", "Yew,,\n"])
def test_one_farm_with_no_figures_is_no_heading(lone):
    assert read("".join([HEADER, *ROWS[:9], lone, *ROWS[9:]])).table.rows == len(ROWS) + 1


@pytest.mark.parametrize("foot", ["\n2025-02-03,,\n", "03/02/2025 14:05\n", "3 Feb 2025,Page 1\n", "\n1\n"])
def test_a_print_date_is_left_out(foot):
    assert contents(read(HEADER + BODY + foot)) == CLEAN


def test_a_last_date_with_no_figures_yet_is_data():
    days = "".join(f"2025-01-{day:02},{day % 7},{day % 5}.5\n" for day in range(1, 20))
    assert read("Day,Cows,Milk\n" + days + "2025-01-20,,\n").table.rows == 20


def test_any_row_can_be_left_out_or_brought_back():
    loaded = read(HEADER + BODY + f"Total,{sum(CLEAN['Cows'])},{sum(CLEAN['Milk'])}\n")
    assert reasons(loaded) == {20: "total"}
    changed = read_again(loaded, loaded.asked.keeping([20, 99]).dropping([2, 3]))
    assert cells(changed.table["Farm"]) == [*CLEAN["Farm"][2:], "Total"] == as_typed(changed)[0]
    assert reasons(changed) == {2: "your choice", 3: "your choice"}
    assert read_again(changed, changed.asked.keeping([2, 3])).table.rows == len(ROWS) + 1


def test_a_row_that_was_taken_into_the_header_can_be_brought_back():
    text = HEADER + "Yew,sold,ill\n" + BODY
    assert read(text).used.header_rows == 2
    loaded = read(text, kept_rows=frozenset({2}))
    assert (loaded.table.names, loaded.table.rows) == (tuple(CLEAN), len(ROWS) + 1)


def test_reading_again_shares_the_columns_that_did_not_change():
    loaded = read(HEADER + BODY)
    again = read_again(loaded, ReadSettings(kinds={"Cows": Kind.CATEGORY}))
    assert [again.table[name] is loaded.table[name] for name in CLEAN] == [True, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "Farm name   Cows  Milk\n----------- ---- -----\nBig Elm       12  40.5\nOak                9.5\n\n(2 rows)\n",
        "Farm name   Cows  Milk\nBig Elm       12  40.5\nOak                9.5\n",
        "Herd report for the spring\n\nFarm name    Cows   Milk\nBig Elm      12     40.5\nOak                 9.5\n",
        "Farm name   Cows  Milk\n---------     --  ----\nBig Elm       12  40.5\nOak                9.5\n",
        " Farm name | Cows | Milk\n-----------+------+-----\n Big Elm   |   12 | 40.5\n Oak       |      |  9.5\n",
        "| Farm name | Cows | Milk |\n|:--|--:|:-:|\n| Big Elm | 12 | 40.5 |\n| Oak | | 9.5 |\n",
        "┌───────────┬──────┬──────┐\n│ Farm name │ Cows │ Milk │\n├───────────┼──────┼──────┤\n"
        "│ Big Elm   │   12 │ 40.5 │\n│ Oak       │      │  9.5 │\n└───────────┴──────┴──────┘\n",
        "+-----------+------+------+\n| Farm name | Cows | Milk |\n+-----------+------+------+\n"
        "| Big Elm   |   12 | 40.5 |\n| Oak       |      |  9.5 |\n+-----------+------+------+\n",
    ],
)
def test_columns_that_line_up(text):
    assert contents(read(text)) == {"Farm name": ["Big Elm", "Oak"], "Cows": [12, None], "Milk": [40.5, 9.5]}


@pytest.mark.parametrize(
    ("above", "below"), [("", "```"), ("```\n", "```\n"), ("```csv\r\n", "```\r\n"), ("~~~\n", "~~~")]
)
@pytest.mark.parametrize(
    "text",
    [
        HEADER + BODY,
        "| Farm name | Cows |\n|---|---|\n| Big Elm | 12 |\n| Oak | 3 |\n",
        "Farm name   Cows  Milk\nBig Elm       12  40.5\nOak                9.5\n",
        "Farm Cows\nElm 12\nOak 3\n",
        "Farm\nBig Elm\nOak\n",
        "Milk\n1,5\n2,5\n3,25\n",
    ],
)
def test_markdown_fences_are_no_rows(text, above, below):
    fenced, plain = read(above + text + below), read(text)
    assert (contents(fenced), as_typed(fenced), fenced.notices) == (contents(plain), as_typed(plain), plain.notices)
    assert (fenced.left_out[-1].reason, fenced.left_out[-1].text) == ("ruled line", below.strip())


def test_backticks_within_a_row_are_data():
    loaded = read('Note,Cows\n"Run:\n```\nmilk\n```",12\n```,3\n')
    assert contents(loaded) == {"Note": ["Run:\n```\nmilk\n```", "```"], "Cows": [12, 3]}


@pytest.mark.parametrize(
    ("texts", "numbers", "words"),
    [
        (["$56.7M", "$43.7K", "$1.2bn", "$900"], [56.7e6, 43_700, 1.2e9, 900], "short form"),
        (["12K", "3M", "850"], [12_000, 3e6, 850], "short form"),
        (["2.5T", "310.5B"], [2.5e12, 310.5e9], "short form"),
        (["12.50+", "7.25-"], [12.5, -7.25], None),
        (["92.5p", "22.25r", "3.5ᴱ", "4.5"], [92.5, 22.25, 3.5, 4.5], "marks"),
        (["1.2m", "300k"], [1.2e6, 300_000], "short form"),
        (["2,5 Mio. €", "800 Tsd. €"], [2.5e6, 800_000], "short form"),
        (["1.75m", "1.8 m"], [1.75, 1.8], 'unit "m"'),
        (["273.15 K", "300 K"], [273.15, 300], 'unit "K"'),
        (["12.50 CR", "7.25 DR"], [12.5, -7.25], "debits"),
        (["12.50CR", "7.25"], [-12.5, 7.25], "credits"),
        (["12.50", "7.25 Dr"], [12.5, -7.25], "debits"),
        (["92.5 e", "22.2 bp", "3.5*", "4.5 (r)", "5.5 [note 2]", ": c"], [92.5, 22.2, 3.5, 4.5, 5.5, None], "marks"),
        (["Ł1,200.50", "-Ł3.25"], [1200.5, -3.25], '"Ł"'),
        (["Â£5", "Â£7"], [5, 7], '"Â£"'),
        (["5 Ђ", "7 Ђ"], [5, 7], '"Ђ"'),
        (["₿5", "₿7"], [5, 7], None),
    ],
)
def test_amounts_with_letters_and_marks(texts, numbers, words):
    values, notices = column_of(texts)
    assert values == numbers
    assert words in notices if words else not notices


@pytest.mark.parametrize(
    "texts",
    [
        ["12B", "14B", "3B"],
        ["12A", "12B", "4K"],
        ["А12", "Б13"],
        ["≤5", "≤7"],
        ["PRO-12", "PRO-13"],
        ["T1-20", "T2-30"],
        ["12D", "14D"],
        ["2.0T", "1.8T"],
        ["12,50 H", "7,25 H"],
        ["1980s", "1990s"],
        ["2dr", "4dr"],
        ["£" * 30, "££"],
    ],
)
def test_codes_are_not_taken_for_amounts_or_times(texts):
    assert column_of(texts)[0] == texts


@pytest.mark.parametrize(
    ("texts", "seconds", "notation"),
    [
        (["33:36:16", "0:05:00", "-1:00:00", "0"], [120_976, 300, -3600, 0], Notation.DURATION),
        (["1:30", "0:45"], [5400, 2700], Notation.DURATION),
        (["59:30", "1:02:03"], [3570, 3723], Notation.DURATION),
        (["1:23.45", "0:59.9"], [83.45, 59.9], Notation.DURATION),
        (["1h 30m", "45 min", "2 hours", "1m 5s"], [5400, 2700, 7200, 65], Notation.DURATION),
        (["1.5h", "2h", "1 hour and 5 minutes", "2 Std. 1 Min."], [5400, 7200, 3900, 7260], Notation.DURATION),
        (["+0:12.5", "+1:02.25"], [12.5, 62.25], Notation.DURATION),
        (["09:30:00+01:00", "17:05:30+01"], [34_200, 61_530], Notation.TIME_OF_DAY),
        (["1 day, 2:03:04", "0 days 00:00:05", "PT1H30M", "1.00:00:01"], [93_784, 5, 5400, 86_401], Notation.DURATION),
        (["09:30", "17:05:30", "NA"], [34_200, 61_530, None], Notation.TIME_OF_DAY),
        (["12:15 AM", "1 pm", "9.30 a.m."], [900, 46_800, 34_200], Notation.TIME_OF_DAY),
    ],
)
def test_durations_and_times_of_day_are_seconds(texts, seconds, notation):
    loaded = read_column(texts)
    assert (contents(loaded)["Value"], loaded.formats["Value"].notation) == (seconds, notation)


def test_a_workbook_s_times_and_durations():
    rows = [["Start", "Took"], [time(8, 30), timedelta(hours=30, seconds=1.5)], [time(17), timedelta(minutes=5)]]
    assert contents(read(workbook({"S": rows}))) == {"Start": [30_600, 61_200], "Took": [108_001.5, 300]}


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        *(
            (text, "2018-07-01")
            for text in ("2018 Q3", "2018Q3", "Q3 2018", "Q3-18", "3Q18", "Q3'18", "2018-H2", "T3 2018")
        ),
        *((text, "2020-12-28") for text in ("2020-W53", "2020W53", "KW 53/2020", "Week 53, 2020")),
        ("2020M3", "2020-03-01"),
        ("mar/22", "2022-03-01"),
        ("20250307T174514Z", "2025-03-07 17:45:14"),
        ("2025-03-07 17:45:14 America/New_York", "2025-03-07 17:45:14"),
        ("2021-W01-3", "2021-01-06"),
        ("2025/03/07 5:45:14 PM GMT+1", "2025-03-07 17:45:14"),
        ("2025-03-07 17:45:14 +0530 IST", "2025-03-07 17:45:14"),
        ("Fri Mar 07 2025 17:45:14 GMT-0500 (EST)", "2025-03-07 17:45:14"),
        ("Fri Mar  7 17:45:14 CET 2025", "2025-03-07 17:45:14"),
        ("24 października 2024 r.", "2024-10-24"),
        ("5 мая 2024 г.", "2024-05-05"),
        ("2024. március 5.", "2024-03-05"),
        ("5. maaliskuuta 2024", "2024-03-05"),
        ("12 Ağustos 2024", "2024-08-12"),
        ("mardi 5 mars 2024", "2024-03-05"),
        ("Mar 5 2024", "2024-03-05"),
        ("05-Mrz-24", "2024-03-05"),
    ],
)
def test_periods_offsets_and_other_languages(text, moment):
    assert column_of([text])[0] == [moment]


def test_a_column_s_other_months_tell_its_language():
    assert column_of(["5 listopada 2024", "5 stycznia 2024"])[0][0] == "2024-11-05"
    assert column_of(["5. listopada 2024", "5. siječnja 2024"])[0][0] == "2024-10-05"


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["2007-08", "2008-09", "2009-10"], "financial year"),
        (["2010/11", "2011/12", "2012/13", "2013/14"], "financial year"),
        (["Jan-29", "Jan-30", "Jan-31", "Feb-01", "Feb-02"], "day with no year"),
    ],
)
def test_what_only_looks_like_months_stays_text(texts, words):
    values, notices = column_of(texts)
    assert values == texts
    assert words in notices


def test_real_months_are_dates():
    assert column_of(["2007-07", "2007-08", "2007-09"])[0][1] == "2007-08-01"
    assert column_of(["Nov-23", "Dec-23", "Jan-24", "Feb-24"])[0][2] == "2024-01-01"


@pytest.mark.parametrize(
    ("name", "years", "read_as"),
    [
        ("Date of birth", ["47", "98"], [1947, 1998]),
        ("Joined", ["44", "49", "53", "71", "95", "03"], [1944, 1949, 1953, 1971, 1995, 2003]),
        ("Due", ["24", "35", "48", "55"], [2024, 2035, 2048, 2055]),
        ("Sold", ["98", "05", "24"], [1998, 2005, 2024]),
    ],
)
def test_two_digit_years(name, years, read_as):
    assert [int(day[:4]) for day in column_of([f"23/07/{year}" for year in years], name=name)[0]] == read_as


def test_dates_that_lost_their_format_or_hold_a_zero():
    days = [date(2024, 3, 25), 45377, 11449, time(0), time(0), 0]
    loaded = read(workbook({"S": [["When", "n"], *([day, 1] for day in days)]}))
    assert contents(loaded)["When"] == ["2024-03-25", "2024-03-26", "1931-05-06", None, None, None]
    assert "3 cells that could not be read as a date" in said(loaded)
    assert column_of(["25/03/2024", "00/01/1900", "0000-00-00"])[0] == ["2024-03-25", None, None]


def test_a_midnight_that_falls_a_hair_short_is_on_its_own_day():
    loaded = read(workbook({"S": [["When", "n"], [datetime(2024, 3, 24, 23, 59, 59, 999_000), 1]]}))
    assert contents(loaded)["When"] == ["2024-03-25"]


@pytest.mark.parametrize(
    ("trained", "one"),
    [
        (["59:30", "1:02:03"], "59:30"),
        (["1.2m", "300k"], "1.2m"),
        (["12.50CR", "7.25"], "12.50CR"),
        ([f"23/07/{year}" for year in (44, 49, 53, 71, 95)], "23/07/44"),
    ],
)
def test_a_file_of_one_row_is_read_as_the_whole_column_was(trained, one):
    loaded = read_column(trained)
    assert column_of([one], known=loaded.formats)[0] == contents(loaded)["Value"][:1]
