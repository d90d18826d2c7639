"""Cross-validation folds: which rows a formula learns from, which test it, and how that is said."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.series import Series
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Ints

_LATEST_SHARE = 0.2
_NO_ROWS: Ints = np.arange(0)


class FoldsBy(StrEnum):
    RANDOM = "random"
    TIME = "time"
    GROUP = "group"


class Fold(NamedTuple):
    """One repeat of the training. Both are row numbers in the table, ascending."""

    fit: Ints
    held_out: Ints


@dataclass(frozen=True, eq=False)
class Folds:
    """No case is held out by two folds. On a long table, and by time, some are held out by none.

    A case is a row, except in a table of counts, where each fold lists a row once for each of its cases.
    """

    learnt: Ints = field(repr=False)  # The rows that the formula itself learns from.
    folds: tuple[Fold, ...] = field(default=(), repr=False)
    by: FoldsBy | None = None  # None where nothing is held out.
    column: str | None = None  # The dates, or the groups.
    sealed: Ints = field(default_factory=lambda: _NO_ROWS, repr=False)  # Nothing learns from these.
    # A number for each row of the table. Rows that share one, as copies and groups do, are one piece of evidence.
    clusters: Ints | None = field(default=None, repr=False)
    series: Series | None = None  # With one, the folds are earlier stretches of it, which test a forecast.

    @cached_property
    def held_out(self) -> Ints:
        """Fold after fold, which is the order of every array of held-out predictions."""
        return np.concatenate([_NO_ROWS, *(fold.held_out for fold in self.folds)])

    @cached_property
    def _listings(self) -> Ints | None:
        """How often each row is listed, if any is more than once. The first fold has every case."""
        listings = np.bincount(np.concatenate([_NO_ROWS, *chain.from_iterable(self.folds[:1])]))
        return listings if listings.max(initial=0) > 1 else None

    def cases(self, rows: Ints) -> Ints:
        """Each row as often as the folds list it. They go with the weights of `by_case`."""
        return rows if self._listings is None else np.repeat(rows, self._listings_of(rows))

    def by_case(self, target: Target) -> Target:
        """With each row's weight shared among its listings."""
        if self._listings is None:
            return target
        return target.weighted(1 / self._listings_of(np.arange(len(target.values))))

    def _listings_of(self, rows: Ints) -> Ints:
        listings = np.append(_NO_ROWS if self._listings is None else self._listings, 1)
        return np.asarray(np.maximum(listings.take(rows, mode="clip"), 1))

    @property
    def counts_cases(self) -> bool:
        return self._listings is not None

    @property
    def _unit(self) -> str:
        return "case" if self.counts_cases else "row"

    @property
    def holds_out(self) -> bool:
        return self.by is not None

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns that training looks at for their sake, as `latest` does."""
        return self.series.columns if self.series else (self.time_column,) if self.time_column else ()

    @property
    def time_column(self) -> str | None:
        return self.column if self.by is FoldsBy.TIME else None

    @property
    def group_column(self) -> str | None:
        return self.column if self.by is FoldsBy.GROUP else None

    def clusters_of(self, rows: Ints) -> Ints | None:
        """Numbered from 0."""
        return None if self.clusters is None else np.unique(self.clusters[rows], return_inverse=True)[1]

    def latest(self, table: Table, rows: Ints) -> Ints | None:
        """Those of `rows` that can show whether a trend carries on. Only folds by time have any."""
        if self.time_column is None:
            return None
        times = table[self.time_column].values[rows]
        dated = times[~np.isnan(times)]
        return rows[times > np.quantile(dated, 1 - _LATEST_SHARE, method="lower")] if len(dated) else None

    def tests_like(self, other: "Folds") -> bool:
        """Whether the two ask the same of a formula, so that their figures mean the same."""
        return (self.by, self.column, self.series is None) == (other.by, other.column, other.series is None)

    def deals_like(self, other: "Folds") -> bool:
        """Whether training on the one would give what training on the other does."""
        if not self.tests_like(other) or self.series != other.series or len(self.folds) != len(other.folds):
            return False
        ours, theirs = ([one.learnt, one.sealed, *chain.from_iterable(one.folds)] for one in (self, other))
        return self is other or all(map(np.array_equal, ours, theirs))

    def moved(self, places: Ints, kept: Bools) -> "Folds":
        """In another table. `places` has each old row's number there or -1, and `kept` has a flag for each new row."""

        def moved_rows(rows: Ints) -> Ints:
            found = places[rows][places[rows] >= 0]
            return np.sort(found[kept[found]])

        clusters = None
        if self.clusters is not None:
            clusters = -1 - np.arange(len(kept))
            clusters[places[places >= 0]] = self.clusters[places >= 0]
        folds = tuple(Fold(*map(moved_rows, fold)) for fold in self.folds)
        return replace(
            self, learnt=moved_rows(self.learnt), folds=folds, sealed=moved_rows(self.sealed), clusters=clusters
        )

    @property
    def noun(self) -> str:
        """What one of the rows that give the figure is called."""
        if self.by is None:
            return "row"
        return f"later {self._unit}" if self.by is FoldsBy.TIME else f"held-out {self._unit}"

    def scope(self, rows: int, style: NumberStyle) -> str:
        """What follows a figure: `on 400 rows held out at random`."""
        match self.by:
            case None:
                return f"on the {style.count(rows, 'row')} that it learnt from"
            case FoldsBy.RANDOM:
                return f"on {style.count(rows, self._unit)} held out at random"
            case FoldsBy.TIME if self.series:
                return f"in forecasts of {style.count(len(self.folds), 'earlier stretch', 'earlier stretches')}"
            case FoldsBy.TIME:
                return f"on {style.count(rows, self.noun)}, predicted from earlier ones"
            case FoldsBy.GROUP:
                return f"on {style.count(rows, 'row')} held out by {style.name(self.column or '')}"

    @property
    def evidence_note(self) -> str:
        """What a range on an amount does about groups, if there are any."""
        group = self.group_column
        return f'Rows with the same "{group}" are not counted as separate evidence.' if group else ""

    @property
    def sentence(self) -> str:
        """How the formula is tested, and why that is fair."""
        match self.by:
            case None:
                return "No rows are held out, so nothing tests the formula."
            case FoldsBy.RANDOM if self.counts_cases:
                return "To test the formula, the cases that each row counts are dealt at random, and some held out."
            case FoldsBy.RANDOM:
                copies = "" if self.clusters is None else " Copies of a row stay together."
                return f"To test the formula, training is repeated with rows held out at random.{copies}"
            case FoldsBy.TIME if self.series:
                each = f' and "{self.series.place}"' if self.series.place else ""
                return (
                    f"This is a series, with a row for each {self.series.per}{each}. To test the forecast, earlier "
                    "stretches are forecast from the rows before them."
                )
            case FoldsBy.TIME:
                return f'To test the formula, it is trained on earlier rows by "{self.column}" to predict later ones.'
            case FoldsBy.GROUP:
                return (
                    f'To test the formula, training is repeated with all the rows of each "{self.column}" held out '
                    "together, so the figure is for new ones."
                )
