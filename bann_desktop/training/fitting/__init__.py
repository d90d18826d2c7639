"""Amounts for given rules: the one fitter, the baselines and the intervals."""
