"""The watchdog, which turns the board and the clock into alerts."""
