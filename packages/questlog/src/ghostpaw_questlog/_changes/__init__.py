"""Writes that span several entities."""
