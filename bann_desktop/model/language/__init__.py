"""Rules, numbers and changes in words."""
