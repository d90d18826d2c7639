"""The column to predict as numbers, and the rows' weights and exposures; or why a column cannot serve as one.

An *answer* is one value of a column of a few, as text: a level, or a number as a formula prints it.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bann_desktop.data.loaded import LoadedTable
from bann_desktop.data.markers import is_marker
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.table import Column, Kind, Table, fold, match_name
from bann_desktop.model.target import MOST_ANSWERS, OTHER, Positive, Target, answers_in, codes_among, has_answer
from bann_desktop.model.words import listed
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.errors import UserError

FEWEST_ROWS = 8
MOST_OFFERED = 50  # Answers for the user to pick from.
_FEWEST_FOR_AN_ANSWER, _LEAST_SHARE = 5, 0.005  # Rarer ones are pooled.

_YES = frozenset(
    "yes y true t 1 x ja j oui si sí sì sim tak wahr vrai verdadero да 是 pass passed positive won".split()
)
_NO = frozenset("no n false f 0 nein nee non não nie falsch faux falso нет 否 none not negative".split())
_MOST_CODES = 12  # A column with more different numbers is a quantity.
_LEVELS_SHOWN = 4
_LONGEST_QUOTE = 30
_MOST_LEVELS_SIFTED = 2_000
_HEAD = 2_000
_ROWS_NAMED = 6


class TooManyAnswersError(UserError):
    """The user must say which to keep."""


def make_target(
    table: Table, name: str, positive: Positive = None, *, among: Sequence[str] = (), keep_numbers: bool = False
) -> Target:
    """`positive` counts as 1, against all other answers. Of two, None picks the yes, or else the rarer.

    More get a chance each, as do those `among`, of which `positive` is then the one in view. With `keep_numbers` and no
    `positive`, a column of two numbers such as 1 and 2 is predicted as a quantity.
    """
    column = table[match_name(name, table.names) or name]
    if column.blank.all():
        raise UserError(f'"{column.name}" is blank in every row, so there is nothing to learn. Choose another column.')
    if column.kind is Kind.DATE:
        raise UserError(
            f'"{column.name}" holds dates, and only numbers or answers can be predicted. '
            "Calculate a column with a number of days, and predict that."
        )
    if positive is None and not among and column.kind is Kind.CATEGORY and len(_plain_answers(answers_of(column))) > 2:
        among = usual_answers(column)
    if len(among) > 2:
        target = Target.several(column.name, answer_codes(column, among), among)
        if unnamed := [one for one in answers_of(column) if fold(one) not in map(fold, among) and among[-1] != OTHER]:
            raise UserError(
                f'"{column.name}" also has the answer "{unnamed[0]}". List it, or end the list with "{OTHER}".'
            )
        target = target.for_answer(positive) if isinstance(positive, str) and positive in among else target
        return _learnable(target)
    named = tuple(dict.fromkeys(_answer_called(column, one) for one in answers_in(positive) or among[:1]))
    chosen = named if named[1:] else named[0] if named else _default_answer(column, keep_numbers)
    if chosen is None or (column.is_flag and chosen == "1"):
        return _learnable(Target.of(column.name, column.values))
    return _learnable(Target.of(column.name, _read_answers(column, answers_in(chosen)), chosen))


def same_question(table: Table, old: Target) -> Target:
    """Of another table. If that has new answers, they all get a chance again."""
    with suppress(UserError):
        return make_target(table, old.name, old.positive, among=old.among, keep_numbers=True)
    is_several = old.among and old.name in table and len(answers_of(table[old.name])) > 1
    among = usual_answers(table[old.name]) if is_several else ()
    return make_target(table, old.name, None if among else old.positive, among=among, keep_numbers=True)


def usual_answers(column: Column) -> tuple[str, ...]:
    """All its answers, with those that are too rare to learn pooled as the last."""
    counts = answers_of(column)
    fewest = max(_FEWEST_FOR_AN_ANSWER, _LEAST_SHARE * sum(counts.values()))
    common = [answer for answer, count in counts.items() if count >= fewest]
    is_pooled = len(counts) - len(common) > 1 and len(common) > 1
    if len(counts) <= MOST_OFFERED and len(common if is_pooled else counts) + is_pooled <= MOST_ANSWERS:
        return answers_keeping(column, common if is_pooled else list(counts))
    shown = ", ".join(f'"{level[:_LONGEST_QUOTE]}"' for level in list(counts)[:_LEVELS_SHOWN])
    raise TooManyAnswersError(
        f'"{column.name}" holds {len(counts):,} different values, such as {shown}, and a formula can tell at most '
        f"{MOST_ANSWERS} apart. Choose which of them to predict, or another column."
    )


def answers_keeping(column: Column, wanted: Sequence[str]) -> tuple[str, ...]:
    """These answers, the commonest or the lowest first, and then one for all the rest, if there are any."""
    present, kept = answers_of(column), {_answer_called(column, one) for one in wanted}
    answers = [one for one in (sorted(present, key=float) if column.kind is Kind.NUMBER else present) if one in kept]
    if len(kept) < len(present):
        answers = [*(one for one in answers if fold(one) != fold(OTHER)), OTHER]
    if len(answers) > MOST_ANSWERS:
        raise UserError(f"A formula can tell at most {MOST_ANSWERS} answers apart, counting one for all the rest.")
    return tuple(answers)


def answer_codes(column: Column, among: Sequence[str]) -> Ints:
    """A cell such as N/A is no answer."""
    codes = codes_among(column, among)
    if column.kind is Kind.CATEGORY:
        codes[~column.is_one_of([*_level_counts(column), *among])] = -1
    return codes


def pooled_answers(column: Column, target: Target) -> list[str]:
    named = {*map(fold, target.among)}
    return [one for one in answers_of(column) if fold(one) not in named] if target.among[-1:] == (OTHER,) else []


def possible_answers(table: Table, target: Target) -> tuple[str, ...]:
    """What could count as yes, if there is anything to choose."""
    column = table[target.name]
    answers = sorted(answers_of(column), key=float if column.kind is Kind.NUMBER else fold)
    return tuple(answers) if len(answers) > 1 else ()


def _learnable(target: Target) -> Target:
    if (known := len(target.known_rows())) < FEWEST_ROWS:
        raise UserError(
            f'There are too few rows to learn from: "{target.name}" has a value in {PLAIN.count(known, "row")}, '
            f"and at least {FEWEST_ROWS} are needed."
        )
    if _is_constant(target):
        raise UserError(
            f'"{target.name}" is constant: it has the same value in every row, so there is nothing to predict. '
            "Choose another column."
        )
    return target


def _is_constant(target: Target) -> bool:
    return not np.ptp((target.values if target.codes is None else target.codes)[target.known_rows()])


def require_rows_left(target: Target) -> None:
    """For a target that has lost rows, by the user's choice or to weights of 0."""
    if (left := len(target.known_rows())) < FEWEST_ROWS:
        rows = PLAIN.count(left, "row")
        raise UserError(f"That would leave {rows} to learn from, and at least {FEWEST_ROWS} are needed.")
    if _is_constant(target):
        raise UserError(f'That would leave only rows with the same "{target.name}", and so nothing to predict.')


