"""Markdown memory files, such as `CLAUDE.md`."""
