"""The pick-lists and fields that a rule is put together from."""
