"""Why a card waits, and whether it may close."""
