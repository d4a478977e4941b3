"""One adapter for each kind of runner."""
