"""Souls: their record, their texts, and which one a project uses."""
