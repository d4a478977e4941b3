"""What a run changed in the vault, whose change each is, and how one is taken back."""
