"""Connecting a product to an agent's client, by that client's own settings files."""
