"""Growing a formula one rule at a time."""
