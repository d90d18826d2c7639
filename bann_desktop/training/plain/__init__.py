"""The plain style: steps and slopes, mostly on one column, chosen to be read aloud."""
