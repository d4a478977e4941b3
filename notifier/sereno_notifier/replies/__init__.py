"""Hears what the owner taps or types on the phone. It opens no port, and holds up no alert."""
