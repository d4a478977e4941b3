"""The delayed message that an ntfy server delivers if this machine stops postponing it."""
