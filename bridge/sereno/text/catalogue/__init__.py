"""Every sentence that reaches a card, an alert or a report, in English and in Spanish, by where it is read."""
