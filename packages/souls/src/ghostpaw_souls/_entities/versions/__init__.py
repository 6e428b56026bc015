"""Versions: each past identity of a soul, and the prompt that it renders as."""
