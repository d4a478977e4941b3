"""The actors of the tests: a vault with its home, a phone, a subscriber and a scripted clock."""
