"""The saved copy of the vault, in the home: each content once, and what has changed from one save to the next."""
