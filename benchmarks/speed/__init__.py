"""The speed benchmark: `uv run python -m benchmarks.speed --help`."""
