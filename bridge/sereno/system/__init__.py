"""System calls, and what differs between Linux and macOS."""
