"""Edits that consult the rows, and what they cost."""
