"""A formula as text: tokens, parsing and printing."""
