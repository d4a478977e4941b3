"""What every part of Sereno shares: cards, the board, the rules, the config and the bus."""
