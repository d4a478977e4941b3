"""Words, times and escaping."""
