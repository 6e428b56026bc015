"""Markdown checklists, in and out."""
