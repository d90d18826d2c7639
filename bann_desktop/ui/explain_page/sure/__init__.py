"""How sure: the amounts and their stability, two groups compared, and two formulas side by side."""
