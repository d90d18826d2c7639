"""A formula as text: its tokens and its grammar."""
