"""Backlog.md, which keeps each task in a Markdown file."""
