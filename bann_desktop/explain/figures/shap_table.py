"""The SHAP values of the background rows, which the figures of the whole model are drawn from."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.shap import Explainer
from bann_desktop.model.language.words import target_words
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ShapTable:
    explainer: Explainer
    table: Table  # The whole table, of which `rows` are the background.
    rows: Ints
    values: Floats  # [rows, explainer.columns]
    sizes: Floats  # Each column's mean absolute value.

    @classmethod
    def of(cls, explainer: Explainer, table: Table, rows: Ints) -> "ShapTable":
        values = explainer.values(explainer.background)
        return cls(explainer, table, rows, values, np.array([np.abs(column).mean() for column in values.T]))

    @property
    def target(self) -> str:
        return target_words(self.explainer.formula)

    @property
    def names(self) -> tuple[str, ...]:
        return self.explainer.columns

    def column(self, name: str) -> Column:
        return self.explainer.background[name] if name in self.names else self.table[name].take(self.rows)

    def effects(self, name: str) -> Floats:
        """All zero for a column that the formula does not read."""
        return self.values[:, self.names.index(name)] if name in self.names else np.zeros(len(self.rows))
