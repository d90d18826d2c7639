"""Figures of how sure a formula is."""
