"""How sure: the ranges of amounts, retraining on resampled rows, and the gap between two groups."""
