"""Shards: observations of how a soul behaves."""
