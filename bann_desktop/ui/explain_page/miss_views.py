"""Moved."""

from bann_desktop.ui.explain_page.accuracy.miss_views import GroupView, SizeView, WorstView

__all__ = ["GroupView", "SizeView", "WorstView"]
