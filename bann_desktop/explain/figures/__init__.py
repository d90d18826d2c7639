"""The numbers that each chart plots, with their reading in plain words."""
