"""The self-test, and the driver that works the real window."""
