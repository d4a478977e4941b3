"""The watcher, which turns saves into events, and the watchdog, which turns the board and the clock into alerts."""
