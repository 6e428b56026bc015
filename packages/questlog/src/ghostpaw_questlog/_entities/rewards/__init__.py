"""Rewards: what finishing a quest earns."""
