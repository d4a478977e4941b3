"""Schedules, claims, keepers, runners and outcomes."""
