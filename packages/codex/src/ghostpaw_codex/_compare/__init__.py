"""How beliefs relate: duplicates, conflicts, and settling them."""