def answers_of(column: Column) -> dict[str, int]:
    """Each answer that could count as yes, with its rows, the commonest first. Dates and quantities have none."""
    if column.kind is Kind.DATE:
        return {}
    counts = _level_counts(column) if column.kind is Kind.CATEGORY else _code_counts(column)
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


def needs_a_choice(column: Column) -> bool:
    """Whether it has too many answers to predict them all, and few enough for the user to choose from."""
    if column.kind is not Kind.CATEGORY or not MOST_ANSWERS < len(column.levels) <= MOST_OFFERED:
        return False
    try:
        usual_answers(column)
    except TooManyAnswersError:
        return True
    return False


def is_tick_box(column: Column) -> bool:
    """One value, such as X, and blanks, which then mean no."""
    return len(answers_of(column)) == 1 and bool(column.blank.any())


def _read_answers(column: Column, positive: Sequence[str]) -> Floats:
    """1 for `positive`, 0 for any other answer, and NaN for none. The column may hold numbers or categories."""
    is_answered = column.is_one_of(_level_counts(column)) if column.kind is Kind.CATEGORY else ~column.blank
    is_yes = has_answer(column, positive)
    return np.where(is_yes | is_answered | is_tick_box(column), is_yes, np.nan)


def _level_counts(column: Column) -> dict[str, int]:
    """Among three or more levels, one like N/A is no answer. "None" is one, unless it stands beside a yes."""
    counts = {level: count for level, count in zip(column.levels, column.level_counts().tolist(), strict=True) if count}
    if not 2 < len(counts) <= _MOST_LEVELS_SIFTED:
        return counts
    none_is_answer = _YES.isdisjoint(map(fold, counts))
    answers = [level for level in counts if not is_marker(level) or (none_is_answer and fold(level) == "none")]
    return {answer: counts[answer] for answer in answers} or counts


