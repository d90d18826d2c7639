"""Moved."""

from bann_desktop.ui.explain_page.accuracy.score_table import ScoreTable

__all__ = ["ScoreTable"]
