"""Beliefs, their ties to files, and pairs of beliefs: each with its record, SQL and rules."""
