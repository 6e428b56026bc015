"""Remembering, revising, merging and erasing beliefs."""
