"""Scored tables, and the formula as JSON, Excel and SQL."""
