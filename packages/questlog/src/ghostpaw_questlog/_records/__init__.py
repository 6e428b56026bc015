"""What all four kinds of record share: their shapes, fields, rows and filters."""
