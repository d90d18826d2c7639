"""A state's formula, explained: which rows are meant, and what each rule and each row comes to."""
