"""A run as the dispatcher sees it, from its start to its outcome."""
