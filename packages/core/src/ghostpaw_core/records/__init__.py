"""What the records and lists that a library returns are made of."""
