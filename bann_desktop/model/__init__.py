"""Typed tables, formulas and their text form, edits and metrics: immutable values and pure functions."""
