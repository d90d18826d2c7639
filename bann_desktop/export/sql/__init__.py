"""A formula as one query, which scores a table where it lives."""
