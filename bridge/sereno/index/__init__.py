"""All the cards, kept in step with the disk."""
