"""The question being asked: a table, the column to predict, the inputs, and the folds that test it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bann_desktop.data.category_orders import checked_knowledge, fitting_knowledge, sure_orders
from bann_desktop.data.checks import Code, Finding, check_added_columns, check_rows_again, check_table, input_names
from bann_desktop.data.checks.far_values import slip_rows
from bann_desktop.data.exclusions import Exclusion, PickedRows, excluded, is_of_slips, moved_to, rows_of_each
from bann_desktop.data.fold_plans import FoldPlan, could_label, make_folds, time_columns
from bann_desktop.data.loaded import LoadedTable
from bann_desktop.data.protection import protect_source
from bann_desktop.data.targets import make_target, require_numbers, require_rows_left, same_question, weights_from
from bann_desktop.data.weighting import counts_cases, likely_counts, likely_exposure
from bann_desktop.model import calculated
from bann_desktop.model.calculated import Calculation, Constant, Definition, Operation, Reference
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.folds import Folds
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import NOTHING_KNOWN, Direction, Knowledge
from bann_desktop.model.number_style import NO_CAPTION, PLAIN, Caption, NumberStyle, Wording, rate_base_for
from bann_desktop.model.series import Layout, Series
from bann_desktop.model.table import ColumnFormat, Kind, Table, name_key
from bann_desktop.model.target import Positive, Target
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.training.fitting.straight_line import straight_line

_NO_FOLDS = Folds(np.arange(0))


@dataclass(frozen=True, eq=False)
class Setup:
    """The `with_` methods run the checks and deal the folds, so they can be slow on a long table."""

    loaded: LoadedTable
    table: Table  # The file's columns, and then the calculated ones.
    findings: tuple[Finding, ...] = ()
    answers: Target | None = None  # The column to predict as it stands, before weights and rows left out.
    target: Target | None = None  # What is learnt: weighted, per exposure, and NaN in the rows left out.
    weight: str | None = None
    exposure: str | None = None
    overrides: Mapping[str, bool] = field(default_factory=dict)  # The user's word on whether a column is an input.
    plan: FoldPlan | None = field(default_factory=FoldPlan)  # None holds nothing out.
    folds: Folds = _NO_FOLDS
    knowledge: Knowledge = NOTHING_KNOWN
    definitions: tuple[Definition, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    captions: Mapping[str, Caption] = field(default_factory=dict)

    @classmethod
    def of(cls, loaded: LoadedTable) -> "Setup":
        return cls(loaded, loaded.table)._checked()

    @property
    def formats(self) -> dict[str, ColumnFormat]:
        """Of every column, calculated ones included."""
        return {**self.loaded.formats, **{one.name: ColumnFormat(Kind.NUMBER) for one in self.definitions}}

    @property
    def target_name(self) -> str | None:
        return self.target.name if self.target else None

    @property
    def weighting(self) -> tuple[str, ...]:
        """The weight and exposure columns, where there are any."""
        return tuple(filter(None, (self.weight, self.exposure)))

    @property
    def likely_weighting(self) -> tuple[str | None, str | None]:
        """The input to offer as the weight, or else that to offer as the exposure, while there is neither."""
        if self.weighting or self.target is None:
            return None, None
        inputs = self.table.select(self.inputs)
        counts = likely_counts(inputs, self.table[self.target.name])
        return counts, None if counts else likely_exposure(inputs, self.target)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """A rule on the column that the folds keep together could never apply to a new group."""
        group = self.folds.group_column
        is_label = group is not None and could_label(self.table[group]) and not self.overrides.get(group)
        return tuple(name for name in self._usable(self.knowledge.directions) if not (is_label and name == group))

    def _usable(self, wanted_twins: Collection[str]) -> tuple[str, ...]:
        twins = {one.column: True for one in self.findings if one.same_as and one.column and one.column in wanted_twins}
        overrides = {**twins, **dict.fromkeys(self.weighting, False), **self.overrides}
        return input_names(self.table, self.target_name, self.findings, overrides)

    @property
    def standing_findings(self) -> tuple[Finding, ...]:
        """Without those about a column that has taken over from its twin."""
        inputs = set(self.inputs)
        return tuple(
            one for one in self.findings if one.same_as is None or one.same_as in inputs or one.column not in inputs
        )

    @cached_property
    def unsealed_rows(self) -> Ints:
        """Those that have a target, and may be looked at."""
        return np.setdiff1d(self.require_target().known_rows(), self.folds.sealed, assume_unique=True)

    @cached_property
    def left_out(self) -> tuple[tuple[Exclusion, Ints], ...]:
        """Each exclusion with its rows; no row is counted twice."""
        return tuple(zip(self.exclusions, rows_of_each(self.table, self.exclusions), strict=True))

    @property
    def is_left_out(self) -> Bools:
        return excluded(self.table, self.exclusions)

    @property
    def insisted(self) -> list[str]:
        """The columns that the user has made inputs."""
        return [name for name, is_used in self.overrides.items() if is_used]

    @property
    def limits(self) -> Knowledge:
        """The user's knowledge, which also binds the calculated columns."""
        return self.knowledge.through(self.definitions)

    @cached_property
    def time_column(self) -> str | None:
        """The dates (or years) that the folds go by, or else the first column of them."""
        return self.folds.time_column or next(iter(time_columns(self.table)), None)

    @cached_property
    def readable(self) -> Table:
        """The columns that a rule of the user's own may read: the inputs first, then all others but the target."""
        others = (name for name in self.table.names if name != self.require_target().name)
        return self.table.select(dict.fromkeys((*self.inputs, *others)))

    def style(self, locale: NumberStyle) -> NumberStyle:
        """For speaking of this table's columns."""
        return locale.about(self._wordings, self.target_name, self._rate_base)

    @cached_property
    def _rate_base(self) -> int:
        if self.target is None or self.exposure is None:
            return 1
        if any(self.formats[name].notation for name in (self.target.name, self.exposure)):  # Times have own units.
            return 1
        return rate_base_for(self.target.mean(self.target.known_rows()))

    @cached_property
    def _wordings(self) -> dict[str, Wording]:
        formats, orders = self.formats, self.knowledge.orders
        return {
            name: Wording.of(formats[name], self.table[name].is_flag, self.caption(name), orders.get(name, ()))
            for name in self.table.names
        }

    def caption(self, name: str) -> Caption:
        return self.captions.get(name, NO_CAPTION)

    def with_captions(self, captions: Mapping[str, Caption]) -> "Setup":
        """Two columns that were spoken of alike could not be told apart."""
        merged = {name: one for name, one in {**self.captions, **captions}.items() if one != NO_CAPTION}
        setup = replace(self, captions=merged)
        said = Counter(name_key(setup.caption(name).label or name) for name in self.table.names)
        if taken := [one.label for one in captions.values() if one.label and said[name_key(one.label)] > 1]:
            raise UserError(f'Two columns would be called "{taken[0]}". Choose another label.')
        return self if merged == self.captions else setup

    def require_target(self) -> Target:
        if self.target is None:
            raise UserError("Choose the column to predict first.")
        return self.target

    def cases_of(self, rows: Ints) -> Floats:
        """How many each row stands for: one, unless the table is of counts."""
        return self.table[self.weight].values[rows] if self.weight and self.folds.counts_cases else np.ones(len(rows))

    def layout(self, series: Series) -> Layout:
        """Of the rows that are learnt from."""
        return Layout.of(series, self.table, self.require_target().values, self.folds.learnt)

    def require_unused(self, wanted: str) -> None:
        if taken := [name for name in self.table.names if name_key(name) == name_key(wanted)]:
            raise UserError(f'There is a column called "{taken[0]}" already. Choose another name.')

    def protect_source(self, output: Path) -> None:
        protect_source(output, self.loaded)

    def with_target(
        self, name: str, positive: Positive = None, *, among: Sequence[str] = (), keep_numbers: bool = False
    ) -> "Setup":
        """The arguments are those of `make_target`. The column gives up any other role."""
        answers = make_target(self.table, name, positive, among=among, keep_numbers=keep_numbers)
        answers = answers if among else answers.in_order(self.knowledge.orders.get(answers.name, ()))
        weight, exposure = (None if role == answers.name else role for role in (self.weight, self.exposure))
        setup = replace(self, answers=answers, weight=weight, exposure=exposure)
        if answers.among:  # Neither means anything for several answers.
            setup = replace(setup, exposure=None, knowledge=replace(self.knowledge, directions={}))
        if self.answers and self.answers.positive != answers.positive:  # A score's sign was about the old answer.
            setup = setup.with_captions({answers.name: replace(self.caption(answers.name), score_sign=0)})
        return setup._without_slips(self)._with_learnt_target()._checked().dealt()

    def for_answer(self, answer: str) -> "Setup":
        """The same question, with another of its several answers in view."""
        assert self.answers is not None
        return replace(self, answers=self.answers.for_answer(answer), target=self.require_target().for_answer(answer))

    def with_answers_in(self, order: Sequence[str]) -> "Setup":
        answers, target = (one and one.in_order(order) for one in (self.answers, self.target))
        return replace(self, answers=answers, target=target)

    def with_cap(self, cap: float) -> "Setup":
        """The target becomes a calculated column, whose name tells of the cap wherever the formula goes."""
        answers = self.answers or self.require_target()
        if answers.positive is not None or not np.nanmin(answers.values) < cap < np.inf:
            raise UserError(f'A cap needs a target of numbers, and must be over the lowest value of "{answers.name}".')
        capped = Calculation(Operation.MIN, (Reference(answers.name), Constant(cap)))
        definition = Definition(f"{answers.name} capped at {exact_text(cap)}", capped)
        setup = self if definition in self.definitions else self.with_calculated(definition)
        # A slip is no more real for being capped, so the rows that are left out stay so.
        exclusions = (PickedRows(one.words(PLAIN), one.rows) if is_of_slips(one) else one for one in self.exclusions)
        # Nor does the cap make an input of a column that gave the whole amount away.
        leaks = {one.column: False for one in self.findings if one.code is Code.GIVES_AWAY and one.column}
        setup = replace(setup, exclusions=tuple(exclusions), overrides={**leaks, **self.overrides})
        setup = setup.with_captions({definition.name: Caption(unit=self.style(PLAIN).for_target.unit)})
        return setup.with_target(definition.name, keep_numbers=True)

    def with_slips_kept(self) -> "Setup":
        kept = tuple(one for one in self.exclusions if not is_of_slips(one))
        return self if kept == self.exclusions else self.with_exclusions(kept)

    def _without_slips(self, old: "Setup") -> "Setup":
        """Its target's typing slips are left out, unless the user has chosen to learn from those of `old`."""
        is_same = old.answers and self.answers and old.answers.name == self.answers.name
        if is_same and len(old._slips_learnt_from()):
            return self
        setup = replace(self, exclusions=tuple(one for one in self.exclusions if not is_of_slips(one)))
        if not len(rows := setup._slips_learnt_from()):
            return setup
        slips = PickedRows("likely typing slip", rows, are_slips=True)
        return setup._if_possible(replace(setup, exclusions=(*setup.exclusions, slips)))

    def _slips_learnt_from(self) -> Ints:
        rows = slip_rows(self.table, self.answers) if self.answers else np.arange(0)
        return rows[~self.is_left_out[rows]] if len(rows) else rows

    def with_weighting(self, weight: str | None, exposure: str | None) -> "Setup":
        if (weight, exposure) == (self.weight, self.exposure):
            return self
        if weight is not None and weight == exposure:
            raise UserError(f'"{weight}" cannot be both the weight and the exposure. An exposure weighs rows already.')
        for role, name in (("weight", weight), ("exposure", exposure)):
            if name is not None:
                require_numbers(self.table[name], role)
                if self.answers is not None and name == self.answers.name:
                    raise UserError(f'"{name}" is the column to predict, so it cannot also be the {role}.')
        overrides = {name: used for name, used in self.overrides.items() if name not in (weight, exposure)}
        return replace(self, weight=weight, exposure=exposure, overrides=overrides)._with_rows_changed()

    def with_roles(self, overrides: Mapping[str, bool]) -> "Setup":
        return replace(self, overrides={**self.overrides, **overrides}).dealt()

    def with_knowledge(self, knowledge: Knowledge) -> "Setup":
        knowledge = checked_knowledge(knowledge, self.table)
        if knowledge.directions and self.target and self.target.among:
            raise UserError("With several answers there is no one prediction for a column to raise or lower.")
        setup = self if knowledge == self.knowledge else replace(self, knowledge=knowledge)
        old, order = (one.orders.get(self.target_name or "", ()) for one in (self.knowledge, knowledge))
        return setup if order == old else setup.with_answers_in(order)

    def with_direction(self, names: Sequence[str], direction: Direction | None) -> "Setup":
        return self.with_knowledge(self.knowledge.with_direction(names, direction))

    def with_order(self, name: str, levels: Sequence[str]) -> "Setup":
        return self.with_knowledge(self.knowledge.with_order(name, levels))

    def with_sure_orders(self) -> "Setup":
        """The window and the plain style start so, since "Good or higher" reads better than a list."""
        names = (*self.inputs, self.target.name) if self.target and self.target.among else self.inputs
        sure = sure_orders(self.table.select(names))
        return self.with_knowledge(replace(self.knowledge, orders={**sure, **self.knowledge.orders}))

    def with_plan(self, plan: FoldPlan | None) -> "Setup":
        return replace(self, plan=plan).dealt()

    def lost_testing(self, old: "Setup") -> Iterator[str]:
        """What it could not keep of the way in which `old` was tested, in sentences."""
        if old.plan and self.plan and self.plan.column != old.plan.column:
            yield f'"{old.plan.column}" can no longer set rows apart, so the app has chosen how to test the formula.'
        elif old.plan and self.plan and self.plan.sealed_from != old.plan.sealed_from:
            yield "The date from which rows were sealed does not suit these rows, so none is sealed."

    def dealt(self) -> "Setup":
        """With the folds that the plan gives. Only a project from an earlier release can have others."""
        if self.target is None:
            return self
        if self.plan is None:
            folds = Folds(self.target.known_rows())
        else:
            # A code that is set aside for its name is no hidden group, so the folds see both.
            usable = self._usable(self.table.names)
            folds = make_folds(self.table, self.target, usable, self.plan, self.insisted, self._counts())
        return self if folds.deals_like(self.folds) else replace(self, folds=folds)

    def _counts(self) -> Floats | None:
        """The weights, if they count cases. What the user ignores has no say, since it does not change the file."""
        if self.weight is None or self.answers is None:
            return None
        others = input_names(self.table, self.answers.name, self.findings, {self.weight: False})
        others = tuple(name for name in others if name in self.loaded.table)
        weights, answers = self.table[self.weight], self.table[self.answers.name]
        return weights.values if counts_cases(weights, answers, self.table.select(others)) else None

    def with_exclusions(self, exclusions: Iterable[Exclusion]) -> "Setup":
        return replace(self, exclusions=tuple(exclusions))._with_rows_changed()

    def leaving_out(self, exclusion: Exclusion) -> "Setup":
        return self.with_exclusions((*self.exclusions, exclusion))

    def with_calculated(self, definition: Definition) -> "Setup":
        """One more calculated column, under a name of its own."""
        self.require_unused(definition.name)
        return self.with_definitions((*self.definitions, definition))

    def with_definitions(self, definitions: Sequence[Definition]) -> "Setup":
        """These calculated columns and no others. Of two with one name, the later counts."""
        definitions = calculated.in_working_order(list({one.name: one for one in definitions}.values()))
        if definitions == self.definitions:
            return self
        only_adds = definitions[: len(self.definitions)] == self.definitions
        added = definitions[len(self.definitions) :]
        if only_adds and not any(one.name in self.table for one in added):  # Only the new columns need checking.
            table = calculated.with_calculated(self.table, added)
            findings = check_added_columns(table, [one.name for one in added], self.answers, definitions, self.findings)
            return replace(self, table=table, definitions=definitions, findings=findings)
        return self._carried_to(self.loaded, definitions, self.exclusions)

    def with_table(self, loaded: LoadedTable) -> "Setup":
        """The same question of another reading of the file, or of another file, as far as it still makes sense."""
        exclusions = moved_to(loaded.table, self.loaded.table, self.exclusions)
        return self._carried_to(loaded, calculated.workable(self.definitions, loaded.table), exclusions)

    def learnt_target(self) -> Target | None:
        """What `target` is to be, given the other fields."""
        if self.answers is None:
            return None
        target = self.answers
        if self.exclusions:
            target = replace(target, values=np.where(self.is_left_out, np.nan, target.values))
        if self.weight is not None:
            needed = ~np.isnan(target.values)
            target = target.weighted(weights_from(self.table[self.weight], "weight", needed, self.loaded))
        if self.exposure is not None:
            needed = ~np.isnan(target.values)
            target = target.per(self.exposure, weights_from(self.table[self.exposure], "exposure", needed, self.loaded))
        return target

    def _with_learnt_target(self) -> "Setup":
        target = self.learnt_target()
        if target is not None and target is not self.answers:
            require_rows_left(target)
        return replace(self, target=target)

    def _with_rows_changed(self) -> "Setup":
        return self._with_learnt_target()._rows_checked().dealt()

    def _checked(self) -> "Setup":
        """With every check run afresh."""
        quantities = [name for name, written in self.loaded.formats.items() if written.notation or written.unit]
        setup = replace(self, findings=check_table(self.table, self.answers, self.definitions, quantities))
        return setup._rows_checked() if self.exclusions or self.weighting else setup

    def _rows_checked(self) -> "Setup":
        counts = self._counts()
        findings = check_rows_again(self.table, self.answers, self.target, self.is_left_out, self.findings, counts)
        return replace(self, findings=findings)

    def _carried_to(
        self, loaded: LoadedTable, definitions: tuple[Definition, ...], exclusions: Sequence[Exclusion]
    ) -> "Setup":
        """Each choice is made again on the new table, and dropped if it is refused there."""
        table = calculated.with_calculated(loaded.table, definitions)
        setup = Setup(
            loaded,
            table,
            overrides={name: used for name, used in self.overrides.items() if name in table},
            plan=self.plan and self.plan.suited_to(table),
            folds=self.folds if loaded is self.loaded else _NO_FOLDS,
            knowledge=fitting_knowledge(self.knowledge, table),
            definitions=definitions,
            captions={name: one for name, one in self.captions.items() if name in table},
        )
        if self.answers is not None:
            with suppress(UserError):
                setup = replace(setup, answers=same_question(table, self.answers))
        for exclusion in exclusions:
            setup = setup._if_possible(replace(setup, exclusions=(*setup.exclusions, exclusion)))
        setup = setup._if_possible(replace(setup, weight=self.weight))
        setup = setup._if_possible(replace(setup, exposure=self.exposure))
        setup = setup._without_slips(self)._with_learnt_target()._checked()
        if setup.plan is not None:
            for plan in (setup.plan, replace(setup.plan, sealed_from=None)):
                with suppress(UserError):
                    return setup.with_plan(plan)
        return setup.with_plan(setup.plan and setup.plan.automatic)

    def _if_possible(self, choice: "Setup") -> "Setup":
        """`choice`, unless this table cannot bear its rows left out, its weight or its exposure."""
        try:
            excluded(choice.table, choice.exclusions)  # Raises if a filter's column is gone, or of another kind.
            for name in choice.weighting:
                require_numbers(choice.table[name], "weight")
            if (target := choice.learnt_target()) is not None:
                require_rows_left(target)
        except UserError:
            return self
        return choice

    @cached_property
    def straight_line(self) -> Formula:
        target, cases = self.folds.by_case(self.require_target()), self.folds.cases(self.folds.learnt)
        line = straight_line(self.table.select(self.inputs), target, cases)
        return line.defined_by(self.definitions)
