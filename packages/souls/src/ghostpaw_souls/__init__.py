"""An AI agent's identity, which evolves from evidence."""

__version__ = "0.1.0"
