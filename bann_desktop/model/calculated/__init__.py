"""Columns worked out from other columns. Their text is parsed into a tree, and never run as code."""
