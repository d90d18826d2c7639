"""The two reshapings that make a series, each one step: columns of periods into rows, and sums by period."""

from dataclasses import replace

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.data.loaded import Summary
from bann_desktop.model.table import Kind
from bann_desktop.project.series import reading
from bann_desktop.project.setup import Setup
from bann_desktop.support.progress import SILENT, Progress


def with_columns_turned(setup: Setup, progress: Progress = SILENT) -> Setup:
    """Their values become the column to predict."""
    turned = reading(setup, replace(setup.loaded.asked, turns_columns=True), progress)
    return turned.with_target(turned.loaded.table.names[-1], keep_numbers=True)


def with_summary(setup: Setup, summary: Summary, progress: Progress = SILENT) -> Setup:
    """The other sums are set aside: they are no more known in advance than the one to predict."""
    asked, table = setup.loaded.asked, setup.loaded.table
    if setup.exclusions and not asked.changes_rows:  # Or the rows that are left out would come back in the sums.
        asked = asked.dropping(setup.loaded.file_rows()[setup.is_left_out] + 1)
    kinds = {**asked.kinds, summary.place: Kind.CATEGORY} if summary.place else asked.kinds
    asked = replace(asked, summary=summary, kinds=kinds, joins_dates=asked.joins_dates or summary.date not in table)
    summed = reading(replace(setup, exclusions=(), weight=None, exposure=None, plan=FoldPlan()), asked, progress)
    kept = (summary.date, summary.place)
    return summed.with_roles({name: name in kept for name in summed.table.names if name != summed.target_name})
