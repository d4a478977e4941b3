"""One board with its home and its config, and its live state."""
