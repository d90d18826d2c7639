"""The numbers behind the picture of one rule."""
