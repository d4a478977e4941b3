"""The process that stays with an agent for as long as it lives."""
