"""The report for a manager, as HTML and as PDF."""
