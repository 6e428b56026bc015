"""Markdown checklists, in and out."""

BOXES = {"open": " ", "in_progress": "/", "done": "x", "abandoned": "-"}
