"""Hooks: what a client's events bring an agent unasked. Nothing here imports typer or a tool."""
