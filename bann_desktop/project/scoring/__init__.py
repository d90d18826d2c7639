"""Scoring a table with a model."""
