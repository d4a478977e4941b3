"""The records that Sereno keeps outside the vault."""
