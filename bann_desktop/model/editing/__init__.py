"""Changes to a formula that need no fitting."""
