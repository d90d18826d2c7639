"""The Binary Greedy Network of Leblanc and Germain: Lasso direction, best threshold, remove and replace."""

from bann_desktop.model.conditions import Condition, RuleKind
from bann_desktop.training.fitting.bitsets import overlaps, sizes
from bann_desktop.training.network.admission import Limits
from bann_desktop.training.network.directions import Cut, cut_along, cut_column
from bann_desktop.training.network.lasso import Lasso
from bann_desktop.training.network.least_squares import WORTHWHILE, Fit

_MOST_TRIES = 100


class Paper:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._sample = limits, limits.sample
        sums = limits.allows(RuleKind.SUM)
        numbers = sums or limits.allows(RuleKind.THRESHOLD)
        self._lasso = Lasso(self._sample, numbers=numbers, levels=limits.allows(RuleKind.CATEGORIES))
        self._most_terms = limits.options.max_columns if sums else 1
        # A date cannot be weighed against other columns, so it is a direction of its own.
        self._loners = [source for source in self._sample.ordered.values() if not source.summable]

    def ridge(self, fit: Fit) -> float:
        return 0.0

    def add(self, fit: Fit) -> Fit | None:
        return self._better(fit, len(fit), fit)

    def improve(self, fit: Fit) -> Fit:
        """Rebuild each rule in turn, until a whole round brings no gain."""
        fruitless = 0
        for attempt in range(_MOST_TRIES):
            if fruitless >= len(fit):
                break
            index = attempt % len(fit)
            better = self._better(fit, index, fit.without(index))
            fit, fruitless = (fit, fruitless + 1) if better is None else (better, 0)
        return fit

    def _better(self, fit: Fit, index: int, others: Fit) -> Fit | None:
        """`fit` with a new rule at `index`, built on what `others` leave unexplained, if that lowers the loss."""
        for most_terms in range(self._most_terms, 0, -1):
            self._sample.progress.check()
            for cut in sorted(self._cuts(others, most_terms), key=lambda cut: -cut.gain):
                if self._admits(cut.condition, others):
                    trial = fit.put(index, cut.condition)
                    return trial if trial.loss < fit.loss - WORTHWHILE * self._sample.rows else None
        return None

    def _cuts(self, others: Fit, most_terms: int) -> list[Cut]:
        residuals = others.residuals()
        full = self._limits.spare_columns(others.conditions) == 0
        terms = self._lasso.direction(
            residuals, most_terms, self._limits.columns_with(others.conditions) if full else None
        )
        cuts = [cut_along(self._sample, terms, residuals)] if terms else []
        cuts += [cut_column(self._sample, source, residuals) for source in self._loners]
        return [cut for cut in cuts if cut]

    def _admits(self, condition: Condition, others: Fit) -> bool:
        limits, bits = self._limits, self._sample.bits([condition])
        new_columns = set(condition.columns) - limits.columns_with(others.conditions)
        return (
            limits.allows_kinds_of(condition)
            and len(new_columns) <= limits.spare_columns(others.conditions)
            and bool(limits.admits(bits, sizes(bits))[0])
            and not limits.alike(overlaps(others.bits, bits), others.counts, sizes(bits)).any()
        )
