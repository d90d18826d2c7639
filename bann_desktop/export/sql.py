"""A formula as one SELECT, which scores a table where it lives."""

import csv
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from bann_desktop.export.dialects import DIALECTS, Dialect
from bann_desktop.export.spellings import likely_spellings, spellings_of
from bann_desktop.model.conditions import TIE_MARGIN, AllOf, Blank, Condition, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import Part, to_datetime
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.language.words import condition_words, listed
from bann_desktop.model.names import fold, unused_name
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.model.table import Kind
from bann_desktop.support.errors import UserError

__all__ = ["DIALECTS", "sql_text"]

_LONGEST_DECIMAL = 15  # Characters. A longer literal might not become the nearest double.
_LONGEST_COMMENT = 200
_TRUTHS = {"yes": ("true", "1"), "true": ("true", "1"), "no": ("false", "0"), "false": ("false", "0")}


def sql_text(model: ScoringModel, table: str = "data", dialect: str = "sqlite", *, taken: Collection[str] = ()) -> str:
    """`taken` is the names of the table's columns, as far as they are known."""
    if dialect not in DIALECTS:
        raise UserError(f'There is no SQL dialect called "{dialect}". Choose {listed(list(DIALECTS), "or")}.')
    formula, engine = model.formula, DIALECTS[dialect]
    writer = _Conditions(model, engine)
    total = f"\n    CAST({_literal(formula.start)} AS {engine.double})\n"
    for number, rule in formula.numbered_rules:
        total += f"    -- Rule {number}: {_comment(rule.condition)}\n    + CASE WHEN {writer.holds(rule.condition)}\n"
        total += f"      THEN {_literal(rule.amount)} ELSE 0 END\n"
    total += "  "
    value = engine.rounded.format(total, formula.places) if formula.places <= formula.sound_places else f"({total})"
    name = unused_name("prediction", [*taken, *formula.columns, formula.target])
    text = f"SELECT\n  t.*,\n  {value} AS {name}\nFROM {_table_name(table, engine)} AS t\n"
    if "\0" in text:
        raise UserError("A name or a category in this formula has a NUL character, which SQL cannot hold.")
    return text


@dataclass(frozen=True)
class _Conditions:
    """A blank makes a test NULL, which CASE takes as false. So a negation is only ever put around a known value."""

    model: ScoringModel
    engine: Dialect

    def holds(self, condition: Condition) -> str:
        match condition:
            case Threshold(column, above, value, is_date=False):
                return f"{self._read(self.engine.number, column)} {_comparison(above)} {_literal(value)}"
            case Threshold(column, above, value):
                moment = self.engine.timestamp.format(f"'{to_datetime(value).isoformat(' ')}'")
                return f"{self._read(self.engine.date, column)} {_comparison(above)} {moment}"
            case OneOf(part=None):
                return self._category(condition)
            case OneOf(part=Part() as part):
                return self._calendar(condition, part)
            case Blank(column, negated):
                return f"{self._value(column)} IS {'NOT ' * negated}NULL"
            case WeightedSum():
                return self._sum(condition)
            case _:
                assert isinstance(condition, AllOf)
                return "\n      AND ".join(map(self.holds, condition.tests))

    def _read(self, template: str, column: str) -> str:
        return template.format(f"t.{self.engine.name(column)}")  # SQLite takes an unknown bare name for a string.

    def _value(self, column: str) -> str:
        kind = self.model.columns[column].kind if column in self.model.columns else Kind.CATEGORY
        if kind is Kind.CATEGORY:
            return f"NULLIF({self._read(self.engine.text, column)}, '')"
        return self._read(self.engine.date if kind is Kind.DATE else self.engine.number, column)

    def _category(self, test: OneOf) -> str:
        seen, text = self.model.columns[test.column], f"LOWER({self._value(test.column)})"
        spellings = spellings_of(test.levels, [*seen.levels, *seen.spellings, *likely_spellings(test.levels)])
        found = f"{text} IN ({', '.join(map(self._lowered, spellings))})"
        if stored := ", ".join(f"'{form}'" for form in _stored_forms(test.levels)):
            found += f"\n        OR NOT {self._read(self.engine.is_text, test.column)} AND {text} IN ({stored})"
        return f"NOT ({found})" if test.negated else f"({found})" if stored else found

    def _lowered(self, text: str) -> str:
        """Beyond ASCII the engine does it, so that both sides are lowered alike, however well that is."""
        return self.engine.string(text.lower()) if text.isascii() else f"LOWER({self.engine.string(text)})"

    def _calendar(self, test: OneOf, part: Part) -> str:
        positions = [[*map(fold, part.levels)].index(fold(level)) + 1 for level in test.levels]
        numbers = positions if part is Part.MONTH else [position % 7 for position in positions]
        subject = (self.engine.month if part is Part.MONTH else self.engine.weekday).format(self._value(test.column))
        return f"{subject} {'NOT ' * test.negated}IN ({', '.join(map(str, numbers))})"

    def _sum(self, condition: WeightedSum) -> str:
        terms = [self._term(term) for term in condition.terms]
        total = "\n        + ".join(f"{term}\n          - {TIE_MARGIN} * ABS({term})" for term in terms)
        bar = f"{_literal(condition.value)} + {TIE_MARGIN} * {_literal(abs(condition.value))}"
        return f"{total}\n        {_comparison(condition.above)} {bar}"

    def _term(self, term: Term) -> str:
        if term.test is not None:
            return f"CASE WHEN {self.holds(term.test)} THEN {_literal(term.weight)} ELSE 0e0 END"
        number = self._read(self.engine.number, term.column)
        return number if term.weight == 1 else f"{_literal(term.weight)} * {number}"


def _stored_forms(levels: Iterable[str]) -> list[str]:
    """What a category looks like as text once a database has taken it for a truth value or a whole number."""
    forms: list[str] = []
    for level in map(fold, levels):
        if re.fullmatch(r"[0-9]{1,15}", level):
            forms += [str(int(level)), f"{int(level)}.0"]
        forms += _TRUTHS.get(level, ())
    return list(dict.fromkeys(forms))


def _comment(condition: Condition) -> str:
    """In words, without any character that could end a comment or that a tool might act on."""
    return re.sub(r"[^\w.,()+−×-]+", " ", condition_words(condition))[:_LONGEST_COMMENT].strip()


def _table_name(table: str, engine: Dialect) -> str:
    """`schema.table`; double quotes keep a dot inside a part."""
    parts = next(csv.reader([table.strip()], delimiter=".")) if table.isprintable() else []
    if not parts or not all(parts):
        raise UserError(f'"{table}" is not the name of a table. Write it like sales, or with its schema, shop.sales.')
    return ".".join(map(engine.name, parts))


def _literal(number: float) -> str:
    text = exact_text(number)
    return text if len(text) <= _LONGEST_DECIMAL else f"{number:.16e}"


def _comparison(above: bool) -> str:
    return ">" if above else "<="
