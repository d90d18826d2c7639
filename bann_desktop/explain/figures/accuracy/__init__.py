"""Figures of how good a formula is."""
