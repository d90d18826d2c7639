"""The exact gain of every factor on an axis's menu, alone or times other factors that are held as they are."""

from collections.abc import Sequence

import numpy as np

from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.limits import allowed_sign
from bann_desktop.model.lines import Shape
from bann_desktop.model.slopes import Slope
from bann_desktop.support.arrays import Floats
from bann_desktop.training.plain import prices
from bann_desktop.training.plain.catalogue import Source, factors_of
from bann_desktop.training.plain.sample import Factor, Singles, shape_of
from bann_desktop.training.plain.selection import Selection


class Scan:
    """`gate` is the product of the `held` factors on each row, or else any guess at a second factor."""

    def __init__(
        self, selection: Selection, source: Source, held: Sequence[Factor] = (), gate: Singles | None = None
    ) -> None:
        pool = selection.pool
        catalogue, working = pool.catalogue, pool.working
        catalogue.problem.progress.check()
        self._axis = axis = catalogue.axis(source)
        self._held = held
        if held:
            gate = working.sample.activity(shape_of(held))[0]
        self._is_alone = gate is None
        if gate is None:
            sums, moments, counts = axis.basis @ selection.probes.T, axis.moments(working.weights), axis.counts
        else:
            sums = axis.basis @ (selection.probes * gate).T
            moments, counts = axis.moments(working.weights * gate**2), axis.sums(gate > 0)

        in_use = [factor for shape in selection.shapes for factor in factors_of(shape) if Source.of(factor) == source]
        self._menu = menu = axis.menu(sums[: axis.size, -2], moments[: axis.size], in_use, self._is_alone)
        products = (sums.T @ menu.linear.T).astype(np.float64)
        variances = menu.quadratic @ moments.astype(np.float32) - products[-1] ** 2 / working.sample.rows
        signs = self._signs(selection, source)
        self._gains = selection.gains(
            products[:-2], products[-2], variances, pool.ridges(variances), np.nan_to_num(signs)
        )

        kinds = catalogue.kinds - {RuleKind.SLOPE} if any(isinstance(one, Slope) for one in held) else catalogue.kinds
        rows = counts.astype(np.float32)
        # Under a gate, a test that nearly every row passes is no test at all.
        allowed = np.minimum(menu.touches @ rows, menu.falls_short @ rows) >= working.sample.fewest_rows
        allowed &= ~np.isnan(signs) & (variances > 0)
        for kind, is_kind in menu.kinds.items():
            if kind not in kinds:
                allowed &= ~is_kind
        held_price = sum(prices.P["second"] + catalogue.factor_price(factor) for factor in held)
        self._gains -= np.where(allowed, working.coin * (menu.prices + held_price), np.inf)

    def best_factor(self) -> Factor | None:
        gains = self._gains.max(axis=0)
        return self._menu.factor(int(gains.argmax())) if gains.max() > -np.inf else None

    def best_shapes(self) -> list[Shape]:
        """The best addition of each kind, and the best replacements for the two rules that would gain most by one."""
        additions = [np.where(is_kind, self._gains[-1], -np.inf) for is_kind in self._menu.kinds.values()]
        places = np.argsort(-self._gains[:-1].max(axis=1))[:2]
        picks = [int(gains.argmax()) for gains in (*additions, *self._gains[places]) if gains.max() > -np.inf]
        factors = map(self._menu.factor, dict.fromkeys(picks))
        return [shape_of([*self._held, self._axis.plainest(one) if self._is_alone else one]) for one in factors]

    def _signs(self, selection: Selection, source: Source) -> Floats:
        """The sign that each factor's amount must have: 0 for either, and NaN where no amount would obey."""
        knowledge = selection.pool.catalogue.problem.knowledge
        direction = knowledge.directions.get(source.column)
        signs = direction * self._menu.trends if direction else np.zeros(len(self._menu.trends))
        held = allowed_sign(shape_of(self._held), knowledge) if self._held else 0
        if held is None:
            return np.full(len(signs), np.nan)
        return np.where(signs * held >= 0, np.sign(signs + held), np.nan)
