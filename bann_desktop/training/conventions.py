"""What both styles take for the same rule said twice, and for the side of a test that reads better."""

NEAR_DUPLICATE = 0.96  # Rules that are this strongly correlated say the same thing.
ALIKE_SUGGESTIONS = 0.7  # No two suggestions are more strongly correlated.

MOST_ROWS_ABOVE = 2 / 3  # A threshold reads best by its high side, unless that side has more than this share.
YES_WORDS = frozenset({"yes", "y", "true", "1"})
NO_WORDS = frozenset({"no", "n", "false", "0"})
