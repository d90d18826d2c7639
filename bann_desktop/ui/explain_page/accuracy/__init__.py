"""The views of how good the formula is."""
