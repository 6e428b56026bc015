"""Sync: each copy publishes its whole state at a place, and merges what the others published."""
