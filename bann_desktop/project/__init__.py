"""One analysis (table, settings, formula, history), and its file."""
