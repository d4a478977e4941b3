"""Agents that speak the Agent Client Protocol, inside an outer sandbox."""
