"""Amounts for given rules: the one fitter, the edits that use it, and the straight line."""
