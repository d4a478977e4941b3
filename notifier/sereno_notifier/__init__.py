"""What to send and when, the outbox, apprise, and the morning report."""
