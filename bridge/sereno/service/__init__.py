"""The loop that each service runs, and the supervisor that keeps them alive."""
