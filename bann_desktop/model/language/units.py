"""What a slope counts, where its column's name says so. In any doubt there is no answer, and a bare number is said."""

import re

from bann_desktop.model.slopes import Slope

_TIME_UNITS = "seconds|minutes|hours|days|weeks|months|years"
_LEADING_UNIT = re.compile(rf"({_TIME_UNITS})(?= |$)", re.IGNORECASE)  # "Months as customer"
_STATED_UNIT = re.compile(rf"(?:[ _]in[ _]|\()({_TIME_UNITS})\)?$", re.IGNORECASE)  # "Age in days", "Age (days)"
_CALENDAR_YEARS = range(1700, 2201)
_SMALL_COUNTS = range(21)

_IRREGULAR_PLURALS = {"children": "child", "people": "person"}
# A word with one of these endings is no plural ("Status", "Class"), or its singular is not just without the "s".
_DOUBTFUL_ENDINGS = ("as", "is", "os", "ss", "us", "hes", "ies", "ses", "xes", "ics", "ngs")
# These are usually sums of money, which are as small as counts when they are given in thousands or millions.
_MONEY = {"assets", "charges", "costs", "debts", "fees", "payments", "profits", "revenues", "sales", "wages"}
# After one of these, the last word is not what the column counts: "Sales in stores".
_LINKS = {"as", "by", "for", "in", "of", "per", "to"}


def counted_thing(slope: Slope) -> str:
    """The singular of a name that is itself what is counted: `Garage space`, or `Month as customer`."""
    name = slope.column
    if unit := _LEADING_UNIT.match(name):
        return unit[0][:-1] + name[unit.end() :]
    *before, last = name.split(" ")
    is_small_count = bool(slope.cuts) and all(cut in _SMALL_COUNTS for cut in slope.cuts)
    if not is_small_count or _LINKS.intersection(word.lower() for word in before):
        return ""
    singular = _singular(last)
    return " ".join([*before, singular]) if singular else ""


def time_unit(slope: Slope) -> str:
    """`day` for `Age in days`, and `year` for `Year built`."""
    if unit := _STATED_UNIT.search(slope.column):
        return unit[1][:-1].lower()
    return "year" if counts_calendar_years(slope) else ""


def counts_calendar_years(slope: Slope) -> bool:
    """The name alone does not show it: `Spend last year` is money. So both ends must look like years too."""
    is_named_so = "year" in re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", slope.column).lower())
    return is_named_so and slope.is_closed and all(cut in _CALENDAR_YEARS for cut in slope.cuts)


def _singular(word: str) -> str:
    lower = word.lower()
    if lower in _IRREGULAR_PLURALS:
        return word[0] + _IRREGULAR_PLURALS[lower][1:]
    is_plural = re.fullmatch("[a-z]{3,}s", lower) and not lower.endswith(_DOUBTFUL_ENDINGS)
    return word[:-1] if is_plural and lower not in _MONEY else ""
