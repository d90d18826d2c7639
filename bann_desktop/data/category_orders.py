"""The order of a column's categories: proposing one, and checking the user's orders and directions against a table."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bann_desktop.data.markers import is_marker
from bann_desktop.model.dates import MONTHS, WEEKDAYS
from bann_desktop.model.knowledge import Knowledge
from bann_desktop.model.table import Column, Kind, Table, fold
from bann_desktop.model.words import listed, quoted
from bann_desktop.support.errors import UserError

MOST_ORDERED_LEVELS = 200
_LEVELS_SHOWN = 8

_FEWEST_SURE = 3  # Two categories read as well without an order.

# Each scale runs from low to high. Words that share a step are joined by a slash.
_SURE_SCALES = (
    "terrible/awful, very poor/very bad, poor/bad, fair, below average, average/typical/ok/okay/satisfactory, "
    "above average, good, very good, great, excellent, very excellent, outstanding/exceptional",
    "none, lowest, very low, low, medium low, medium/med/mid/middle/moderate/normal/average, medium high, high, "
    "very high, highest/critical/urgent/extreme",
    "strongly disagree, disagree, somewhat disagree/slightly disagree, neutral/undecided/neither/"
    "neither agree nor disagree, somewhat agree/slightly agree, agree, strongly agree",
    "extremely dissatisfied, very dissatisfied/very unsatisfied, dissatisfied/unsatisfied, somewhat dissatisfied, "
    "neutral/neither satisfied nor dissatisfied, somewhat satisfied, satisfied, very satisfied, extremely satisfied",
    "very unlikely, unlikely, somewhat unlikely, neutral, somewhat likely, likely, very likely, extremely likely",
    "never, rarely/seldom, occasionally, sometimes, often/frequently, very often, usually, always",
    "never, yearly/annually, quarterly, monthly, weekly, daily",
    "not at all/not, not very/not too/not so, slightly/a little/a bit, somewhat, moderately/fairly, quite/pretty, "
    "very/a lot/a great deal, extremely/completely",
    "none, minimal, mild/minor/slight, moderate, major/serious, severe, very severe, critical",
    "xxs, xs/extra small/tiny, s/small, m/medium, l/large/big, xl/extra large/very large/huge, xxl/2xl, xxxl/3xl",
    "much worse, worse, somewhat worse, same/the same/about the same/unchanged, somewhat better, better, much better",
    "bronze, silver, gold, platinum, diamond",
    "beginner/novice, intermediate, advanced, expert",
)
_LIKELY_SCALES = (
    "none, primary/elementary, secondary/high school, some college, associate/college, bachelor/bachelors/bachelor's/"
    "undergraduate, master/masters/master's/graduate/postgraduate, phd/doctor/doctorate",
    "intern/trainee, entry, junior, mid/middle, senior, lead, principal/manager, director, executive",
    "poor, fair, good, very good, premium/superior, excellent, ideal/perfect",
    "free, basic, standard, plus, premium/pro, enterprise",
    "first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth",
    "zero/none, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve",
    "i, ii, iii, iv, v, vi, vii, viii, ix, x",
    "d, c, cc, ccc, b, bb, bbb, a, aa, aaa",
    "spring, summer, autumn/fall, winter",
    *(", ".join(f"{name}/{name[:3]}".lower() for name in names) for names in (MONTHS, WEEKDAYS)),
)

# A hyphen is a minus only where it cannot be the dash of a range, as it is in "25-29" and "25 - 29".
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w\s])-|^-|(?<=to )-|(?<=, )-)?(?P<digits>\d+(?:[,.' ]\d{3}(?!\d))*)(?:[.,](?P<fraction>\d+))?"
    r"\+?\s*(?P<unit>k\b|m\b|bn\b|million|min|hour|day|week|month|year|yr)?"
)
# Multiples, and spans of time in days.
_UNITS = {"k": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9}
_UNITS |= {"min": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 365 / 12, "year": 365, "yr": 365}
_BELOW = re.compile(r"[<≤]|\b(under|below|less|fewer|younger|up to|at most)\b")
_ABOVE = re.compile(r"[>≥+]|\b(over|above|more|older|plus|at least|and up)\b")


def checked_knowledge(knowledge: Knowledge, table: Table) -> Knowledge:
    """The same, with levels as the table spells them, or a UserError."""
    orders = {name: _checked_order(table[name], levels) for name, levels in knowledge.orders.items()}
    for name in knowledge.directions:
        if table[name].kind is Kind.CATEGORY and name not in orders:
            raise UserError(f'"{name}" holds categories, which have no up or down. Give them an order first.')
    return Knowledge(dict(knowledge.directions), orders)


def fitting_knowledge(knowledge: Knowledge, table: Table) -> Knowledge:
    """As much of it as makes sense for this table."""
    categories = {column.name for column in table if column.kind is Kind.CATEGORY}
    present = {name: _present(table[name], levels) for name, levels in knowledge.orders.items() if name in categories}
    orders = {name: levels for name, levels in present.items() if len(levels) > 1}
    directions = {
        name: direction
        for name, direction in knowledge.directions.items()
        if name in table and (name in orders or name not in categories)
    }
    return Knowledge(directions, orders)


def _present(column: Column, levels: Sequence[str]) -> tuple[str, ...]:
    """Those of `levels` that the column has, as it spells them."""
    return tuple(column.levels[column.level_codes[key]] for key in map(fold, levels) if key in column.level_codes)


def _checked_order(column: Column, levels: Sequence[str]) -> tuple[str, ...]:
    if column.kind is not Kind.CATEGORY:
        raise UserError(f'"{column.name}" holds {column.kind}s, which are in order already. Only categories need one.')
    if not 2 <= len(levels) <= MOST_ORDERED_LEVELS:
        raise UserError(f'An order for "{column.name}" needs from 2 to {MOST_ORDERED_LEVELS} of its categories.')
    seen: set[str] = set()
    for level in levels:
        if fold(level) not in column.level_codes:
            shown = listed(quoted(column.levels[:_LEVELS_SHOWN]))
            raise UserError(f'"{column.name}" is never "{level}". Its categories include {shown}.')
        if fold(level) in seen:
            raise UserError(f'"{level}" comes twice in the order of "{column.name}".')
        seen.add(fold(level))
    return _present(column, levels)


@dataclass(frozen=True)
class Proposal:
    levels: tuple[str, ...]  # The lowest first. Those like "Unknown" have no place.
    is_sure: bool  # Nobody would order them otherwise.
    unplaced: tuple[str, ...] = ()  # The last of `levels`, whose words are not on the scale that the others are on.


def proposed_order(column: Column) -> Proposal | None:
    if column.kind is not Kind.CATEGORY or not 2 <= len(column.levels) <= MOST_ORDERED_LEVELS:
        return None
    on_scales = [
        proposal
        for scales, is_sure in ((_SURE_SCALES, True), (_LIKELY_SCALES, False))
        for scale in scales
        if (proposal := _on_scale(column.levels, scale, is_sure))
    ]
    proposals = filter(None, (*on_scales, _by_numbers(column.levels)))
    return max(proposals, key=lambda one: (one.is_sure, len(one.levels), -len(one.unplaced)), default=None)


def sure_orders(table: Table) -> dict[str, tuple[str, ...]]:
    proposals = {column.name: proposed_order(column) for column in table}
    return {name: proposal.levels for name, proposal in proposals.items() if proposal and proposal.is_sure}


def order_to_edit(column: Column, knowledge: Knowledge) -> Proposal:
    """The column's present order, or else the proposed one, or else its categories from A to Z."""
    if column.name in knowledge.orders:
        return Proposal(knowledge.orders[column.name], is_sure=True)
    return proposed_order(column) or Proposal(column.levels, is_sure=False)


