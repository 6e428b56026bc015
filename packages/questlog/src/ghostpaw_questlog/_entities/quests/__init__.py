"""Quests: single pieces of work, with their notes, effort and unlocks."""
