"""Saving a tracker that lives in files, whose quests follow it when it is imported again."""