def _on_scale(levels: Sequence[str], scale: str, is_sure: bool) -> Proposal | None:
    """A scale must know most of the levels. Any others follow, for the user to place."""
    steps = {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("/")}
    keys = _keys(levels)
    places = {level: steps[key] for level in levels for key in keys[level] if key in steps}
    others = [level for level in levels if level not in places and not is_marker(level)]
    if len(places) < 2 or len(others) >= len(places):
        return None
    has_ties = len(set(places.values())) < len(places)
    is_sure = is_sure and not others and not has_ties and len(places) >= _FEWEST_SURE
    return Proposal((*sorted(places, key=places.__getitem__), *others), is_sure, tuple(others))


def _keys(levels: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each level's words without those that all share, as "very anxious" is "very"; and then with them."""
    words = {level: re.findall(r"[^\s_.-]+", fold(level)) for level in levels}
    shared = set.intersection(*[set(own) for level, own in words.items() if not is_marker(level)] or [set()])
    return {
        level: (" ".join(word for word in own if word not in shared), " ".join(own)) for level, own in words.items()
    }


def _by_numbers(levels: Sequence[str]) -> Proposal | None:
    """Sure for bands that do not overlap, such as <25, 25-29 and 30+. "Zone 1" and "Zone 2" are only proposed."""
    bands = {level: band for level in levels if (band := _band(level))}
    if len(bands) < 2 or not all(level in bands or is_marker(level) for level in levels):
        return None
    ordered = sorted(bands, key=bands.__getitem__)
    spans = [bands[level] for level in ordered]
    wide = sum(low < high for low, high in spans)
    follow_on = all(
        low <= high <= next_low and low < next_high for (low, high), (next_low, next_high) in pairwise(spans)
    )
    has_open_end = math.isinf(spans[0][0]) or math.isinf(spans[-1][1])
    are_bands = follow_on and (wide > len(spans) / 2 or has_open_end)
    return Proposal(tuple(ordered), are_bands and len(spans) >= _FEWEST_SURE)


def _band(level: str) -> tuple[float, float] | None:
    """The lowest and highest number that a label stands for."""
    text = fold(level).replace("−", "-")
    found = list(_NUMBER.finditer(text))
    if not 1 <= len(found) <= 2:
        return None
    last_unit = found[-1]["unit"]
    numbers = [_value(one, one["unit"] or last_unit) for one in found]  # "1-2 years" gives its unit once.
    if len(numbers) == 2:
        low, high = numbers
        return (low if low <= high else _value(found[0], None)), high  # In "500-2k", the unit is not shared.
    if _BELOW.search(text):
        return -math.inf, numbers[0]
    return numbers[0], math.inf if _ABOVE.search(text) else numbers[0]


def _value(found: re.Match[str], unit: str | None) -> float:
    size = float(re.sub(r"\D", "", found["digits"]) + "." + (found["fraction"] or "0"))
    return (-size if found["minus"] else size) * _UNITS.get(unit or "", 1)
