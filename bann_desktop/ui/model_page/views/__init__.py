"""The views of the formula: in words, as a card, as maths and as text."""