def _code_counts(column: Column) -> dict[str, int]:
    # The first rows show most quantities for what they are, without sorting a long column.
    for values in (column.values[:_HEAD], column.values):
        codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if len(codes) > _MOST_CODES:
            return {}
    return dict(zip(map(exact_text, codes.tolist()), counts.tolist(), strict=True))


def _plain_answers(counts: dict[str, int]) -> list[str]:
    """Those that may be taken for yes unasked: among three or more, not "None"."""
    return [answer for answer in counts if len(counts) <= 2 or not is_marker(answer)] or list(counts)


def _default_answer(column: Column, keep_numbers: bool) -> str | None:
    """None for a column that is predicted as the numbers it holds."""
    if column.kind is Kind.NUMBER:
        return None if keep_numbers else _default_code(answers_of(column))
    counts = answers_of(column)
    answers = _plain_answers(counts)
    denials = {answer for answer in answers if fold(answer).split()[0] in _NO}
    # A word for yes comes first, then any answer that is no denial, and then the rarer.
    return min(answers, key=lambda level: (fold(level) not in _YES, level in denials, counts[level], fold(level)))


def _default_code(counts: dict[str, int]) -> str | None:
    if not 1 <= len(counts) <= 2:
        return None
    codes = sorted(counts, key=float, reverse=True)
    # Beside 0 or -1, the higher code is the yes. Of 1 and 2, surveys and banks disagree, so the rarer is taken.
    return codes[0] if float(codes[-1]) <= 0 else min(codes, key=counts.__getitem__)


def _answer_called(column: Column, wanted: str) -> str:
    answers = list(answers_of(column))
    if not answers:
        raise UserError(
            f'"{column.name}" holds many different numbers, so no one of them can count as yes. That is for a target '
            "of two categories, or a few."
        )
    if column.kind is Kind.CATEGORY:
        found = match_name(wanted, answers)
    else:
        found = next((answer for answer in answers if float(answer) == _as_number(wanted)), None)
    if found is None:
        shown = [f'"{answer[:_LONGEST_QUOTE]}"' for answer in answers[:_MOST_CODES]]
        if len(answers) > len(shown):
            shown.append("others")
        raise UserError(f'"{column.name}" is never "{wanted}". Its values are {listed(shown)}.')
    return found


def _as_number(answer: str) -> float:
    with suppress(ValueError):
        return float(answer)
    return np.nan


class BadWeightsError(UserError):
    """`rows` are the table's, so that the window can offer to leave them out."""

    def __init__(self, message: str, rows: Ints) -> None:
        super().__init__(message)
        self.rows = rows


def require_numbers(column: Column, role: str) -> None:
    if column.kind is not Kind.NUMBER:
        held = "text" if column.kind is Kind.CATEGORY else "dates"
        raise UserError(f'"{column.name}" holds {held}, so it cannot be the {role}. Choose a column of numbers.')


def weights_from(column: Column, role: str, needed: Bools, loaded: LoadedTable) -> Floats:
    """`role` is "weight" or "exposure". Only the `needed` rows must have one; any other that does not gets 0."""
    is_sound = column.values >= 0
    if np.any(needed & ~is_sound):
        faults = {"blank or not a finite number": column.blank, "negative": column.values < 0}
        where = [
            f"{fault} in {_row_words(np.flatnonzero(needed & has_it), loaded)}"
            for fault, has_it in faults.items()
            if np.any(needed & has_it)
        ]
        raise BadWeightsError(
            f'"{column.name}" cannot be the {role}: it is {", and ".join(where)}. Each {role} must be 0 or more. '
            "Correct those cells, or leave those rows out.",
            np.flatnonzero(needed & ~is_sound),
        )
    return np.where(is_sound, column.values, 0.0)


def _row_words(rows: Ints, loaded: LoadedTable) -> str:
    """By their numbers in the file, where the user will look for them, unless its rows were turned or summed."""
    whose, numbers = ("table", rows) if loaded.asked.changes_rows else ("file", loaded.file_rows()[rows])
    named = [str(row + 1) for row in numbers[:_ROWS_NAMED]]
    if len(rows) > _ROWS_NAMED:
        named.append(f"{PLAIN.exact(len(rows) - _ROWS_NAMED)} more")
    return f"the {whose}'s {'row' if len(rows) == 1 else 'rows'} {listed(named)}"
