"""The question being asked: a table, the column to predict, the inputs, and which rows are held out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bann_desktop.data.checks import Finding, check_table, input_names
from bann_desktop.data.loaded import LoadedTable
from bann_desktop.data.splits import SplitPlan, make_split
from bann_desktop.data.targets import make_target
from bann_desktop.model.calculated.definitions import Definition
from bann_desktop.model.knowledge import NOTHING_KNOWN, Knowledge
from bann_desktop.model.language.numbers import NumberStyle, Wording
from bann_desktop.model.metrics import Errors, measure
from bann_desktop.model.split import Split
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import refuse_to_overwrite
from bann_desktop.training.fitting.baselines import straight_line

_NO_ROWS = Split.all_fit(np.arange(0))


@dataclass(frozen=True)
class Yardsticks:
    """The errors of two simple rivals, over the same rows as the formula's."""

    average: Errors
    straight_line: Errors


@dataclass(frozen=True, eq=False)
class Setup:
    """The `with_` methods run the checks and the split, so they can be slow on a long table."""

    loaded: LoadedTable
    findings: tuple[Finding, ...]
    target: Target | None = None
    overrides: Mapping[str, bool] = field(default_factory=dict)  # The user's word on whether a column is an input.
    plan: SplitPlan | None = field(default_factory=SplitPlan)  # None holds nothing out.
    split: Split = _NO_ROWS
    knowledge: Knowledge = NOTHING_KNOWN
    definitions: tuple[Definition, ...] = ()

    @classmethod
    def of(cls, loaded: LoadedTable) -> "Setup":
        return cls(loaded, check_table(loaded.table, None))

    @property
    def table(self) -> Table:
        return self.loaded.table

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return input_names(self.table, self.target.name if self.target else None, self.findings, self.overrides)

    @cached_property
    def readable(self) -> Table:
        """The columns that a rule of the user's own may read: the inputs first, then all others but the target."""
        others = (name for name in self.table.names if name != self.require_target().name)
        return self.table.select(dict.fromkeys((*self.inputs, *others)))

    def style(self, locale: NumberStyle) -> NumberStyle:
        """For speaking of this table's columns."""
        return locale.about(self._wordings, self.target.name if self.target else None)

    @cached_property
    def _wordings(self) -> dict[str, Wording]:
        notations = {name: written.notation for name, written in self.loaded.formats.items()}
        return {
            column.name: Wording(column.is_flag, self.knowledge.orders.get(column.name, ()), notations.get(column.name))
            for column in self.table
        }

    def require_target(self) -> Target:
        if self.target is None:
            raise UserError("Choose the column to predict first.")
        return self.target

    def protect_source(self, output: Path) -> None:
        """A saved project does not record where its table was, so the file is also known by its content."""
        refuse_to_overwrite(output, self.loaded.source.path, self.loaded.source.content)

    def with_target(self, name: str, positive: str | None = None) -> "Setup":
        target = make_target(self.table, name, positive)
        return replace(self, target=target, findings=check_table(self.table, target)).with_plan(self.plan)

    def with_roles(self, overrides: Mapping[str, bool]) -> "Setup":
        return replace(self, overrides={**self.overrides, **overrides})

    def with_plan(self, plan: SplitPlan | None) -> "Setup":
        if self.target is None:
            return replace(self, plan=plan)
        rows = self.target.known_rows()
        return replace(
            self, plan=plan, split=make_split(self.table, self.target, plan) if plan else Split.all_fit(rows)
        )

    def with_table(self, loaded: LoadedTable) -> "Setup":
        """The same question of the file read another way, as far as it still makes sense."""
        overrides = {name: used for name, used in self.overrides.items() if name in loaded.table}
        setup = replace(Setup.of(loaded), overrides=overrides)
        if self.target is None:
            column = self.plan and self.plan.column
            is_intact = not column or (column in loaded.table and loaded.table[column].kind is self.table[column].kind)
            return replace(setup, plan=self.plan) if is_intact else setup
        for plan in (self.plan, SplitPlan()):
            try:
                return replace(setup, plan=plan).with_target(self.target.name, self.target.positive)
            except UserError:
                continue
        return setup

    @property
    def judging_rows(self) -> Ints:
        """The rows that judge edits: validation rows, unless nothing was held out."""
        return self.split.validation if len(self.split.validation) else self.split.fit

    @property
    def judging_name(self) -> str:
        return "validation" if len(self.split.validation) else "fit"

    def errors(self, predictions: Floats, rows: Ints) -> Errors | None:
        """`predictions` are for the whole table."""
        return measure(self.require_target().take(rows), predictions[rows])

    def yardsticks(self, rows: Ints) -> Yardsticks | None:
        actual = self.require_target().values
        average = self.errors(np.full(len(actual), actual[self.split.fit].mean()), rows)
        line = self.errors(self._straight_line, rows)
        return Yardsticks(average, line) if average and line else None

    @cached_property
    def _straight_line(self) -> Floats:
        return straight_line(self.table.select(self.inputs), self.require_target().values, self.split.fit)
