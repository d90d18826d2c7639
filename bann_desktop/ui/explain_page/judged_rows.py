"""Moved."""

from bann_desktop.ui.explain_page.accuracy.judged_rows import JudgedRows

__all__ = ["JudgedRows"]
