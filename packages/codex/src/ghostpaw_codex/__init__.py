"""An AI agent's memory, as beliefs with source, certainty and lineage."""

__version__ = "0.1.0"
