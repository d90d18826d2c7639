"""The names of months and weekdays in many languages, from Unicode's CLDR."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import Any

from bann_desktop.bundled import resource

_SHORTEST = 3  # Any start of a month's name with this many letters stands for it.
_WINDOWS_NAMES = {"de": {"mrz": 3}}  # Excel writes this one, which CLDR does not have.
_WIDESPREAD = frozenset({"en", "de", "fr", "es", "it", "pt", "nl"})


def is_weekday(name: str) -> bool:
    return _plain(name) in _weekdays()


def is_month(name: str) -> bool:
    return _plain(name) in _months()


def is_widely_known(name: str) -> bool:
    return not _WIDESPREAD.isdisjoint(_months()[_plain(name)])


def month_numbers(names: Collection[str]) -> dict[str, int]:
    """From 1. The language that knows most of the names decides: listopad is October in Croatia, but not in Poland."""
    meanings = {name: _months()[_plain(name)] for name in names}
    languages = sorted(_calendars(), key=lambda language: -sum(language in known for known in meanings.values()))
    return {name: known[min(known, key=languages.index)] for name, known in meanings.items()}


@cache
def _calendars() -> dict[str, Any]:
    """By language, the commonest first."""
    return dict(json.loads(resource("cldr/calendars.json").read_text(encoding="utf-8")))


@cache
def _weekdays() -> frozenset[str]:
    names = {_plain(name) for calendar in _calendars().values() for name in calendar["weekdays"]}
    return frozenset(name[:length] for name in names for length in range(2, len(name) + 1))


@cache
def _months() -> dict[str, dict[str, int]]:
    """For each name, the month that it means in each language where it means just one."""
    months: dict[str, dict[str, int]] = defaultdict(dict)
    for language, calendar in _calendars().items():
        whole = {_plain(name): number for number, names in enumerate(calendar["months"], 1) for name in names}
        starts = defaultdict(set)
        for name, number in whole.items():
            for length in range(_SHORTEST, len(name)):
                starts[name[:length]].add(number)
        clear = {start: numbers.pop() for start, numbers in starts.items() if len(numbers) == 1}
        for name, number in (clear | whole | _WINDOWS_NAMES.get(language, {})).items():
            months[name][language] = number
    return dict(months)


def _plain(name: str) -> str:
    """Without capitals or accents, which are often left off."""
    letters = unicodedata.normalize("NFKD", name.casefold()).replace("ı", "i").replace("ł", "l")
    return "".join(filter(str.isalpha, letters))
