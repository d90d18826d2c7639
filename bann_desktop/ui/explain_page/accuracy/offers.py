"""The views of how good the formula is, and when each applies."""

from functools import partial

from bann_desktop.project.explaining.timeline import dated_columns
from bann_desktop.project.state import State
from bann_desktop.ui.explain_page.accuracy.judged_rows import JudgedRows
from bann_desktop.ui.explain_page.accuracy.miss_views import GroupView, SizeView, WorstView
from bann_desktop.ui.explain_page.accuracy.time_view import TimeView
from bann_desktop.ui.explain_page.accuracy.yes_no_views import CalibrationView, RankingView
from bann_desktop.ui.explain_page.context import Context
from bann_desktop.ui.explain_page.section import Offer


def accuracy_offers(context: Context, judged: JudgedRows) -> list[Offer]:
    return [
        Offer(
            "How far",
            "The size of the misses, beside two yardsticks.",
            partial(SizeView, context, judged),
            lambda state: not _is_yes_no(state),
        ),
        Offer(
            "Ranking",
            "How well the rows are put in order of their chance.",
            partial(RankingView, context, judged),
            _is_yes_no,
        ),
        Offer(
            "Calibration",
            "Whether a chance of 30% comes true 30% of the time.",
            partial(CalibrationView, context, judged),
            _is_yes_no,
        ),
        Offer(
            "Over time",
            "Actual against predicted, period by period.",
            partial(TimeView, context, judged),
            lambda state: bool(dated_columns(state.setup)),
        ),
        Offer("By group", "The misses by category, band or month.", partial(GroupView, context, judged)),
        Offer("Worst rows", "The rows with the largest misses.", partial(WorstView, context, judged)),
    ]


def _is_yes_no(state: State) -> bool:
    return state.setup.require_target().is_yes_no
