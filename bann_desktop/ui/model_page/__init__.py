"""The Model page: grow a formula, read it and reshape it."""
