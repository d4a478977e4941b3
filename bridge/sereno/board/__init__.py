"""The board's folders and notes: cards and their phases, profiles, contracts, the pause note and the archive."""
