"""The model: the start and what each rule adds make a score, which the scale turns into the prediction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bann_desktop.model.bounds import UNBOUNDED, PredictionBounds
from bann_desktop.model.calculated import Definition, needed_definitions, with_calculated
from bann_desktop.model.conditions import require_finite
from bann_desktop.model.decimals import decimal_places, exact_text
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.rules import MOST_RULES, Rule, RulePart
from bann_desktop.model.scale import ADD, Chances, Scale, softmax
from bann_desktop.model.scale_words import IN_POINTS_BY_ANSWER, ScaleWords
from bann_desktop.model.spelling import name_text, quoted
from bann_desktop.model.table import Kind, Table
from bann_desktop.model.target import Outcome, Positive, Target, answers_in
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

_EXACT_DIGITS = 14  # A sum of doubles is right to about this many digits.


@dataclass(frozen=True)
class Formula:
    """With several answers, each has its own start and amounts on the same rules.

    The `positive` one is then *in view*: `start`, a rule's `amount`, `score` and `predict` are all its own.
    """

    target: str
    start: float
    rules: tuple[Rule, ...] = ()
    positive: Positive = None
    scale: Scale = ADD
    exposure: str | None = None  # The formula gives a rate per unit of this column.
    definitions: tuple[Definition, ...] = ()  # Each comes after the calculated columns that it reads.
    bounds: PredictionBounds = UNBOUNDED
    stand_ins: tuple[tuple[str, float], ...] = ()  # What a blank counts as in these number columns, by name.
    among: tuple[str, ...] = ()
    other_starts: tuple[float, ...] = ()

    @classmethod
    def flat(cls, target: Target, scale: Scale) -> "Formula":
        """With no rule, and a start that adds nothing."""
        starts = (scale.neutral,) * (len(target.among) - 1)
        formula = cls(target.name, scale.neutral, (), target.positive, scale, target.exposure)
        return replace(formula, among=target.among, other_starts=starts)

    def __post_init__(self) -> None:
        self.scale.require_amount(self.start)
        if len(self.rules) > MOST_RULES:
            raise UserError(f"A formula can have at most {MOST_RULES} rules.")
        if any(rule.scale is not self.scale for rule in self.rules):
            raise UserError("A formula's rules either all add or all multiply.")
        if self.bounds:
            self.scale.require_bounds(*self.bounds.span)
        # The rules carry the stand-ins, so that whatever asks a rule or a part about a row gets the formula's answer.
        values = dict(self.stand_ins)
        rules = tuple(rule.with_shape(rule.shape.with_stand_ins(values)) for rule in self.rules)
        object.__setattr__(self, "rules", tuple(map(self._for_each_answer, rules)) if self.among else rules)

    def _for_each_answer(self, rule: Rule) -> Rule:
        """A rule that has only one amount gives it to the answer in view."""
        if rule.lookup or self.bounds:
            raise UserError('A formula for several answers can have neither bounds nor a rule with "depending on".')
        if len(rule.others) == len(self.other_starts) and rule.place == self.place:
            return rule
        amounts = rule.by_answer if rule.others else [rule.amount * (one == self.positive) + 0.0 for one in self.among]
        if len(amounts) != len(self.among):
            raise UserError(f"Each rule needs {len(self.among)} amounts, one for each answer.")
        return rule.with_amounts(amounts, self.place)

    @property
    def place(self) -> int:
        """That of the answer in view."""
        return self.among.index(str(self.positive)) if self.among else 0

    @property
    def starts(self) -> tuple[float, ...]:
        """For each answer."""
        return (*self.other_starts[: self.place], self.start, *self.other_starts[self.place :])

    def with_starts(self, starts: Sequence[float]) -> "Formula":
        require_finite(*starts)
        return replace(self, start=starts[self.place], other_starts=(*starts[: self.place], *starts[self.place + 1 :]))

    def for_answer(self, answer: Positive) -> "Formula":
        """The same formula, with another of its answers in view."""
        return self if answer == self.positive else replace(self, positive=answer).with_starts(self.starts)

    def with_answers_in(self, among: tuple[str, ...]) -> "Formula":
        """The same formula, with its answers in this order."""
        places, in_view = [*map(self.among.index, among)], among.index(self.among[self.place])
        rules = tuple(rule.with_amounts([rule.by_answer[at] for at in places], in_view) for rule in self.rules)
        return replace(self, among=among, rules=rules).with_starts([self.starts[at] for at in places])

    @cached_property
    def by_answer(self) -> tuple["Formula", ...]:
        """Itself with each answer in view, or just itself."""
        return tuple(map(self.for_answer, self.among)) or (self,)

    @property
    def words(self) -> ScaleWords:
        return IN_POINTS_BY_ANSWER if self.among else self.scale.words

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.target, answers_in(self.positive), self.exposure, self.scale.words, self.among)

    @property
    def active_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.enabled)

    @property
    def numbered_rules(self) -> tuple[tuple[int, Rule], ...]:
        """The active rules, each with its number in the whole list, from 1."""
        return tuple((number, rule) for number, rule in enumerate(self.rules, 1) if rule.enabled)

    @property
    def parts(self) -> tuple[RulePart, ...]:
        """Those of the active rules."""
        return tuple(part for rule in self.active_rules for part in rule.shape.parts)

    @property
    def pieces(self) -> int:
        return sum(rule.shape.pieces for rule in self.active_rules)

    @cached_property
    def places(self) -> int:
        """The most decimal places in the start or an amount."""
        return max(map(decimal_places, self.numbers))

    @property
    def numbers(self) -> set[float]:
        """The start, and the active rules' amounts."""
        return {*self.starts}.union(*((*rule.amounts, *rule.others) for rule in self.active_rules))

    @property
    def sound_places(self) -> int:
        """How many decimal places a sum of the amounts gets right in doubles."""
        size = abs(self.start) + sum(max(map(abs, rule.amounts)) for rule in self.active_rules)
        whole_digits = len(str(int(size))) if size >= 1 else 0
        return _EXACT_DIGITS - whole_digits

    @property
    def exact_places(self) -> int | None:
        """The decimal places of every prediction, where each is a sum of printed amounts; otherwise None."""
        if any(rule.slope for rule in self.active_rules):
            return None
        places = self.scale.places_of_prediction(max([self.places, *map(decimal_places, self.bounds.ends.values())]))
        return places if places is not None and places <= self.sound_places else None

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the active rules read, calculated or not, in order of first use."""
        return _columns_of(self.active_rules)

    @property
    def all_columns(self) -> tuple[str, ...]:
        """The columns that any rule reads, even one that is switched off."""
        return _columns_of(self.rules)

    @property
    def number_columns(self) -> tuple[str, ...]:
        """Those whose numbers any rule reads, and which can thus have a stand-in."""
        return tuple(dict.fromkeys(name for rule in self.rules for name, _ in rule.shape.stand_ins))

    @property
    def active_stand_ins(self) -> dict[str, float]:
        """Those that the active rules use, in order of first use."""
        used = (pair for rule in self.active_rules for pair in rule.shape.stand_ins)
        return {name: value for name, value in used if value is not None}

    def with_stand_ins(self, values: Mapping[str, float]) -> "Formula":
        require_finite(*values.values())
        return replace(self, stand_ins=tuple(sorted(values.items())))

    def without_idle_stand_ins(self) -> "Formula":
        read = self.number_columns
        return replace(self, stand_ins=tuple(pair for pair in self.stand_ins if pair[0] in read))

    @property
    def active_definitions(self) -> tuple[Definition, ...]:
        return needed_definitions(self.definitions, self.columns)

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The columns that a new file must have. The exposure is not one: without it there is still a rate."""
        definitions = self.active_definitions
        read = [*self.columns, *(name for definition in definitions for name in definition.reads)]
        calculated = {definition.name for definition in definitions}
        return tuple(name for name in dict.fromkeys(read) if name not in calculated)

    def kinds(self) -> dict[str, Kind]:
        """The kind that the active rules and their definitions need of each column, where they need one."""
        kinds = {part.column: part.needs for part in self.parts if part.needs}
        for definition in self.active_definitions:
            kinds |= {**definition.reads, definition.name: Kind.NUMBER}
        return kinds

    def defined_by(self, definitions: Sequence[Definition]) -> "Formula":
        """With just those of these definitions, and of its stand-ins, that its rules or its exposure need."""
        names = self.all_columns if self.exposure is None else (*self.all_columns, self.exposure)
        return replace(self, definitions=needed_definitions(definitions, names)).without_idle_stand_ins()

    def completed(self, sources: Table) -> Table:
        """A table of the source columns, with the calculated columns that the formula reads."""
        return with_calculated(sources, self.active_definitions)

    def score(self, table: Table) -> Floats:
        """`table` has all of `columns`, calculated ones included: see `completed`."""
        score = np.full(table.rows, float(self.scale.effect(self.start)))
        for rule in self.active_rules:
            score += rule.adds(table)
        return score

    def scores(self, table: Table) -> Floats:
        """The score, or with several answers, [answer, row]."""
        if not self.among:
            return self.score(table)
        scores = np.outer([*map(self.scale.effect, self.starts)], np.ones(table.rows))
        for rule in self.active_rules:
            scores += np.outer(rule.effects, rule.activity(table))
        return scores

    def outputs(self, table: Table) -> Floats:
        """The predictions, or with several answers, [answer, row] of chances."""
        return softmax(self.scores(table)) if self.among else self.predict(table)

    def totals(self, table: Table, exposures: Floats | None = None) -> Floats:
        """Each rate times its row's exposure, which is the table's unless given. With none, the predictions."""
        if exposures is None and self.exposure and self.exposure in table:
            exposures = table[self.exposure].values
        predictions = self.predict(table)
        return predictions if exposures is None else np.where(exposures >= 0, predictions * exposures, np.nan)

    def outputs_at(self, scores: Floats) -> Floats:
        return softmax(scores) if self.among else self.prediction_at(scores)

    def predict(self, table: Table) -> Floats:
        """With an exposure, these are rates."""
        return self.bounds.hold(self.before_bounds(table))

    def chance_table(self, predicted: Floats, style: NumberStyle = PLAIN) -> Chances:
        """With several answers, no one total gives a chance."""
        return () if self.among else self.scale.chances(predicted, style)

    def prediction_at(self, score: Floats) -> Floats:
        return self.bounds.hold(self.scale.prediction(score))

    def before_bounds(self, table: Table) -> Floats:
        """What the rules alone come to, in the target's units."""
        if self.among:
            return np.asarray(self.outputs(table)[self.place])
        predictions = self.scale.prediction(self.score(table))
        # A calculator makes 0.1 + 0.2 exactly 0.3, and so must we. Adding zero turns -0 into 0.
        return predictions if (places := self.exact_places) is None else predictions.round(places) + 0.0

    def with_rule(self, index: int, rule: Rule) -> "Formula":
        return replace(self, rules=(*self.rules[:index], rule, *self.rules[index + 1 :]))

    def without_rule(self, index: int) -> "Formula":
        return replace(self, rules=self.rules[:index] + self.rules[index + 1 :])

    def plus_rule(self, rule: Rule) -> "Formula":
        return replace(self, rules=(*self.rules, rule))

    def __str__(self) -> str:
        target = self.outcome.text
        if self.exposure is not None:
            target += f" per {name_text(self.exposure)}"
        first = f"{target} = {self.scale.start_text(self.start, has_rules=bool(self.rules))}"
        if self.among:
            starts = map("{} = {}".format, map(quoted, self.among), map(exact_text, self.starts))
            first = f"{target} = ({', '.join(starts)}) points"
        if self.stand_ins:
            said = ", ".join(f"{name_text(name)} = {exact_text(value)}" for name, value in self.stand_ins)
            first += f"; blanks count as ({said})"
        lines = [first, *map(str, self.rules), str(self.bounds), *(f"where {one}" for one in self.definitions)]
        return "\n  ".join(filter(None, lines))


def _columns_of(rules: Iterable[Rule]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for rule in rules for name in rule.columns))
