"""Questlines: groups of quests with one aim."""
