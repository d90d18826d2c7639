"""The editor of the selected rule."""
