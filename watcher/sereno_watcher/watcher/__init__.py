"""The watcher, which turns saves into events."""
