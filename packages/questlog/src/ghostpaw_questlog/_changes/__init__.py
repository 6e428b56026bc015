"""Changes that span several kinds of record."""
