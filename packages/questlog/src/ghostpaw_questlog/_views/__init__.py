"""Lists, details and search."""
