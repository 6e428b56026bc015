"""Making one log of two copies, and checking that the result is sound."""
