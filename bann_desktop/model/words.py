"""Rules, and what an edit did to them, in plain words to be read aloud."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import assert_never

import numpy as np

from bann_desktop.model.conditions import AllOf, Always, Between, Blank, Condition, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import MONTHS, date_text
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import MINUS, PLAIN, NumberStyle, singular
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.slopes import DOUBLING, Slope
from bann_desktop.model.table import Column, Kind, Table, fold

_NUMBER_SIGNS = {">": "over", ">=": "at least", "<": "under", "<=": "at most"}
_DATE_SIGNS = {">": "after", ">=": "on or after", "<": "before", "<=": "on or before"}
_QUARTERS = [tuple(MONTHS[first : first + 3]) for first in range(0, len(MONTHS), 3)]
_SHORTEST_RUN = 3  # Fewer neighbouring levels are quicker said one by one.


_TIME_UNITS = "seconds|minutes|hours|days|weeks|months|years"
_LEADING_UNIT = re.compile(rf"({_TIME_UNITS})(?= |$)", re.IGNORECASE)  # "Months as customer"
_STATED_UNIT = re.compile(rf"(?:[ _]in[ _]|\()({_TIME_UNITS})\)?$", re.IGNORECASE)  # "Age in days", "Age (days)"
_CALENDAR_YEARS = range(1700, 2201)
_SMALL_COUNTS = range(21)

# These are usually sums of money, which are as small as counts when they are given in thousands or millions.
_MONEY = {"assets", "charges", "costs", "debts", "fees", "payments", "profits", "revenues", "sales", "wages"}
# After one of these, the last word is not what the column counts: "Sales in stores".
_LINKS = {"as", "by", "for", "in", "of", "per", "to"}


def quoted(names: Iterable[str]) -> list[str]:
    return [f'"{name}"' for name in names]


def listed(items: Sequence[str], joint: str = "and") -> str:
    """`a, b and c`. Items that have commas of their own are set apart by semicolons."""
    if len(items) > 1 and any(", " in item for item in items):
        return f"{'; '.join(items[:-1])}; {joint} {items[-1]}"
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def some_listed(items: Sequence[str], most: int) -> str:
    """`a, b and 7 more`, in at most so many parts."""
    return listed(items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"])


def start_words(formula: Formula, style: NumberStyle = PLAIN) -> str:
    return formula.scale.start_words(formula.start, style)


def start_sentence(formula: Formula, style: NumberStyle = PLAIN) -> str:
    """What follows the start, and tells how the rules combine."""
    if not formula.active_rules:
        return "There are no rules, so every row gets this."
    outcome = formula.outcome.said(style)
    return formula.words.after_start.format(title=outcome.title, phrase=outcome.phrase)


def bounds_words(formula: Formula, style: NumberStyle = PLAIN) -> str:
    """`never below 1 or above 5`, for a formula that has bounds."""
    return formula.bounds.words(formula.scale.prediction_style(style).exact)


def bounds_sentence(formula: Formula, style: NumberStyle = PLAIN) -> str:
    return f"The prediction is {bounds_words(formula, style)}." if formula.bounds else ""


def stand_ins_words(formula: Formula, style: NumberStyle = PLAIN) -> str:
    """`1,500 for Area and no for Garden`"""

    def said(name: str, value: float) -> str:
        answers = {0.0: "no", 1.0: "yes"} if style.wording(name).is_flag else {}
        return f"{answers.get(value) or value_words(name, value, False, style)} for {style.name(name)}"

    return listed([said(name, value) for name, value in formula.active_stand_ins.items()])


def stand_ins_sentence(formula: Formula, style: NumberStyle = PLAIN) -> str:
    return f"A blank counts as {stand_ins_words(formula, style)}." if formula.active_stand_ins else ""


def closing_lines(formula: Formula, style: NumberStyle = PLAIN) -> dict[str, str]:
    """What a card says after the rules, by its heading."""
    lines = {"Blanks": f"count as {stand_ins_words(formula, style)}"} if formula.active_stand_ins else {}
    return lines | ({"Bounds": bounds_words(formula, style)} if formula.bounds else {})


def rule_words(rule: Rule, style: NumberStyle = PLAIN) -> str:
    return f"{amount_words(rule, style)} {words_after_amount(rule.shape, style)}"


def whole_rule_words(rule: Rule, style: NumberStyle = PLAIN) -> str:
    return f"{whole_amount_words(rule, style)} {words_after_amount(rule.shape, style)}"


def whole_amount_words(rule: Rule, style: NumberStyle = PLAIN) -> str:
    """With the points of every answer, in their order, and not just of the one in view."""
    return f"{' / '.join(map(style.signed, rule.by_answer))} points" if rule.others else amount_words(rule, style)


def amount_words(rule: Rule, style: NumberStyle = PLAIN) -> str:
    """`+41,000`, or for a lookup, `−48 to +61`."""
    low, high, scale = min(rule.amounts), max(rule.amounts), rule.scale
    low, high = (low, high)[:: scale.shown_sign(style)]
    return (f"{scale.amount_figure(low, style)} to " if low != high else "") + scale.amount_words(high, style)


def words_after_amount(shape: Shape, style: NumberStyle = PLAIN) -> str:
    return f"if {shape_words(shape, style)}" if shape.is_step else shape_words(shape, style)


def shape_words(shape: Shape, style: NumberStyle = PLAIN) -> str:
    """`Area is over 1850`, or `for each unit that bmi is above 30, if smoker is yes`."""
    condition = condition_words(shape.condition, style)
    if shape.is_step:
        return condition
    clauses = (
        slope_words(shape.slope, style) if shape.slope else "",
        f"depending on {style.name(shape.lookup.column)}" if shape.lookup else "",
        condition and f"if {condition}",
    )
    return ", ".join(filter(None, clauses))


def slope_words(slope: Slope, style: NumberStyle = PLAIN, *, named: bool = True) -> str:
    """`for each 100 that Area is above 500, up to 3000`, `for each Fireplace, up to 2`.

    Unless `named`, it is said under a heading that has already given its column and where it stops.
    """
    unit, name = unit_words(slope, style), style.name(slope.column)
    needs_name = named and not _counted(slope, style)
    if slope.origin is None:
        return f"for each {unit}" + (f" of {name}" if needs_name else "")
    cuts = slope.cuts if named else slope.cuts[:1]
    origin, *end = cut_words(slope.column, cuts, slope.is_date, style, briefly=not slope.doubles)
    if slope.doubles:
        stretch = f"of {name}, from" if named else "from"
        return f"for each {unit} {stretch} {origin}" + (f" to {end[0]}" if end else "")
    is_time = slope.is_date or counts_calendar_years(slope)
    past, short_of = ("after", "before") if is_time else ("above", "below")
    # With no end and no "above 0", it would read like a plain product, which also counts values below 0.
    is_bounded = bool(end) or not named
    if slope.rises and slope.origin == 0 and is_bounded and not is_time:
        is_said = fold(name) == fold(style.for_column(slope.column).unit)  # As in "for each child".
        counting = f" of {name}" if needs_name and not is_said else ""
    else:
        counting = f"{f' that {name} is' if needs_name else ''} {past if slope.rises else short_of} {origin}"
    onward = "up to" if slope.rises else "back to" if is_time else "down to"
    return f"for each {unit}{counting}" + (f", {onward} {end[0]}" if end else "")


def unit_words(slope: Slope, style: NumberStyle = PLAIN) -> str:
    """What follows "for each": `100`, `unit`, `year`, `10 days` or `Fireplace`."""
    if slope.period or slope.doubles:
        return slope.period or DOUBLING
    size = cut_words(slope.column, (*slope.cuts, slope.unit), False, style)[-1]
    numbers = style.for_column(slope.column)
    if numbers.notation or numbers.unit:
        is_one_word = slope.unit == 1 and numbers.unit != numbers.brief.unit and numbers.unit != "%"
        return numbers.one_unit if is_one_word else size
    if thing := _counted(slope, style):
        return thing if slope.unit == 1 else f"{size} {style.name(slope.column)}"
    if noun := time_unit(slope):
        return noun if slope.unit == 1 else f"{size} {noun}s"
    return "unit" if size == "1" else size


def overlap_words(formula: Formula, rule: Rule) -> str:
    """`(on top of rule 2)`, for a step partway along a slope, which could be taken to replace the slope there."""
    if not rule.shape.is_step or len(rule.columns) > 1:
        return ""
    cuts = np.array([cut for part in rule.shape.parts for cut in part.cuts], dtype=np.float64)
    for number, other in formula.numbered_rules:
        if other.slope and other.columns == rule.columns and other.slope.distance_at(cuts).any():
            return f"(on top of rule {number})"
    return ""


def condition_words(condition: Condition, style: NumberStyle = PLAIN) -> str:
    match condition:
        case Threshold(column) | Between(column):
            return f"{style.name(column)} is {flag_words(column, condition, style) or _range_words(condition, style)}"
        case OneOf(column, (level,), negated=False) if fold(level) == fold(f"no {column}"):
            return f"there is no {style.name(column)}"
        case OneOf(column, part=part):
            name = style.name(column)
            if condition.levels in _QUARTERS and part and not condition.negated:
                return f"{name} is in Q{_QUARTERS.index(condition.levels) + 1} ({levels_words(condition, style)})"
            subject = name if part is None or fold(name) == part else f"the {part} of {name}"
            return f"{subject} is {levels_words(condition, style)}"
        case Blank(column, negated):
            return f"{style.name(column)} is {'not ' if negated else ''}blank"
        case WeightedSum(terms, value=value):
            return f"{terms_words(terms, style)} is {sign_words(condition.sign)} {style.threshold(value)}"
        case AllOf((Threshold() as first, Threshold() as second)) if first.column == second.column:
            return f"{style.name(first.column)} is {_range_words(first, style)} and {_range_words(second, style)}"
        case AllOf() | Always():
            # A comma keeps the end of a list or a range apart from the next test.
            is_long = any(test.pieces > 2 for test in condition.tests[:-1])
            return (", and " if is_long else " and ").join(condition_words(test, style) for test in condition.tests)
        case _:
            assert_never(condition)


def flag_words(column: str, condition: Condition, style: NumberStyle) -> str:
    """`yes` or `no`, for a condition that tells the two values of a 0/1 column apart; otherwise nothing."""
    if not style.wording(column).is_flag or any(part.needs is Kind.DATE for part in condition.parts):
        return ""
    for_no, for_yes = condition.holds(Table.of(Column.of_numbers(column, np.arange(2))))
    return "" if for_no == for_yes else "yes" if for_yes else "no"


def sign_words(sign: str, is_date: bool = False) -> str:
    return (_DATE_SIGNS if is_date else _NUMBER_SIGNS)[sign]


def value_words(column: str, value: float, is_date: bool, style: NumberStyle = PLAIN) -> str:
    """A value that a rule names."""
    return cut_words(column, [value], is_date, style)[0]


def cut_words(
    column: str, cuts: Sequence[float], is_date: bool, style: NumberStyle = PLAIN, *, briefly: bool = False
) -> list[str]:
    """The ends of one range, which take thousands marks together or not at all. A unit in words is said once."""
    numbers = style.for_column(column).for_size(max(map(abs, cuts)))
    styles = [*[numbers.brief] * (len(cuts) - 1), numbers.brief if briefly else numbers]
    return [date_text(cut) if is_date else one.exact(cut) for cut, one in zip(cuts, styles, strict=True)]


def levels_words(test: OneOf, style: NumberStyle = PLAIN) -> str:
    """`oil or gas`. Neighbours in an order are said as a run: `Good or higher`, `June to August`."""
    order = test.part.levels if test.part else style.wording(test.column).order
    named = set(map(fold, test.levels))
    places = [place for place, level in enumerate(order) if fold(level) in named]
    denial = "not " if test.negated else ""
    if len(places) == len(named) and 1 < len(places) < len(order):
        run = _run(places, len(order), wraps=test.part is not None)
        # Among single letters, "G or higher" would be heard as the alphabet's order, whichever way the grades go.
        has_a_top = test.part is None and not all(len(level) == 1 and level.isalpha() for level in order)
        if run and has_a_top and run[-1] == len(order) - 1:
            return f"lower than {order[run[0]]}" if test.negated else f"{order[run[0]]} or higher"
        if run and has_a_top and run[0] == 0:
            return f"higher than {order[run[-1]]}" if test.negated else f"{order[run[-1]]} or lower"
        if len(run) >= _SHORTEST_RUN:
            return f"{denial}from {order[run[0]]} to {order[run[-1]]}"
    # A level such as "No internet" is quoted, or its first word would be heard as part of the sentence.
    return denial + listed([f"“{one}”" if fold(one).startswith(("no ", "not ")) else one for one in test.levels], "or")


def terms_words(terms: Sequence[Term], style: NumberStyle = PLAIN) -> str:
    """The left side of a weighted sum: `0.6 × Age + Rooms`."""
    text = ""
    for term in terms:
        subject = style.name(term.column) if term.test is None else f"(1 if {condition_words(term.test, style)})"
        product = subject if abs(term.weight) == 1 else f"{style.threshold(abs(term.weight))} × {subject}"
        sign = MINUS if term.weight < 0 else "+"
        text += f" {sign} {product}" if text else sign.removeprefix("+") + product
    return text


def trade_off(condition: WeightedSum, style: NumberStyle = PLAIN) -> str:
    """How the terms of a sum trade against each other: `10 more of Age counts as much as 6 more of Income.`"""
    numbers = [term for term in condition.terms if term.level is None and term.weight]
    if not numbers:
        return ""
    yardstick = min(numbers, key=lambda term: abs(abs(term.weight) - 1))
    others = [term for term in condition.terms if term is not yardstick and term.weight]
    return " ".join(_trade(term, yardstick, style) for term in others)


def _trade(term: Term, yardstick: Term, style: NumberStyle) -> str:
    worth = term.weight / yardstick.weight
    if term.test is None:
        step = 1.0  # The least power of ten that is worth at least one of the yardstick.
        while abs(worth) * step < 1 and step < 1e15:
            step *= 10
        cause, worth = f"{style.exact(step)} more of {style.name(term.column)}", worth * step
    else:
        cause = f"That {condition_words(term.test, style)}"
    size = style.rounded(abs(worth), 4)
    return f"{cause} counts as much as {size} {'more' if worth > 0 else 'less'} of {style.name(yardstick.column)}."


def _run(places: list[int], length: int, wraps: bool) -> list[int]:
    """The places in order, if they are neighbours; otherwise nothing. Where it `wraps`, December is beside January."""
    firsts = [place for place in places if ((place - 1) % length if wraps else place - 1) not in places]
    return [(firsts[0] + step) % length for step in range(len(places))] if len(firsts) == 1 else []


def _counted(slope: Slope, style: NumberStyle) -> str:
    """The thing that its column counts, unless it has a unit of another kind."""
    numbers = style.for_column(slope.column)
    if slope.is_date or numbers.notation or numbers.unit:
        return ""
    return counted_thing(replace(slope, column=style.name(slope.column)))


def _range_words(test: Threshold | Between, style: NumberStyle) -> str:
    first, *second = cut_words(test.column, test.cuts, test.is_date, style)
    if isinstance(test, Between):
        return first if test.low == test.high else f"from {first} to {second[0]}"
    if (test.sign, test.value) == ("<=", 0) and not test.is_date:
        return f"{first} or less"  # Most such columns are never negative, and "at most 0" would puzzle.
    return f"{sign_words(test.sign, test.is_date)} {first}"


def counted_thing(slope: Slope) -> str:
    """The singular of a name that is itself what is counted: `Garage space`, or `Month as customer`."""
    name = slope.column
    if unit := _LEADING_UNIT.match(name):
        return unit[0][:-1] + name[unit.end() :]
    *before, last = name.split(" ")
    is_small_count = bool(slope.cuts) and all(cut in _SMALL_COUNTS for cut in slope.cuts)
    if not is_small_count or _LINKS.intersection(word.lower() for word in before):
        return ""
    one = "" if last.lower() in _MONEY else singular(last)
    return " ".join([*before, one]) if one else ""


def time_unit(slope: Slope) -> str:
    """`day` for `Age in days`, and `year` for `Year built`."""
    if unit := _STATED_UNIT.search(slope.column):
        return unit[1][:-1].lower()
    return "year" if counts_calendar_years(slope) else ""


def counts_calendar_years(slope: Slope) -> bool:
    """The name alone does not show it: `Spend last year` is money. So both ends must look like years too."""
    is_named_so = "year" in re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", slope.column).lower())
    is_told = slope.is_closed or (bool(slope.cuts) and fold(slope.column) == "year")
    return is_named_so and is_told and all(cut in _CALENDAR_YEARS for cut in slope.cuts)


def describe_change(old: Formula, new: Formula, style: NumberStyle = PLAIN) -> str:
    if old.bounds != new.bounds and (old.start, old.rules) == (new.start, new.rules):
        return f"Set the bounds: {bounds_words(new, style)}" if new.bounds else "Removed the bounds"
    if old.stand_ins != new.stand_ins and (old.start, old.rules) == (new.start, new.rules):
        names = sorted({name for name, _ in {*old.stand_ins} ^ {*new.stand_ins}})
        return f"Changed what a blank counts as in {listed([*map(style.name, names)])}"
    was, now = Counter(old.rules), Counter(new.rules)  # A formula may have the same rule twice.
    gone, come = list((was - now).elements()), list((now - was).elements())
    if len(come) == 1 and not gone:
        return f"Added {whole_rule_words(come[0], style)}"
    if len(gone) == 1 and not come:
        return f"Deleted {whole_rule_words(gone[0], style)}"
    changed = [(before, after) for before, after in zip(old.rules, new.rules, strict=False) if before != after]
    if len(old.rules) == len(new.rules) and len(changed) == 1:
        return _describe_rule_change(*changed[0], style)
    if old.rules == new.rules and old.scale is new.scale and old.starts != new.starts:
        views = zip(old.by_answer, new.by_answer, strict=False)
        old, new = next((pair for pair in views if pair[0].start != pair[1].start), (old, new))
        return f"Changed the start from {start_words(old, style)} to {start_words(new, style)}"
    if old.rules == new.rules:
        return "Rewrote the formula"
    if not gone and not come:
        return "Put the rules in another order"
    return f"Rewrote the formula: {style.count(len(gone), 'rule')} out, {style.count(len(come), 'rule')} in"


def _describe_rule_change(old: Rule, new: Rule, style: NumberStyle) -> str:
    words = shape_words(old.shape, style)
    unfitted = [rule.with_shape(rule.shape.unfitted(rule.scale)) for rule in (old, new)]
    if old.lookup != new.lookup and unfitted[0] == unfitted[1]:
        return f"Changed the amounts of “{words}”"
    if old.with_amounts(new.by_answer, new.place) == new and old.by_answer != new.by_answer:
        amounts = next(pair for pair in zip(old.by_answer, new.by_answer, strict=True) if pair[0] != pair[1])
        before, after = (new.scale.amount_words(amount, style) for amount in amounts)
        return f"Changed the amount of “{words}” from {before} to {after}"
    if replace(old, locked=new.locked) == new:
        return f"{'Locked' if new.locked else 'Unlocked'} “{words}”"
    if replace(old, enabled=new.enabled) == new:
        return f"Switched {'on' if new.enabled else 'off'} “{words}”"
    if replace(old, name=new.name) == new:
        return f"Named “{words}” as “{new.name}”" if new.name else f"Removed the name of “{words}”"
    if replace(old, condition=new.condition, slope=new.slope) == new:
        return f"Changed “{words}” to “{shape_words(new.shape, style)}”"
    return f"Replaced “{rule_words(old, style)}” with “{rule_words(new, style)}”"
