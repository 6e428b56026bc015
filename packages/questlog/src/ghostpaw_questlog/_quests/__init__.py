"""Quests and their questlines: planning, unlocks, rewards, urgency and their life."""
