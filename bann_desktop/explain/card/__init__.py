"""The formula as a rate card: a block for each column, in bands that do not overlap."""
