"""Reads that span the entities."""
