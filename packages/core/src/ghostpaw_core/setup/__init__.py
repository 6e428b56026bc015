"""Connecting a product to a client, by editing that client's own settings files."""
