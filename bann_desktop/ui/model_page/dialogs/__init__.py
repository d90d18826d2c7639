"""Decisions about the formula, each shown with its cost before it is made."""
