"""Traits: a soul's principles, and the shards that they cite."""
