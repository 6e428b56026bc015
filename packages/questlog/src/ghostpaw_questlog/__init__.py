"""An AI agent's tasks and calendar, in one model."""

__version__ = "0.1.0"
