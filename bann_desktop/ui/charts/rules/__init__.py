"""Pictures of one rule, to drag."""
