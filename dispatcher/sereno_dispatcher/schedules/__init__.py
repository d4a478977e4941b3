"""Makes a schedule's copies: for its slots, and for the notes that it watches."""
