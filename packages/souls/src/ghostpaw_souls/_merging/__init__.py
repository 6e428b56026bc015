"""How two copies of the souls become one, and what must hold afterwards."""
