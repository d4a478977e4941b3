"""Markdown and YAML: any note, as people type it."""
