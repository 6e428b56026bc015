"""Themes: a soul's pending shards in groups, and whether they make it ready to change."""
