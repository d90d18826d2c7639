"""The views of how sure the formula is."""

from functools import partial

from bann_desktop.ui.explain_page.context import Context
from bann_desktop.ui.explain_page.section import Offer
from bann_desktop.ui.explain_page.sure.amounts import AmountsView
from bann_desktop.ui.explain_page.sure.groups import GroupsView
from bann_desktop.ui.explain_page.sure.side_by_side import SideBySideView


def sure_offers(context: Context) -> list[Offer]:
    return [
        Offer("Amounts", "Each amount's range, and whether its rule is found again.", partial(AmountsView, context)),
        Offer("Two groups", "Compare two groups, with other things equal.", partial(GroupsView, context)),
        Offer("Side by side", "Compare this formula with another.", partial(SideBySideView, context)),
    ]
