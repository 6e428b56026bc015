"""Pairs of beliefs: duplicates, conflicts, and what was decided about them."""
