"""Charts of how good the formula is."""
